"""The desk with several questions on an item."""

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE, serious_faults
from tests.journeys.desks import keys, on_screen, settle, write

YES_OR_NO = {"classes": ["no", "yes"], "group": "Faults"}
QUESTIONS = [
    {
        "name": "faithful",
        "rubric": "Is **every claim** supported by the passages?",
        "classes": ["pass", "fail"],
        "not_applicable": True,
        "descriptions": {"pass": "Each claim has a source.", "n/a": "It makes no claim."},
    },
    {"name": "rude", "rubric": "It is rude", **YES_OR_NO},
    {"name": "tone", "rubric": "How well does the tone suit the customer?", "classes": list("12345"), "ordinal": True},
    {"name": "too_long", "rubric": "It is too long", **YES_OR_NO},
]
PLAIN = [{"name": f"question_{n}", "rubric": f"Good in way {n}?", "classes": ["pass", "fail"]} for n in range(20)]


def current(page):
    return page.locator(".step[aria-current] h2")


def click(page, name, role="button", **options):
    page.evaluate("skew += 400")
    page.get_by_role(role, name=name).click(**options)
    settle(page)


def test_five_questions_take_five_keys_and_one_request(desks, browser):
    queue, requests = desks.queue(questions=PLAIN[:5]), []
    page = browser.open(queue.link)
    page.on("request", lambda request: request.resource_type == "fetch" and requests.append(request))
    keys(page, *"1211")
    assert (on_screen(page), queue.stored()) == (0, {})
    keys(page, "2")
    assert (on_screen(page), queue.stored(), len(requests)) == (1, {0: ("pass,fail,pass,pass,fail", "")}, 1)
    expect(current(page)).to_have_text("question 0")
    expect(page.locator(".asked [aria-pressed=true]")).to_have_count(0)


def test_a_group_is_ticked_and_what_is_not_ticked_is_no(desks, browser):
    queue = desks.queue(questions=QUESTIONS)
    page = browser.open(queue.link)
    keys(page, "0", "1", "2", "1", "Enter", "4", "1", "Enter", "5")
    assert queue.stored() == {0: ("n/a,no,4,yes", ""), 1: ("pass,no,5,no", "")}


def test_one_answer_can_be_changed_before_the_item_is_saved_and_after(desks, browser):
    queue = desks.queue(questions=PLAIN[:3])
    page = browser.open(queue.link)
    keys(page, "1", "1", "Backspace", "2", "1")
    assert queue.stored() == {0: ("pass,fail,pass", "")}
    keys(page, "ArrowLeft", "2")
    expect(page.locator("#saving")).to_have_text("Not saved")
    keys(page, "Enter")
    assert (on_screen(page), queue.stored()) == (1, {0: ("fail,fail,pass", "")})
    keys(page, "ArrowLeft", "ArrowDown", "1", "ArrowRight")
    assert (on_screen(page), queue.stored()) == (1, {0: ("fail,pass,pass", "")})


def test_giving_an_earlier_item_all_its_answers_again_spills_none_into_the_next(desks, browser):
    queue = desks.queue(questions=PLAIN[:3])
    page = browser.open(queue.link)
    keys(page, *"111", "ArrowLeft", *"222")
    assert (on_screen(page), queue.stored()) == (1, {0: ("fail,fail,fail", "")})
    expect(page.locator(".asked [aria-pressed=true]")).to_have_count(0)


def test_a_question_that_was_passed_over_is_asked_before_the_item_is_saved(desks, browser):
    queue = desks.queue(questions=PLAIN[:3])
    page = browser.open(queue.link)
    keys(page, "ArrowDown", "1", "1", "Enter")
    expect(current(page)).to_have_text("question 0")
    assert queue.stored() == {}
    keys(page, "2")
    assert queue.stored() == {0: ("fail,pass,pass", "")}


def test_half_an_item_and_its_note_outlive_a_reload(desks, browser):
    queue = desks.queue(questions=PLAIN[:3])
    page = browser.open(queue.link)
    write(page, "so far")
    keys(page, "Enter", "2")
    page.reload()
    expect(current(page)).to_have_text("question 1")
    keys(page, "1", "1")
    assert queue.stored() == {0: ("fail,pass,pass", "so far")}


def test_after_a_failed_save_one_key_saves_all_the_answers(desks, browser):
    queue = desks.queue(questions=PLAIN[:3])
    page = browser.open(queue.link)
    page.route("**/label/**", lambda route: route.abort())
    keys(page, *"121")
    assert on_screen(page) == 0
    page.unroute("**/label/**")
    keys(page, "Enter")
    assert queue.stored() == {0: ("pass,fail,pass", "")}


def test_on_a_phone_a_double_tap_answers_one_question(desks, browser):
    queue = desks.queue(questions=PLAIN[:3])
    page = browser.open(queue.link, **PHONE)
    click(page, "fail", click_count=2)
    expect(current(page)).to_have_text("question 1")
    click(page, "question 0")
    for name in ("pass", "fail", "pass"):
        click(page, name)
    assert queue.stored() == {0: ("pass,fail,pass", "")}


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["wide", "phone"])
def test_a_long_item_keeps_each_of_twenty_questions_in_sight_and_stays_where_it_was(desks, browser, screen):
    queue = desks.queue(questions=[*QUESTIONS, *PLAIN[:16]], fields={"x": "A long paragraph.\n\n" * 200})
    page = browser.open(queue.link, **screen)
    assert serious_faults(page) == []
    page.evaluate("scrollTo(0, 2000)")
    for key in ["1", "Enter", *"1" * 17]:
        expect(page.locator(".step[aria-current]")).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("scrollY") == 2000
        keys(page, key)
    assert list(queue.stored()) == [0]
