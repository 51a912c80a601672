"""The demo, as a newcomer meets it. BLINDCHECK_TEST_PROGRAM names an installed `blindcheck` to try in its place."""

import os
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from blindcheck_server.commands import demo
from blindcheck_server.demo import items
from tests.journeys import steps
from tests.journeys.installed import fresh_environment
from tests.server import until


@pytest.fixture
def environment(tmp_path):
    """With no data folder, which the demo must not make."""
    with fresh_environment(tmp_path, migrated=False) as variables:
        yield variables


def right_keys(item):
    row = next(row for row in items.generate(demo.ITEMS, seed=1) if row["question"] in item.values())
    return ["1" if row[question] == "pass" else "2" for question in items.PASS_RATES]


def test_a_dozen_labels_finish_the_demo_and_ctrl_c_leaves_nothing(server, browser, tmp_path):
    if program := os.environ.get("BLINDCHECK_TEST_PROGRAM"):
        server.program = [program]
        del server.environment["PYTHONPATH"]
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    server.environment["TMPDIR"] = str(scratch)
    server.start("demo", ready="reviewer: ")

    reviewer = browser.open(server.link("reviewer"))
    expect(reviewer.get_by_text("Yes. It meets its criteria on all 3 questions.")).to_be_visible()
    expect(reviewer.get_by_text("Its judge and labels are simulated")).to_be_visible()
    assert reviewer.evaluate("getComputedStyle(document.querySelector('.card')).borderRadius") != "0px"
    lead = browser.open(server.link("lead"))
    expect(lead.get_by_text("Likely still needed")).to_be_visible()

    annotator = browser.open(server.link("annotator"))
    assert annotator.locator("article").count() == 1
    assert steps.label_all(annotator, right_keys, most=12) == 12
    until(lambda: annotator.reload() and not steps.shown(annotator))  # The worker closes the desk.
    steps.click(annotator, "Switch to the demo's reviewer and read the record")
    expect(annotator.get_by_role("heading", name="This month's replies")).to_be_visible()
    steps.click(lead, "Read the report")
    expect(lead.get_by_text("Does the record still hold?")).to_be_visible()

    lead.goto(f"{server.url}/projects/1/comparisons/")
    steps.click(lead, "Friendlier prompt against Current prompt")
    expect(lead.get_by_role("heading", name="is better than “Current prompt” on “polite”")).to_be_visible()
    expect(lead.get_by_text("This comparison is simulated.")).to_be_visible()

    lead.goto(f"{server.url}/projects/1/watches/")
    steps.click(lead, "Weekly replies")
    expect(lead.get_by_role("heading", name="Weekly replies simulated")).to_be_visible()
    until(lambda: lead.reload() and lead.get_by_text("labelled", exact=True).count() == 7, 180)
    expect(lead.get_by_text("No alarm, and the latest clean period")).to_be_visible()

    os.killpg(server.process.pid, signal.SIGINT)
    assert server.process.wait(30) == 0
    until(lambda: not server.listens())
    assert not list(scratch.iterdir())
    assert not Path(server.environment["BLINDCHECK_DATA_DIR"]).exists()
    assert "Traceback" not in server.output
