"""A key or a click stores what the annotator meant by it, and nothing else."""

import pytest
from playwright.sync_api import expect

from tests.journeys.desks import keys, on_screen, settle, write

TWELVE = [f"topic {letter}" for letter in "abcdefghijkl"]


def scale(first, last):
    return [str(grade) for grade in range(first, last + 1)]


@pytest.mark.parametrize("key", ["Space", "Enter"])
@pytest.mark.parametrize("button", ["pass", "Skip"])
def test_a_key_after_a_click_does_not_press_that_button_again(desks, browser, button, key):
    page = browser.open(desks.queue().link)
    page.evaluate("skew += 400")
    page.get_by_role("button", name=button).click()
    keys(page, key, key)
    assert on_screen(page) == 1


def test_space_presses_a_button_reached_by_tab_once_and_then_scrolls(desks, browser):
    queue = desks.queue(fields={"x": "A line.\n\n" * 200})
    page = browser.open(queue.link)
    page.get_by_role("button", name="fail").focus()
    keys(page, "Space", "Space")
    assert queue.stored() == {0: ("fail", "")}
    page.wait_for_function("() => scrollY > 0")


def test_a_slow_double_click_answers_one_item(desks, browser):
    page = browser.open(desks.queue().link)
    page.get_by_role("button", name="pass").hover()
    for count in (1, 2):
        page.evaluate("skew += 400")
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle(page)
    assert on_screen(page) == 1


@pytest.mark.parametrize(
    ("classes", "pressed", "meant"),
    [
        (scale(0, 10), ["7", "0", "1", "0"], ["7", "0", "10"]),
        (scale(1, 10), ["1", "0", "1", "Enter", "2"], ["10", "1", "2"]),
        (scale(0, 10), ["1", "7", "1", "Escape", "Enter", "3"], ["3"]),
        (scale(-2, 2), ["1", "-", "2", "5"], ["1", "-2"]),
        (["5 great", "3 fair", "1 poor", "unsure"], ["1", "2", "j"], ["1 poor", "unsure"]),
    ],
)
def test_digits_store_the_number_that_was_typed(desks, browser, classes, pressed, meant):
    queue = desks.queue(classes=classes)
    keys(browser.open(queue.link), *pressed)
    assert queue.stored() == {number: (value, "") for number, value in enumerate(meant)}


def test_the_letter_on_a_button_works_without_shift(desks, browser):
    queue = desks.queue(classes=TWELVE)
    page = browser.open(queue.link)
    expect(page.get_by_role("button", name="topic k")).to_have_text("K topic k")
    keys(page, "k", "Shift+L")
    assert queue.stored() == {0: ("topic k", ""), 1: ("topic l", "")}


@pytest.mark.parametrize(
    ("key", "code", "status"), [("\u044b", "KeyS", "Skipped"), ("S", "KeyS", "Skipped"), ("&", "Digit1", "Saved")]
)
def test_keys_work_on_a_russian_or_french_layout_and_with_caps_lock(desks, browser, key, code, status):
    page = browser.open(desks.queue().link)
    page.evaluate("skew += 400")
    page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})
    expect(page.locator("#saving")).to_have_text(status)


def test_no_key_acts_behind_the_help(desks, browser):
    queue = desks.queue()
    page = browser.open(queue.link)
    keys(page, "?", "1", "s", "Escape")
    expect(page.locator("#help")).to_be_hidden()
    assert (on_screen(page), queue.stored()) == (0, {})


def test_escape_calls_off_cannot_be_labelled(desks, browser):
    queue = desks.queue()
    page = browser.open(queue.link)
    keys(page, "x", "Escape")
    write(page, "a note")
    keys(page, "Enter", "1")
    assert queue.stored() == {0: ("pass", "a note")}
