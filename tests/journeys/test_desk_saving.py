"""What the desk says of an answer is what the server holds, over earlier answers, tabs, sign-ins and endings."""

import pytest
from playwright.sync_api import expect

from tests.browser import press
from tests.journeys.desks import chosen, come_back, keys, on_screen, second_tab, settle, write


def go_back(page):
    keys(page, "ArrowLeft")
    expect(chosen(page)).to_be_visible()


def fail_to_save(page, key, note):
    write(page, note)
    page.context.set_offline(True)
    keys(page, "Enter", key)
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    page.context.set_offline(False)


@pytest.mark.parametrize("leaving", ["Enter", "Escape", "click"])
def test_a_note_added_to_an_earlier_answer_is_saved(desks, browser, leaving):
    queue = desks.queue()
    page = browser.open(queue.link)
    keys(page, "1")
    go_back(page)
    write(page, "an afterthought")
    if leaving == "click":
        page.get_by_role("button", name="Carry on").click()
        settle(page)
    else:
        keys(page, leaving, "ArrowRight")
    assert (on_screen(page), queue.stored()) == (1, {0: ("pass", "an afterthought")})


def test_a_note_that_has_no_answer_yet_survives_a_reload(desks, browser):
    page = browser.open(desks.queue().link)
    write(page, "half a thought")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("half a thought")


def test_an_earlier_answer_cannot_be_skipped(desks, browser):
    page = browser.open(desks.queue().link)
    keys(page, "1")
    go_back(page)
    keys(page, "s")
    expect(page.locator("#hint")).to_contain_text("cannot be skipped")
    expect(page.locator("#saving")).not_to_have_text("Skipped")


@pytest.mark.parametrize("then", ["answers again", "reloads", "comes back"])
def test_a_stale_tab_does_not_overwrite_what_another_saved(desks, browser, then):
    queue = desks.queue()
    stale = browser.open(queue.link)
    fail_to_save(stale, "1", "first thought")
    other = second_tab(stale)
    write(other, "second thought")
    keys(other, "Enter", "2")
    {"answers again": lambda: keys(stale, "1"), "reloads": stale.reload, "comes back": lambda: come_back(stale)}[then]()
    expect(chosen(stale)).to_contain_text("fail")
    expect(stale.get_by_label("Note")).to_have_value("second thought")
    expect(stale.get_by_role("alert")).to_contain_text("first thought")
    assert queue.stored() == {0: ("fail", "second thought")}


def test_a_failed_save_waits_for_the_note_being_written_before_it_takes_the_screen(desks, browser):
    queue = desks.queue()
    page, held = browser.open(queue.link), []
    page.route("**/label/*/", lambda route: held.append(route), times=1)
    with page.expect_request("**/label/*/"):
        press(page, "1")
    press(page, "n")
    page.keyboard.type("see line ")
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    keys(page, "2")
    expect(page.get_by_label("Note")).to_have_value("see line 2")
    keys(page, "Enter")
    assert on_screen(page) == 0
    keys(page, "1", "2")
    assert queue.stored() == {0: ("pass", ""), 1: ("fail", "see line 2")}


def test_an_answer_whose_reply_was_lost_is_shown_as_saved_once_the_server_is_back(desks, browser):
    page = browser.open(desks.queue().link)
    page.route("**/label/*/", lambda route: (route.fetch(), route.abort()), times=1)
    keys(page, "1")
    expect(page.get_by_role("alert")).to_be_visible()
    come_back(page)
    expect(page.locator("#saving")).to_have_text("Saved")
    assert on_screen(page) == 0  # Whoever was about to answer again must not label the next item by it.


@pytest.mark.parametrize("tab", ["the same", "another"])
def test_the_next_person_to_sign_in_gets_nothing_of_the_last_ones(desks, browser, tab):
    queue = desks.queue()
    page = browser.open(queue.link)
    write(page, "private")
    page.context.clear_cookies(name="sessionid")
    keys(page, "Enter", "2")
    expect(page.get_by_role("alert")).to_contain_text("sign-in has expired")
    if tab == "the same":
        page.goto(queue.links[1])
    else:
        page.context.request.get(queue.links[1])
        with page.expect_event("load"):
            page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_label("Note")).to_have_value("")
    expect(chosen(page)).to_have_count(0)
    keys(page, "1")
    assert queue.stored() == {2: ("pass", "")}


def test_a_skipped_last_item_goes_to_a_waiting_colleague(desks, browser):
    queue = desks.queue(size=1)
    skipper, colleague = (browser.open(link) for link in queue.links[:2])
    expect(colleague.locator("#idle")).to_contain_text("held by others")
    keys(skipper, "s")
    expect(skipper.locator("#saving")).to_have_text("Skipped")
    come_back(colleague)
    expect(colleague.locator("article")).to_contain_text("Item 0")
    assert on_screen(skipper) is None


def test_an_idle_desk_says_that_the_sign_in_has_expired_until_it_is_renewed(desks, browser):
    queue = desks.queue()
    queue.change(state="paused")
    page = browser.open(queue.link)
    page.context.clear_cookies(name="sessionid")
    page.evaluate("skew += 2500")
    expect(page.get_by_role("alert")).to_contain_text("sign-in has expired")
    page.context.request.get(queue.link)
    page.evaluate("skew += 2500")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_cancelled_validation_says_so(desks, browser):
    queue = desks.queue()
    page = browser.open(queue.link)
    queue.change(state="cancelled")
    come_back(page)
    expect(page.locator("#idle h2")).to_have_text("This labelling was cancelled")


@pytest.mark.parametrize("state", ["closed", "cancelled"])
def test_once_labelling_has_ended_an_earlier_answer_is_not_offered_for_change(desks, browser, state):
    queue = desks.queue()
    page = browser.open(queue.link)
    keys(page, "1")
    queue.change(state=state)
    go_back(page)
    expect(page.locator("#hint")).to_contain_text("can no longer be changed")
    expect(page.get_by_role("button", name="fail")).to_be_disabled()


def test_a_queue_with_no_name_has_its_rubric_on_the_tab_and_not_as_a_second_heading(desks, browser):
    page = browser.open(desks.queue(name="").link)
    expect(page.get_by_role("heading", level=1)).to_have_text("Labelling")
    assert page.title().startswith("Good?")
