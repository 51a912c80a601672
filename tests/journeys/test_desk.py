"""The desk's ordinary work, in Chromium against a real web server."""

import itertools

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE, press
from tests.journeys.desks import chosen
from tests.journeys.steps import click, shown

HOSTILE = "<TITLE>x</TITLE> <img src=x onerror=alert(1)> ![p](http://127.0.0.1:9/p.png) **bold**\n\nهذه جملة فيها Latin"


@pytest.fixture
def site(desks):
    pairs = {"context": ["q", "more"], "candidates": ["x", "y"], "classes": ["x", "y", "tie"]}
    return desks.queue(fields={"more": HOSTILE, "y": "Another answer"}, guidelines="Be *fair*.", **pairs)


@pytest.fixture
def page(site, browser):
    return browser.open(site.link)


def count(page):
    shown(page)
    return int(page.locator("#answered").inner_text())


def test_one_key_is_one_request_and_the_next_item_does_not_wait_for_it(page):
    held, before, first = [], count(page), page.locator("article").inner_text()
    page.route("**/label/*/", lambda route: held.append(route))
    press(page, "1")
    second = page.locator("article").inner_text()
    assert "Item" in second != first
    expect(page.locator("#saving")).to_have_text("Saving…")

    press(page, "2")  # It waits, so that only one label is ever unconfirmed.
    expect(chosen(page)).to_contain_text("B is better")
    assert (len(held), page.locator("article").inner_text()) == (1, second)
    for number in range(2):
        while len(held) <= number:
            page.wait_for_timeout(10)
        held[number].continue_()
    expect(page.locator("#answered")).to_have_text(str(before + 2))
    assert len(held) == 2


def test_a_held_key_counts_once_and_a_key_that_comes_too_soon_is_ignored(page):
    before = count(page)
    page.evaluate("skew += 400")
    page.keyboard.down("1")
    page.evaluate("skew += 400")
    page.keyboard.down("1")
    page.keyboard.up("1")
    assert count(page) == before + 1
    page.evaluate("skew += 400; for (const key of '12') dispatchEvent(new KeyboardEvent('keydown', {key}))")
    assert count(page) == before + 2


def test_keys_do_not_fire_in_a_note_or_while_composing_and_back_changes_a_label(page):
    before, item = count(page), shown(page)
    page.evaluate("skew += 400; dispatchEvent(new KeyboardEvent('keydown', {key: '1', isComposing: true}))")
    press(page, "n")
    page.keyboard.type("1 s x ملاحظة")
    assert shown(page) == item
    for key in ("Enter", "2"):
        press(page, key)
    following = shown(page)
    press(page, "ArrowLeft")
    expect(chosen(page)).to_contain_text("B is better")
    expect(page.get_by_label("Note")).to_have_value("1 s x ملاحظة")
    press(page, "3")
    assert (shown(page), count(page)) == (following, before + 1)
    click(page, f"{before + 1} labelled")
    expect(page.locator(".line").first).to_contain_text("Tie")


def test_skip_cannot_be_labelled_and_help(page):
    before, item = count(page), shown(page)
    press(page, "s")
    assert (shown(page) != item, count(page)) == (True, before)
    press(page, "x")
    page.keyboard.type("Cut off")
    press(page, "Enter")
    assert count(page) == before + 1
    press(page, "?")
    expect(page.locator("#help")).to_be_visible()


def test_after_a_lost_connection_the_item_returns_with_its_choice_and_note(page):
    before, item = count(page), shown(page)
    page.get_by_label("Note").fill("kept")
    page.context.set_offline(True)
    for key in ("Escape", "2"):
        press(page, key)
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The server cannot be reached.")
    page.context.set_offline(False)
    for reload in (False, True):
        if reload:
            page.reload()
        expect(chosen(page)).to_contain_text("B is better")
        expect(page.get_by_label("Note")).to_have_value("kept")
        assert (shown(page), count(page)) == (item, before)
    press(page, "2")
    assert count(page) == before + 1


def test_a_label_whose_reply_is_lost_is_saved_once(page):
    before = count(page)
    page.route("**/label/*/", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "1")
    expect(page.get_by_role("alert")).to_be_visible()
    press(page, "1")
    assert count(page) == before + 1


def test_after_an_expired_sign_in_the_choice_and_note_survive(site, page):
    page.get_by_label("Note").fill("kept")
    page.context.clear_cookies(name="sessionid")
    for key in ("Escape", "3"):
        press(page, key)
    expect(page.get_by_role("alert")).to_contain_text("Not saved. Your sign-in has expired")
    expect(chosen(page)).to_contain_text("Tie")
    page.context.request.get(site.link)
    press(page, "3")
    assert (count(page), site.stored()) == (1, {0: ("tie", "kept")})


def test_a_lost_csrf_cookie_is_fetched_again_and_the_answer_is_saved(site, page):
    page.context.clear_cookies(name="csrftoken")
    press(page, "3")
    assert (count(page), site.stored()) == (1, {0: ("tie", "")})


def test_two_tabs_hold_the_same_items_and_count_each_once(page):
    other = page.context.new_page()
    other.goto(page.url)
    before = count(page)
    assert shown(page) == shown(other)
    for tab in itertools.islice(itertools.cycle([page, other]), 3):
        press(tab, "1")
        shown(tab)
    other.evaluate("dispatchEvent(new Event('focus'))")
    expect(other.locator("article")).to_have_text(page.locator("article").text_content())
    assert count(page) == before + 2


def test_on_a_phone_a_tap_labels(site, browser):
    page = browser.open(site.link, **PHONE)
    before, button = count(page), page.get_by_role("button", name="Tie")
    expect(button).to_be_in_viewport()
    page.evaluate("skew += 400")
    button.tap()
    assert count(page) == before + 1


def test_text_stays_text_runs_the_right_way_and_loads_nothing(page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.reload()
    article = page.locator("article")
    expect(article).to_contain_text("<TITLE>x</TITLE> <img src=x onerror=alert(1)>")
    expect(article.locator("strong")).to_have_text("bold")
    expect(article.get_by_text("هذه جملة")).to_have_css("direction", "rtl")
    press(page, "r")
    assert article.locator("pre").nth(1).text_content() == HOSTILE
    first = page.locator("[name=token]").input_value()
    press(page, "1")
    expect(page.locator("[name=token]")).not_to_have_value(first)
    expect(article.locator("pre").nth(1)).to_contain_text("**bold**")  # The next item is raw too.
    press(page, "r")
    expect(article.locator("strong")).to_have_text("bold")
    assert all(url.startswith(page.url.split("/label/")[0]) for url in requested)
