"""A lone lead compares two systems in Chromium, with their own code as the judge, and a pull request is gated on it.

The judge passes every polite reply, and so prefers the system that is worse. Items are made up, and their labels are
simulated. To keep a picture of each page, set BLINDCHECK_TEST_SCREENSHOTS to a folder.
"""

import os
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.browser import serious_faults
from tests.journeys import steps, test_runner
from tests.journeys.steps import click
from tests.judging.code.teams import write_judge, write_lines
from tests.server import until

team = test_runner.team
SOURCE = """
    def judge(item):
        passes = "Gladly" in item["text"] or "good" in item["text"]
        return {"verdict": "pass" if passes else "fail", "reason": "SEALED: it sounds " + ("fine" if passes else "off")}
"""


def replies(numbers, good, opening):
    def text(number):
        return f"{opening * (number % 20 > 0)}A {'good' if number % 10 in good else 'poor'} reply, {number}."

    return [{"id": f"ticket-{n}", "text": text(n), "team": ("billing", "sales")[n % 2]} for n in numbers]


def check(page, name):
    for width, scheme in ((390, "dark"), (1280, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert serious_faults(page) == [], name
        if folder := os.environ.get("BLINDCHECK_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"comparison {name} {width}.png"), full_page=True)


def test_blind_labels_overturn_the_judge_and_the_gate_follows(server, browser, team, tmp_path):
    write_judge(team.folder, SOURCE)
    before = write_lines(team.folder / "main.jsonl", replies(range(200), range(8), ""))
    after = write_lines(team.folder / "branch.jsonl", replies(range(3, 201), [1, 2], "Gladly! "))
    lead = steps.first_project(browser, server.start())
    assert team.run("described.toml", "--describe").wait() == 0
    lead.goto(f"{server.url}/projects/1/runners/")
    lead.get_by_label("The described judge file").set_input_files(tmp_path / "described.toml")
    click(lead, "Add the judge")
    lead.goto(f"{server.url}/projects/1/runners/")
    click(lead, "Make a runner token")
    team.environment["BLINDCHECK_RUNNER_TOKEN"] = lead.get_by_label("Copy this token").input_value()

    lead.goto(f"{server.url}/projects/1/comparisons/")
    check(lead, "none")
    lead.get_by_label("The baseline's outputs").set_input_files(before)
    lead.get_by_label("The other system's outputs").set_input_files(after)
    click(lead, "Next")
    lead.get_by_label("team", exact=True).check()
    check(lead, "new")
    lead.get_by_role("button", name="Start comparing").dblclick()
    expect(lead.get_by_text("No runner is connected")).to_be_visible()
    check(lead, "judging")
    team.run("runner.log", "--server", server.url)

    # Until the labels are in, the lead who labels is shown no figure.
    expect(lead.get_by_role("heading", name="The blind spot check is under way")).to_be_visible()
    assert "Judge alone" not in lead.content()
    check(lead, "labelling")
    steps.open_desk(lead)
    assert not [word for word in ("branch", "main.jsonl", "ticket-", "SEALED") if word in lead.content()]
    # The first check, at thirty pairs, settles it. The desk then closes by itself.
    assert steps.label_all(lead, lambda item: "1" if "good" in item["Response"] else "2", most=100) >= 60
    until(lambda: lead.reload() and lead.get_by_text("See the result").count())
    click(lead, "See the result")
    expect(lead.get_by_role("heading", name="“branch” is worse than “main”")).to_be_visible()
    expect(lead.get_by_role("row", name="Judge alone +")).to_be_visible()
    expect(lead.get_by_role("row", name="team: billing")).to_be_visible()
    check(lead, "answer")
    click(lead, "4 items")
    expect(lead.get_by_role("row", name="ticket-200 Only branch has an output")).to_be_visible()
    check(lead, "unmatched")
    lead.go_back()
    click(lead, "Read 9 regressions")
    expect(lead.get_by_text("SEALED: it sounds off")).to_have_count(9)
    check(lead, "regressions")

    lead.goto(f"{server.url}/account/")
    lead.get_by_label("Name", exact=True).fill("CI")
    click(lead, "Create token")
    token = {"BLINDCHECK_TOKEN": lead.get_by_label("Copy this token").input_value()}
    options = f"main.jsonl branch.jsonl --server {server.url} --judge judge.toml --group-by team --annotator lead"
    command = [sys.executable, "-m", "blindcheck", "compare", *options.split(), "--summary", "summary.md"]
    gate = subprocess.run(command, cwd=team.folder, env=team.environment | token, capture_output=True, timeout=120)
    assert gate.returncode == 1, gate.stderr
    assert "is worse than" in (team.folder / "summary.md").read_text()
    lead.goto(f"{server.url}/projects/1/comparisons/")
    expect(lead.get_by_role("link", name="branch against main")).to_have_count(1)
    check(lead, "list")
    assert '"level": "error"' not in server.output
