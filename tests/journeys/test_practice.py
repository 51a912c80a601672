"""Practice at the usual desk, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE, serious_faults
from tests.journeys.desks import come_back, keys, on_screen, second_tab, settle

SETTLED = [(0, ["fail"], ["It does not answer the question."]), (1, ["pass"], [""])]


@pytest.fixture
def practise(desks, browser):
    def practise(settled=SETTLED, screen=None, **settings):
        queue = desks.queue(**settings)
        queue.change(state="closed")
        page = browser.open(desks.url + desks.ask("offer", queue.pk, settled), **screen or {})
        settle(page)
        return page

    return practise


def feedback(page):
    return page.locator("article .feedback")


def test_each_answer_is_followed_by_the_agreed_one(practise):
    page = practise()
    keys(page, "1")
    expect(feedback(page)).to_contain_text("The agreed answer is fail. Yours was pass.")
    expect(feedback(page)).to_contain_text("It does not answer the question.")
    assert (on_screen(page), serious_faults(page)) == (0, [])
    keys(page, "2", "ArrowRight")
    assert (on_screen(page), feedback(page).count()) == (1, 0)
    keys(page, "1")
    expect(feedback(page)).to_contain_text("You gave the agreed answer: pass")
    keys(page, "ArrowRight")
    expect(page.locator("#idle")).to_contain_text("1 of your 2 answers")


def test_going_back_after_a_reload_shows_the_agreed_answer_again(practise):
    page = practise()
    keys(page, "2")
    page.reload()
    keys(page, "ArrowLeft")
    expect(feedback(page)).to_contain_text("You gave the agreed answer: fail")


def test_the_agreed_answer_shows_beside_raw_text_too(practise):
    page = practise()
    keys(page, "r", "1")
    expect(page.locator("article:has(pre) .feedback")).to_be_visible()


def test_a_second_tab_cannot_improve_an_answer(practise):
    page = practise()
    other = second_tab(page)
    keys(page, "1")
    keys(other, "2")
    expect(other.locator("#problem")).to_contain_text("can no longer be changed")
    come_back(other)
    expect(feedback(other)).to_contain_text("Yours was pass.")


def test_the_last_item_comes_back_when_it_is_skipped(practise):
    page = practise(SETTLED[:1])
    keys(page, "s")
    expect(page.locator("#hint")).to_contain_text("You skipped this earlier")
    keys(page, "2")
    expect(feedback(page)).to_contain_text("You gave the agreed answer")


def test_several_questions_on_a_phone(practise):
    questions = [{"name": name, "rubric": f"Is it {name}?", "classes": ["pass", "fail"]} for name in ("true", "kind")]
    settled = [(rank, ["pass", "fail"], ["", "It mocks the customer."]) for rank in (0, 1)]
    page = practise(settled, PHONE, questions=questions)
    keys(page, "1", "1")
    expect(feedback(page).locator(".warn")).to_contain_text("It mocks the customer.")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Carry on").tap()
    expect(page.locator("article")).to_contain_text("Item 1")
