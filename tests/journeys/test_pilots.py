"""Pilots in Chromium, with a real worker: three experts on six questions, and a lone lead who starts from notes."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser import press
from tests.journeys import steps
from tests.journeys.setting_up import check, file_of, submit

EXPERTS = ("expert1", "expert2", "expert3")


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def invite(browser, lead, name):
    lead.get_by_label("Username").fill(name)
    submit(lead, "Invite")
    theirs = browser.open(lead.get_by_label(f"Send this link to {name}").input_value())
    steps.choose_password(theirs)
    theirs.wait_for_url(lambda url: "/link/" not in url)
    return theirs


def new_pilot(lead, server, rows):
    lead.goto(f"{server.url}/projects/1/pilots/")
    lead.get_by_label("Upload items to draw from").set_input_files(file_of("items.jsonl", lines(rows)))
    expect(lead.get_by_role("button", name="Start the pilot")).to_be_visible()


def test_lend_an_ear_as_a_pilot_of_six_questions(data, server, browser):
    """Texts and labels: Lend an Ear (Kumar et al. 2025). Three browsers repeat the labels of its three experts."""
    folder = data / "lend-an-ear"
    expected = json.loads((folder / "expected.json").read_text())["by_dimension"]
    texts = {row["conversation_id"]: row["text"] for row in steps.lines(folder / "items.jsonl")}
    rows = csv.DictReader((folder / "labels.csv").read_text().splitlines())
    labels = {(*row["item_id"].split("-"), row["rater"]): row["label"] for row in rows}

    lead = steps.first_project(browser, server.start())
    submit(lead, "People")
    desks = {name: invite(browser, lead, name) for name in EXPERTS}
    new_pilot(lead, server, [{"id": key, "text": text} for key, text in texts.items()])
    for _ in range(5):
        steps.click(lead, "Add a question")
    for block, name in zip(lead.locator(".asked").all(), expected, strict=True):
        block.get_by_label("Short name").fill(name)
        block.get_by_label("Question", exact=True).fill(f"How much {name.replace('_', ' ')} is there?")
        block.locator("summary").click()
        block.get_by_label("Answers", exact=True).fill("1, 2, 3, 4, 5")
        block.get_by_label("They are a scale").check()
    lead.get_by_label("lead", exact=True).uncheck()
    lead.get_by_label("Items", exact=True).fill("50")
    submit(lead, "Start the pilot")

    key_of = {text: key for key, text in texts.items()}
    for expert, desk in desks.items():
        steps.open_desk(desk)
        given = {text: [labels[key, name, expert] for name in expected] for text, key in key_of.items()}
        assert steps.label_all(desk, lambda item, given=given: given[item["Response"]]) == 50
        if expert == EXPERTS[0]:
            expect(lead.get_by_text("50 of 50")).to_be_visible()
            check(lead, "pilot running")

    submit(lead, "Compare each pair of people")  # It appears by itself, once the last label is in.
    check(lead, "pilot summary")
    for name, figures in expected.items():
        shown = lead.locator("#pairs tr", has_text=name).locator("strong").all_inner_texts()
        pairs = [figures["human_pairs"][pair] for pair in ("expert1/expert2", "expert3/expert1", "expert2/expert3")]
        assert list(map(float, shown)) == pytest.approx([pair["kappa_quadratic"] for pair in pairs], abs=0.00501)
        alpha = lead.locator(f"[data-question={name}] strong").first.inner_text()
        assert float(alpha) == pytest.approx(figures["alpha"]["ordinal"], abs=0.00501)

    votes = {
        (key, name): sorted(int(labels[key, name, expert]) for expert in EXPERTS) for key in texts for name in expected
    }
    splits = {point: given for point, given in votes.items() if given[0] != given[-1]}
    submit(lead, f"Talk over {len(splits)} splits")
    check(lead, "pilot splits")
    widths = []
    while not lead.get_by_text("Every split is settled").is_visible():
        for case in lead.locator(".case").all():
            key = case.locator("h2 code").first.inner_text()
            own = {name: given for (of, name), given in splits.items() if of == key}
            widths.append(sum(given[-1] - given[0] for given in own.values()))
            for form, given in zip(case.locator(".point").all(), own.values(), strict=True):
                form.locator(f"[name=value][value='{given[1]}']").dispatch_event("click")
                form.locator("[name=reason]").fill("The middle grade.")
                lead.keyboard.press("Enter")
            expect(case.get_by_text("lead chose")).to_have_count(len(own))
        submit(lead, "Show what is left")
    assert widths == sorted(widths, reverse=True) and len(widths) == len({key for key, _ in splits})
    submit(lead, "Summary")
    expect(lead.get_by_text("all settled")).to_have_count(6)
    assert '"level": "error"' not in server.output


def test_a_lone_lead_goes_from_notes_to_a_question_and_a_validation(server, browser):
    lead = steps.first_project(browser, server.start())
    new_pilot(
        lead, server, [{"question": f"Where is order {n}?", "response": f"It left on day {n}."} for n in range(150)]
    )
    submit(lead, "Start the pilot")
    expect(lead.get_by_role("alert")).to_contain_text("required")
    check(lead, "new pilot")
    lead.get_by_label("Only write notes").check()
    lead.get_by_label("Items", exact=True).fill("4")
    submit(lead, "Start the pilot")
    submit(lead, "Label")

    box = lead.get_by_label("Note", exact=True)
    for count, note in enumerate(["So curt, x or s", "", "Rather CURT"], 1):
        expect(box).to_be_focused()
        lead.keyboard.type(note)
        if count == 1:
            check(lead, "notes desk")
        press(lead, "Enter")
        expect(lead.locator("#answered")).to_have_text(str(count))
    press(lead, "Escape")
    press(lead, "ArrowLeft")
    expect(box).to_have_value("Rather CURT")

    lead.goto(f"{server.url}/projects/1/pilots/1/")
    submit(lead, "End the pilot now")
    submit(lead, "Read and tag the notes")
    lead.get_by_label(re.compile("^Tags of")).first.fill("Vague")
    lead.keyboard.press("Enter")
    expect(lead.locator("#tags")).to_contain_text("vague")
    lead.get_by_label("Search the notes").fill("curt")
    submit(lead, "Search")
    lead.get_by_label("A tag for all of these").fill("curt")
    submit(lead, "Tag all 2")
    expect(lead.locator("#tags")).to_contain_text("2 items, 2 notes")
    check(lead, "pilot notes")

    submit(lead, "Make it a question")
    lead.get_by_label("Question", exact=True).fill("Is the reply friendly?")
    lead.reload()
    expect(lead.get_by_label("Question", exact=True)).to_have_value("Is the reply friendly?")
    check(lead, "pilot questions")
    submit(lead, "Save as version 2")
    check(lead, "pilot of notes")

    lead.get_by_text("Run another pilot").click()
    submit(lead, "Start another pilot")
    submit(lead, "Label")
    expect(lead.get_by_text("Is the reply friendly?")).to_be_visible()
    expect(lead.locator("article")).to_be_visible()
    assert steps.label_all(lead, lambda item: "1") == 4
    submit(lead, "See the result")
    expect(lead.get_by_text("With one person there is no agreement")).to_be_visible()
    submit(lead, "Set up a validation")
    assert "/setup/judge/" in lead.url
    expect(lead.locator("[name=rubric]")).to_have_value("Is the reply friendly?")
    assert '"level": "error"' not in server.output


def test_the_demo_has_two_simulated_pilots_to_explore(server, browser):
    server.start("demo", ready="reviewer: ")
    lead = browser.open(server.link("lead"))
    submit(lead, "Overview")
    submit(lead, "Pilot")
    check(lead, "pilots")
    submit(lead, "Second pilot")
    expect(lead.get_by_role("heading", level=1)).to_contain_text("simulated")
    expect(lead.locator("[data-question=polite]")).to_contain_text("Agreement rose")
    check(lead, "second pilot")
    submit(lead, "First pilot")
    expect(lead.locator("[data-question=polite] .badge")).to_contain_text("differ")
    submit(lead, "Talk it over")
    expect(lead.get_by_text("It does not even say hello").first).to_be_visible()
    check(lead, "first pilot's splits")

    # What is typed beside the splits outlives settling one, and is saved as a version.
    lead.get_by_label("Guidelines").fill("Be fair.")
    form = lead.locator(".point").first
    form.get_by_role("radio", name="pass").check()
    form.get_by_label("Why").fill("It is plain, and not rude.")
    form.get_by_role("button").dblclick()
    expect(form).to_contain_text("demo-lead chose pass")
    submit(lead, "Save as version 3")
    expect(lead.get_by_label("Guidelines")).to_have_value("Be fair.")
    assert "/splits/" in lead.url
