"""Double clicks, reloads and expired sign-ins, in a real browser."""

# ruff: noqa: F811

import re
from concurrent.futures import ThreadPoolExecutor

import requests
from playwright.sync_api import expect

from tests.accounts.forms import hidden_fields
from tests.accounts.site import Web, choose_password, double_click, expire, press, sign_in, web  # noqa: F401


def test_a_double_click_makes_one_project(web, browser):
    page = web.as_admin(browser, "/")
    page.get_by_label("Name of a new project").fill("Twice")
    double_click(page, "Create project")
    expect(page.locator(".place")).to_have_text("Twice")
    assert web.count("accounts_project WHERE name = 'Twice'") == 1


def test_a_double_click_on_an_invitation_signs_in(web, browser):
    page = browser.open(web.invite(web.as_admin(browser, "/"), "hasty"))
    choose_password(page)
    double_click(page, "Save and sign in")
    expect(page.get_by_role("link", name="hasty")).to_be_visible()


def test_a_double_click_on_a_password_change_keeps_the_sign_in(web, browser):
    page = web.join(browser, "changer")
    page.goto(f"{web.url}/account/")
    choose_password(page)
    double_click(page, "Change password")
    expect(page.get_by_text("Your password is changed")).to_be_visible()


def test_a_reload_keeps_the_link_that_was_sent(web, browser):
    page = web.as_admin(browser, "/")
    link = web.invite(page, "reloaded")
    page.reload()
    assert page.locator("#secret").input_value() == link
    assert requests.get(link).status_code == 200


def test_requests_at_once_to_two_servers_write_once_and_all_show_the_secret(web):
    cookies = {cookie["name"]: cookie["value"] for cookie in web.admin["cookies"]}
    with Web(web.environment, web.folder) as other, ThreadPoolExecutor(4) as threads:
        other.start("web", ready=None)
        for number in range(5):
            form = hidden_fields(requests.get(f"{other.url}/account/", cookies=cookies)) | {"name": f"race {number}"}
            sent = [
                threads.submit(requests.post, f"{one.url}/account/", form, cookies=cookies) for one in [web, other] * 2
            ]
            assert len({re.search(r"bc_[\w-]{43}", each.result().text)[0] for each in sent}) == 1
    assert web.count("accounts_token WHERE name LIKE 'race %'") == 5


def test_what_was_typed_outlives_an_expired_sign_in(web, browser):
    page = web.as_admin(browser, "/")
    page.get_by_label("Name of a new project").fill('Kept "<b>')
    expire(page)
    press(page, "Create project")
    expect(page.get_by_text("Your sign-in had expired")).to_be_visible()
    sign_in(page, "admin")
    press(page, "Send it now")
    expect(page.locator(".place")).to_have_text('Kept "<b>')


def test_what_was_typed_outlives_signing_in_again_in_another_tab(web, browser):
    page = web.as_admin(browser, "/")
    page.get_by_label("Name of a new project").fill("Other tab")
    expire(page)
    other = page.context.new_page()
    other.goto(web.url)
    sign_in(other, "admin")
    press(page, "Create project")
    press(page, "Send it now")
    expect(page.locator(".place")).to_have_text("Other tab")


def test_the_next_person_neither_sees_nor_sends_what_was_typed(web, browser):
    web.join(browser, "next")
    page = web.as_admin(browser, "/account/")
    page.get_by_label("Name", exact=True).fill("PRIVATE")
    expire(page)
    press(page, "Create token")
    sign_in(page, "next")
    assert page.url == f"{web.url}/"
    assert "PRIVATE" not in page.content()
    assert web.count("accounts_token WHERE name = 'PRIVATE'") == 0


def test_an_upload_after_an_expired_sign_in_asks_for_its_file_again(web, browser):
    file = {"name": "late.csv", "mimeType": "text/csv", "buffer": b"answer\nyes\n"}
    page = web.as_admin(browser, "/projects/1/datasets/")
    expire(page)
    page.locator("[type=file]").evaluate("input => delete input.dataset.submits")
    page.locator("[type=file]").set_input_files(file)
    page.locator("[type=file]").evaluate("input => input.form.requestSubmit()")
    sign_in(page, "admin")
    page.get_by_label("Choose late.csv again").set_input_files(file)
    press(page, "Send it now")
    page.wait_for_url("**/datasets/")
    assert web.count("labelling_dataset") == 1


def test_a_page_that_polls_says_that_the_sign_in_has_expired(web, browser):
    page = web.as_admin(browser, "/account/")
    expire(page)
    page.evaluate("htmx.ajax('GET', '/account/', 'h1')")
    expect(page.get_by_text("Your sign-in has expired")).to_be_visible()
    expect(page.locator("h1")).to_have_text("Your account")


def would_ask_before_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_a_form_that_did_not_go_through_is_marked_until_it_does(web, browser):
    page = web.as_admin(browser, "/account/")
    page.route("**/saving", lambda route: route.abort())
    form = '<form hx-post="/saving" hx-swap="none"><button>Keep</button></form>'
    page.evaluate("html => htmx.swap('h1', html, {swapStyle: 'afterend', settleDelay: 0})", form)
    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_role("alert")).to_contain_text("did not go through")
    page.evaluate("htmx.ajax('GET', '/account/', {target: 'h1', swap: 'none'})")
    expect(page.get_by_role("alert")).to_contain_text("did not go through")
    assert would_ask_before_leaving(page)

    page.route("**/saving", lambda route: route.fulfill(status=204))
    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert not would_ask_before_leaving(page)


def test_the_browser_asks_before_leaving_a_typed_reason(web, browser):
    page = web.as_admin(browser, "/account/")
    box = page.get_by_label("Name", exact=True)
    box.evaluate("box => box.toggleAttribute('data-warns-unsaved')")
    assert not would_ask_before_leaving(page)
    box.fill("Half a thought")
    assert would_ask_before_leaving(page)


def test_signing_out_after_the_sign_in_has_expired_ends_at_the_sign_in_page(web, browser):
    page = web.as_admin(browser, "/")
    expire(page)
    press(page, "Sign out")
    sign_in(page, "admin")
