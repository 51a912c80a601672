"""One real web server and one browser for a file's tests, with an admin who leads a project."""

import pytest
import requests
from playwright.sync_api import expect

from tests import services
from tests.cast import PASSWORD
from tests.journeys.installed import fresh_environment
from tests.server import Server

expect.set_options(timeout=40_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def choose_password(page):
    for box in page.locator("[type=password]").all():
        box.fill(PASSWORD)


def sign_in(page, name):
    page.get_by_label("Username").fill(name)
    choose_password(page)
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def expire(page):
    page.context.clear_cookies(name="sessionid")


def double_click(page, name):
    """The server handles the first click, and the browser drops that reply for the second's, cookies and all."""

    def drop_reply(route):
        sent = route.request
        requests.post(sent.url, sent.post_data_buffer, headers=sent.all_headers(), allow_redirects=False, timeout=60)
        route.fulfill(status=204)

    page.route("**/*", drop_reply, times=1)
    with page.expect_response(lambda response: response.status == 204):
        page.get_by_role("button", name=name, exact=True).first.click(no_wait_after=True)
    press(page, name)


class Web(Server):
    def count(self, rows):
        return services.sql(self.environment, "main", f"SELECT COUNT(*) FROM {rows}")[0][0]

    def as_admin(self, browser, path):
        return browser.open(self.url + path, storage_state=self.admin)

    def invite(self, page, name):
        page.goto(f"{self.url}/projects/1/people/")
        page.get_by_label("Username or email address").fill(name)
        press(page, "Invite")
        return page.get_by_label(f"Send this link to {name}").input_value()

    def join(self, browser, name):
        """A new annotator's own page."""
        page = browser.open(self.invite(self.as_admin(browser, "/"), name))
        choose_password(page)
        press(page, "Save and sign in")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page


@pytest.fixture(scope="module")
def web(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    with fresh_environment(folder) as environment, Web(environment, folder) as server:
        server.start("web", ready=None)
        with chromium.new_context() as context:
            context.set_default_timeout(120_000)
            page = context.new_page()
            page.goto(server.link("one-time link"))
            page.get_by_label("Username").fill("admin")
            choose_password(page)
            page.get_by_label("Your first project").fill("Project")
            press(page, "Save and sign in")
            page.wait_for_url("**/projects/1/**")
            server.admin = context.storage_state()
        yield server
