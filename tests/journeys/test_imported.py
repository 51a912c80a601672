"""Labels that exist, from an upload to a record in Chromium, with a real server and worker."""

from playwright.sync_api import expect

from tests.browser import serious_faults
from tests.journeys import steps
from tests.journeys.steps import click


def test_nq301_names_its_failing_segment_on_the_first_screen(data, server, browser):
    """Labels and verdicts: NQ301 (Kamalloo et al. 2023)."""
    lead = steps.first_project(browser, server.start())
    click(lead, "Import labels that exist")
    for label, name in (("Labels", "labels.csv"), ("Verdicts", "verdicts.csv"), ("Items", "items.jsonl")):
        lead.get_by_label(label, exact=True).set_input_files(data / "nq301" / name)
    click(lead, "Next: the columns")
    lead.get_by_role("group", name="Segments").get_by_label("no_word_overlap").check()
    assert serious_faults(lead) == []
    click(lead, "Make the record")

    expect(lead.get_by_role("alert")).to_contain_text("Say whose record this is with “Judge to measure”")
    expect(lead.get_by_label("Judge to measure")).to_have_value("gpt-4")
    click(lead, "Make the record")

    failing = lead.get_by_text("no_word_overlap").filter(has_text="true").first
    expect(lead.get_by_role("button", name="Delete")).to_be_visible()
    expect(failing).to_be_in_viewport()
    expect(lead.get_by_text("Imported").first).to_be_in_viewport()
    assert serious_faults(lead) == []

    click(lead, "Delete")
    expect(lead.get_by_role("button", name="Set up a validation")).to_be_visible()
