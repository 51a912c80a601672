"""Every page in Chromium, light on a laptop and dark on a phone: axe-core finds no serious fault, and none overflows.

To keep a picture of each, set BLINDCHECK_TEST_SCREENSHOTS to a folder.
"""

import os
from pathlib import Path

from playwright.sync_api import expect

from tests.browser import press, serious_faults
from tests.journeys.steps import click

LOOKS = {"wide": (1280, "light"), "narrow": (390, "dark")}


def test_no_page_has_a_serious_fault(server, browser):
    faults = {}

    def check(page, name):
        page.wait_for_load_state()
        for look, (width, scheme) in reversed(LOOKS.items()):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            faults[name, look] = serious_faults(page)
            if folder := os.environ.get("BLINDCHECK_TEST_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name} {look}.png"), full_page=True)

    def visit(page, *names):
        for name in names:
            click(page, name)
            check(page, name)

    server.start("demo", ready="reviewer: ")
    check(browser.open(server.url), "sign-in")
    annotator = browser.open(server.link("annotator"))
    for key in "111":  # The demo has three questions.
        press(annotator, key)
    check(annotator, "desk")
    visit(annotator, "1 labelled", "Blindcheck")
    annotator.goto(f"{server.url}/admin/people/")
    check(annotator, "refusal")

    lead = browser.open(server.link("lead"))
    for summary in lead.locator("summary").all():
        summary.click()
    check(lead, "live")
    click(lead, "Copy")
    visit(lead, "Items")
    click(lead, "Judge")
    check(lead, "judge step")
    visit(lead, "Next: review", "Change who labels")
    lead.get_by_label("Username or email address to invite").fill("someone")
    visit(lead, "Invite")
    link = lead.locator("#secret").input_value()
    visit(lead, "Plan", "Next: review", "Datasets", "People", "Audit log", "Overview")
    check(browser.open(link), "invitation")

    click(lead, "Simulated judge")
    check(lead, "report")
    visit(lead, "Disagreements", "Open it and show the items")
    visit(lead, "Improve the judge")
    click(lead, "All settings")
    lead.get_by_label("Rubric").first.fill("Which reply gives the customer a correct answer?")
    click(lead, "Try it")
    expect(lead.get_by_text("The prompt in order 2")).to_be_visible()
    check(lead, "judge form")
    click(lead, "Save and measure")
    expect(lead.get_by_role("link", name="Read the report")).to_have_count(2)
    check(lead, "recorded")
    visit(lead, "Judges", "Simulated judge", "Overview", "Scoring")
    lead.get_by_label("Or a dataset that is already here").select_option(index=2)
    visit(lead, "See the estimate")
    click(lead, "Start scoring")
    expect(lead.get_by_text("Corrected by the record").first).to_be_visible()
    check(lead, "scored")
    visit(lead, "Admin", "Model endpoints", "demo-lead", "API reference")
    assert {page: found for page, found in faults.items() if found} == {}
    assert '"level": "error"' not in server.output
