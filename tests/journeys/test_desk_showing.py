"""The item, and what the desk says about it, are in sight."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE, press, serious_faults
from tests.journeys.desks import keys

GUIDELINES = "Read all of it with care.\n\n" * 40
LONG = {"x": "A line of the answer.\n\n" * 60}
TWELVE = [f"A rather long topic {letter}" for letter in "abcdefghijkl"]


def test_on_a_phone_twelve_buttons_do_not_cover_the_item(desks, browser):
    page = browser.open(desks.queue(classes=TWELVE, fields=LONG).link, **PHONE)
    at_two_thirds = "() => Boolean(document.elementFromPoint(innerWidth / 2, innerHeight * 2 / 3).closest('article'))"
    assert page.evaluate(at_two_thirds)
    assert serious_faults(page) == []


@pytest.mark.parametrize("classes", [["pass", "fail"], TWELVE], ids=["two", "twelve"])
class TestOnAPhone:
    @pytest.fixture
    def page(self, desks, browser, classes):
        page = browser.open(desks.queue(classes=classes, fields=LONG, guidelines=GUIDELINES).link, **PHONE)
        page.evaluate("skew += 400; scrollTo(0, 2000)")
        return page

    def test_an_answer_brings_the_top_of_the_next_item_into_sight(self, page):
        page.locator(".choices button").last.tap()
        expect(page.get_by_text("Item 1")).to_be_in_viewport(ratio=1)

    def test_saving_is_in_sight(self, page):
        page.locator(".choices button").last.tap()
        expect(page.locator("#saving")).to_have_text("Saved")
        expect(page.locator("#saving")).to_be_in_viewport()

    def test_a_failure_to_save_is_in_sight(self, page):
        page.context.set_offline(True)
        page.locator(".choices button").last.tap()
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)

    def test_the_prompt_for_a_reason_is_in_sight(self, page):
        page.get_by_role("button", name="Cannot be labelled").tap()
        expect(page.get_by_text("Why can this not be labelled?")).to_be_in_viewport(ratio=1)


def test_a_chats_row_in_your_labels_shows_what_the_user_asked(desks, browser):
    chat = [{"role": "system", "content": "Be kind. " * 50}, {"role": "user", "content": "Where is my parcel?"}]
    page = browser.open(desks.queue(fields={"q": json.dumps(chat)}).link)
    keys(page, "1")
    page.get_by_role("link", name="1 labelled").click()
    expect(page.locator(".line a")).to_have_text("Where is my parcel?")


def test_a_very_long_candidate_and_its_rival_are_shown_in_the_same_form(desks, browser):
    fields = {"x": "**Short**", "y": "**Long**\n\n" + "- a *point* to make\n" * 20_000}
    page = browser.open(desks.queue(size=1, fields=fields, candidates=["x", "y"], classes=["x", "y"]).link)
    first, second = (pane.locator("strong").count() for pane in page.locator(".candidates .pane").all())
    assert first == second


def test_a_system_prompt_does_not_push_the_answer_off_the_screen_and_space_unfolds_it(desks, browser):
    queue = desks.queue(fields={"system_prompt": GUIDELINES * 3 + "The last rule."}, context=["system_prompt", "q"])
    page = browser.open(queue.link)
    expect(page.locator(".candidates")).to_be_in_viewport()
    page.locator("article summary").press("Space")
    expect(page.get_by_text("The last rule.")).to_be_visible()


def test_raw_text_that_cannot_be_fetched_is_not_said_to_be_shown(desks, browser):
    page = browser.open(desks.queue().link)
    page.context.set_offline(True)
    press(page, "r")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_role("button", name="Raw text")).to_have_attribute("aria-pressed", "false")
