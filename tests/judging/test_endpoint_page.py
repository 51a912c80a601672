"""The endpoint page in Chromium, on a real server."""

import pytest
from playwright.sync_api import expect

from tests.browser import Browser, serious_faults
from tests.journeys.installed import fresh_environment
from tests.journeys.steps import click, first_project
from tests.server import Server


@pytest.fixture(scope="module")
def page(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("endpoints")
    with fresh_environment(folder) as environment, Browser(chromium) as browser:
        server = Server(environment, folder).start()
        try:
            page = first_project(browser, server)
            page.goto(f"{server.url}/admin/endpoints/")
            yield page
        finally:
            server.kill()


def add(page, name, address="http://127.0.0.1:9/v1"):
    page.get_by_label("Provider").select_option("compatible")
    page.get_by_label("Address").fill(address)
    page.get_by_label("API key").fill("sk-SECRET-KEY")
    page.get_by_label("Name", exact=True).fill(name)
    click(page, "Save endpoint")


def test_a_typed_key_outlasts_an_error(page):
    add(page, "Mended", address="nowhere")
    page.get_by_text("It must be an address").wait_for()
    assert ("SECRET-KEY" in page.content(), serious_faults(page)) == (False, [])
    page.get_by_label("Address").fill("http://127.0.0.1:9/v1")
    click(page, "Save endpoint")
    expect(page.locator(".line", has_text="Mended")).to_contain_text("key stored", timeout=40_000)


def test_deleting_asks_first_and_says_when_it_is_done(page):
    asked = []
    page.on("dialog", lambda dialog: asked.append(dialog.message))
    add(page, "Unwanted")
    click(page, "Change Unwanted")
    click(page, "Delete")
    page.get_by_text("Unwanted is deleted").wait_for()
    assert [question.partition("?")[0] for question in asked] == ["Delete Unwanted for good"]
