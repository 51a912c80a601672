"""The pages about people, in a real browser."""

# ruff: noqa: F811

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.accounts.site import press, web  # noqa: F401


@pytest.mark.parametrize(
    ("button", "done", "rows"),
    [("Deactivate", "is deactivated", "NOT is_active"), ("Make admin", "is now an admin", "is_admin")],
)
def test_a_grave_change_asks_first_and_confirms(web, browser, button, done, rows):
    name = button.replace(" ", "-").lower()
    page = web.as_admin(browser, "/")
    web.invite(page, name)
    page.goto(f"{web.url}/admin/people/")
    press_it = page.locator("form", has=page.locator("strong", has_text=name)).get_by_role("button", name=button).click
    page.evaluate("() => { window.confirm = (question) => { window.asked = question; return false; }; }")
    press_it()
    assert name in page.evaluate("window.asked ?? ''")
    assert web.count(f"accounts_user WHERE username = '{name}' AND {rows}") == 0
    page.reload()
    press_it()
    expect(page.get_by_text(f"{name} {done}")).to_be_visible()
    assert web.count(f"accounts_user WHERE username = '{name}' AND {rows}") == 1


def test_one_save_keeps_every_row_of_roles(web, browser):
    page = web.as_admin(browser, "/")
    for name in ("first", "second"):
        web.invite(page, name)
    boxes = [page.locator(".line", has_text=name).get_by_label("reviewer") for name in ("first", "second")]
    for box in boxes:
        box.check()
    page.get_by_role("button", name="Save").first.click()
    expect(page.get_by_text("saved")).to_be_visible()
    assert web.count("accounts_membership WHERE role = 'reviewer'") == 2


def test_a_project_can_be_renamed(web, browser):
    page = web.as_admin(browser, "/projects/1/people/")
    page.get_by_text("Rename this project").click()
    page.get_by_label("New name").fill("Support bot")
    press(page, "Rename")
    expect(page.locator(".place")).to_have_text("Support bot")


def test_copy_works_on_plain_http(web, browser):
    page = web.as_admin(browser, "/")
    page.add_init_script("delete Navigator.prototype.clipboard")  # Only https and loopback addresses have it.
    link = web.invite(page, "copied")
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    page.get_by_label("Username or email address").press("Control+v")
    expect(page.get_by_label("Username or email address")).to_have_value(link)


def test_reset_password_prints_the_running_servers_address(web):
    command = [sys.executable, "-m", "blindcheck", "reset-password", "admin"]
    printed = subprocess.run(command, env=web.environment, cwd=web.folder, capture_output=True, text=True)
    assert printed.stdout.startswith(f"{web.url}/link/")
