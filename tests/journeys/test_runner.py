"""A lone lead and a judge that is their own code, in Chromium, with a real server, worker and runners.

Items are made up, and their labels are simulated.
"""

import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack

import pytest
import requests
from playwright.sync_api import expect

from tests.browser import serious_faults
from tests.journeys import steps
from tests.journeys.steps import click
from tests.judging.code.teams import calls, write_judge, write_lines
from tests.server import until

IN_FLIGHT = 4
SOURCE = """
    import os, sys, time
    def judge(item):
        note(item)
        verdict = "pass" if "good" in item["text"] else "fail"
        print("SEALED", verdict)
        print("SEALED", verdict, file=sys.stderr)
        if os.environ.get("MOOD") == "hangs" and len(open("calls.log").readlines()) > 20:
            time.sleep(600)
        if os.environ.get("MOOD") == "raises":
            message = "the cause" if "spider" in item["text"] else f"SEALED {verdict}"
            raise KeyError(message)
        return {"verdict": verdict, "reason": "SEALED"}
"""


def items(count, start=0):
    return [{"id": f"i{n}", "text": f"A {'good' if n % 2 else 'poor'} text, {n}."} for n in range(start, start + count)]


class Team:
    """The team's machine: its code, and no Blindcheck state."""

    def __init__(self, folder, environment, stack):
        self.folder, self.stack, self.logs = folder / "team", stack, folder
        self.folder.mkdir()
        write_judge(self.folder, SOURCE, limits=f"concurrency = {IN_FLIGHT}")
        self.environment = {name: value for name, value in environment.items() if not name.startswith("BLINDCHECK_")}
        self.environment["BLINDCHECK_DATA_DIR"] = str(self.folder / "state")

    def run(self, name, *options, mood=""):
        command = [sys.executable, "-m", "blindcheck", "run", "judge.toml", *options]
        with (self.logs / name).open("w") as log:
            where = {"cwd": self.folder, "env": self.environment | {"MOOD": mood}}
            process = self.stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, **where))
        self.stack.callback(process.kill)
        return process

    def printed(self, name):
        return (self.logs / name).read_text()


@pytest.fixture
def team(tmp_path, environment):
    with ExitStack() as stack:
        yield Team(tmp_path, environment, stack)


def api_for(lead, server):
    lead.goto(f"{server.url}/account/")
    lead.get_by_label("Name", exact=True).fill("test")
    click(lead, "Create token")
    headers = {"Authorization": f"Bearer {lead.get_by_label('Copy this token').input_value()}"}

    def call(method, path, **options):
        response = requests.request(method, f"{server.url}/api/projects/1/{path}", headers=headers, **options)
        assert response.ok, response.text
        return response.json()

    return call


def start_validation(api, path):
    dataset = api("POST", "datasets", files={"file": (path.name, path.read_bytes())})["id"]
    until(lambda: api("GET", f"datasets/{dataset}")["state"] != "importing")
    design = {"dataset_id": dataset, "judge_ids": [1], "annotator_ids": [1], "labels_per_item": 1, "seed": 1}
    return api("POST", "validations", json=design)["id"]


def test_a_lone_lead_validates_scores_and_rechecks_through_runners(server, browser, team, tmp_path):
    lead = steps.first_project(browser, server.start())
    api, serving = api_for(lead, server), ("--server", server.url)
    assert team.run("described.toml", "--describe").wait() == 0
    lead.goto(f"{server.url}/projects/1/runners/")
    lead.get_by_label("The described judge file").set_input_files(tmp_path / "described.toml")
    click(lead, "Add the judge")
    validation = start_validation(api, write_lines(tmp_path / "items.jsonl", items(130)))
    live, no_runner = f"{server.url}/projects/1/validations/{validation}/", lead.get_by_text("No runner is connected")
    lead.goto(live)
    expect(no_runner).to_contain_text(f"blindcheck run judge.toml --server {server.url}")
    click(lead, "a runner token")
    click(lead, "Make a runner token")
    team.environment["BLINDCHECK_RUNNER_TOKEN"] = lead.get_by_label("Copy this token").input_value()
    assert serious_faults(lead) == []

    # Code that fails pauses the run. The cause is shown, but not what the code said of a real item.
    failing = team.run("failing.log", *serving, mood="raises")
    lead.goto(live)
    expect(lead.get_by_role("heading", name="own:judge is paused")).to_be_visible()
    expect(lead.get_by_text("raised KeyError at line 12 of own.py")).to_be_visible()
    assert "SEALED" not in lead.content()
    until(lambda: "KeyError: 'the cause'" in team.printed("failing.log"))
    failing.send_signal(signal.SIGINT)
    assert failing.wait() == 0
    (team.folder / "calls.log").unlink()

    # A runner is killed with all its places busy, and another takes over.
    doomed = team.run("doomed.log", *serving, mood="hangs")
    click(lead, "Resume")
    until(lambda: len(calls(team.folder)) > 20)
    until(
        lambda: (
            len(calls(team.folder)) - api("GET", f"validations/{validation}/progress")["judges"][0]["calls_done"]
            == IN_FLIGHT
        )
    )
    doomed.kill()
    second = team.run("second.log", *serving)
    lead.goto(live)
    steps.open_desk(lead)
    steps.label_all(lead, lambda item: "1" if "good" in item["Response"] else "2")
    until(lambda: api("GET", f"validations/{validation}")["state"] == "recorded")
    assert sum(times - 1 for times in Counter(calls(team.folder)).values()) == IN_FLIGHT
    second.terminate()
    assert second.wait() == 0

    lead.goto(live)
    click(lead, "Read the report")
    report = lead.url
    click(lead, "Re-check")
    expect(no_runner.first).to_be_visible()
    click(lead, "Overview")
    click(lead, "Scoring")
    lead.get_by_label("Upload the items to score").set_input_files(write_lines(tmp_path / "new.jsonl", items(40, 500)))
    click(lead, "See the estimate")
    click(lead, "Start scoring")
    expect(no_runner).to_be_visible()
    third = team.run("third.log", *serving)
    expect(lead.get_by_text("50.0%").first).to_be_visible()
    lead.goto(report)
    expect(lead.get_by_text("the judge has not moved")).to_be_visible()

    # The same runner answers for a watch.
    settings = {"record_id": api("GET", "records")["items"][0]["id"], "size": 20, "caps": {"calls": 30}}
    periods = f"watches/{api('POST', 'watches', json=settings)['id']}/periods"
    api(
        "POST",
        periods,
        files={"file": ("week.jsonl", write_lines(tmp_path / "week.jsonl", items(60, 900)).read_text())},
    )
    until(lambda: api("GET", periods)["items"][0]["state"] == "labelling")
    assert api("GET", periods)["items"][0]["scored"] == 30

    # An edit stops the runner, and the edited code is refused.
    write_judge(team.folder, SOURCE.replace("good", "fine"))
    assert (third.wait(60), "own.py changed" in team.printed("third.log")) == (2, True)
    assert (team.run("edited.log", *serving).wait(), "differs in: own.py" in team.printed("edited.log")) == (2, True)
    for name in ("failing.log", "doomed.log", "second.log", "third.log"):
        assert "SEALED" not in team.printed(name)
    assert {path.name for path in team.folder.iterdir()} <= {"judge.toml", "own.py", "calls.log"}
    assert '"level": "error"' not in server.output
