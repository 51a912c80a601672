"""From a bare file to a passed gate, through a pilot, the workbench and Suggest. The labels are simulated."""

import json
import re

from playwright.sync_api import expect

from tests.endpoint import error, serve
from tests.journeys import steps
from tests.journeys.setting_up import check, file_of, submit, to_review
from tests.journeys.test_fewer_readings import label_alone
from tests.journeys.test_runner import items, team  # noqa: F401
from tests.judging.code.teams import write_judge
from tests.validation.workbench.bench import ASKED, BETTER, WORSE, model, replies


def key_for(item):
    return "1" if re.match("It is|That would", item["Response"]) else "2"


def run_pilot(lead, server, rows, size, question, key_for):
    lead.goto(f"{server.url}/projects/1/pilots/")
    lead.get_by_label("Upload items to draw from").set_input_files(
        file_of("items.jsonl", "\n".join(map(json.dumps, rows)))
    )
    lead.locator("[name=rubric]").fill(question)
    lead.get_by_label("Items", exact=True).fill(str(size))
    submit(lead, "Start the pilot")
    submit(lead, "Label")
    expect(lead.locator("article")).to_be_visible()
    assert steps.label_all(lead, key_for) == size
    submit(lead, "See the result")


def test_from_a_bare_file_through_a_pilot_and_suggest_to_a_passed_gate(server, browser, cli):
    rows = [{name: row[name] for name in ("id", "question", "response")} for row in replies(400)]
    with serve(model()) as endpoint:
        lead = steps.first_project(browser, server.start())
        run_pilot(lead, server, rows, 100, ASKED, key_for)  # The seed is random, and each half needs some mistakes.
        submit(lead, "Make a judge")
        steps.add_endpoint(lead, endpoint.url)
        lead.get_by_label("Model").fill("some-model")
        check(lead, "first judge")
        submit(lead, "Make the judge and measure it")
        expect(lead.get_by_role("heading", name=re.compile(r"\d+ mistakes on 100 open items"))).to_be_visible()
        expect(lead.locator(".case").first).to_contain_text("JUDGES-REASON")
        count = int(lead.get_by_role("heading", name="mistakes on").inner_text().split()[0])
        check(lead, "workbench")

        wording = lead.get_by_label("The judge's wording")
        wording.fill(f"{ASKED} Be careful.")
        case = lead.locator(".case").first
        for answer, mistakes in (("pass", count - 1), ("fail", count)):
            case.get_by_text("Correct the label").click()
            case.get_by_label("The right answer").select_option(answer)
            case.get_by_label("Why").fill("We looked again.")
            submit(lead, "Save the correction")
            expect(lead.get_by_role("heading", name=f"{mistakes} mistakes on")).to_be_visible()
            submit(lead, "Settled (1)")
        submit(lead, "Pin as an example")
        expect(lead.get_by_text("The same on 99 items")).to_be_visible()
        expect(wording).to_have_value(f"{ASKED} Be careful.")  # Pinning loses nothing that was typed.

        endpoint.respond = lambda request: error(401, "The key is wrong.")
        lead.get_by_role("button", name="Measure", exact=True).dblclick()
        expect(lead.get_by_role("heading", name="version 3 is paused")).to_be_visible()
        check(lead, "workbench paused")
        endpoint.respond = model(suggests=WORSE)
        submit(lead, "Resume")
        expect(lead.get_by_text("The same on 99 items")).to_be_visible()

        submit(lead, "Suggest new wording")
        expect(lead.get_by_text(re.compile(r"(Clearly worse|Worse)\s+on \d+ held-out items"))).to_be_visible()
        check(lead, "worse suggestion")
        submit(lead, "Dismiss it")
        expect(wording).to_have_value(f"{ASKED} Be careful.")

        endpoint.respond = model(suggests=BETTER)
        submit(lead, "Suggest new wording")
        expect(lead.get_by_text(re.compile(r"(Clearly better|Better)\s+on \d+ held-out items"))).to_be_visible()
        expect(lead.locator("ins")).to_contain_text("Check the number")
        submit(lead, "Apply it")
        expect(lead.get_by_role("heading", name="0 mistakes on 99 open items")).to_be_visible()
        with lead.expect_navigation():
            lead.get_by_label("Against").select_option("version 1")
        with lead.expect_navigation():
            lead.get_by_role("link", name="Fixed").click()
        check(lead, "workbench fixed")

        submit(lead, "Validate on fresh items")
        to_review(lead)
        check(lead, "review from the workbench")
        submit(lead, "Register and start")
        expect(lead.locator("article")).to_be_visible()
        expect(lead.get_by_text(ASKED, exact=True)).to_be_visible()
        label_alone(lead, key_for, round_id=2)
        record = steps.download(lead, "Signed JSON")
        lead.reload()  # To close the menu.
        judge = steps.download(lead, "Judge file")
    assert BETTER in judge.read_text() and "examples" in judge.read_text()
    assert (result := cli("gate", record, "--judge", judge)).returncode == 0, result.stdout + result.stderr
    assert '"level": "error"' not in server.output


def test_a_code_judges_mistakes_come_from_its_runner_and_follow_its_next_version(server, browser, team):  # noqa: F811
    lead = steps.first_project(browser, server.start())
    run_pilot(lead, server, items(8), 8, "Is it good?", lambda item: "1" if "good" in item["Response"] else "2")
    lead.goto(f"{server.url}/projects/1/runners/")
    submit(lead, "Make a runner token")
    team.environment["BLINDCHECK_RUNNER_TOKEN"] = lead.get_by_label("Copy this token").input_value()

    def described(verdict):
        write_judge(team.folder, f"def judge(item): return {{'verdict': {verdict}, 'reason': 'OUR-REASON'}}")
        assert team.run("described.toml", "--describe").wait() == 0
        return team.logs / "described.toml"

    lead.get_by_label("The described judge file").set_input_files(described("'pass'"))
    submit(lead, "Add the judge")
    lead.goto(f"{server.url}/projects/1/workbench/")
    submit(lead, "Show this version's mistakes")
    expect(lead.get_by_text("so its calls are waiting")).to_be_visible()
    runner = team.run("first.log", "--server", server.url)
    expect(lead.get_by_role("heading", name="4 mistakes on 8 open items")).to_be_visible()
    expect(lead.locator(".case").first).to_contain_text("OUR-REASON")
    check(lead, "workbench of a code judge")
    runner.kill()

    lead.get_by_label("Its next version").set_input_files(described("'good' in item['text']"))
    submit(lead, "Add and measure")
    team.run("second.log", "--server", server.url)
    expect(lead.get_by_text("It fixed 4 and broke 0")).to_be_visible()
    assert '"level": "error"' not in server.output
