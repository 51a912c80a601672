"""A lead in the set-up, on one web server with an endpoint on loopback. The items are made up."""

import itertools
import json
import os
from pathlib import Path

import pytest

from tests.accounts.site import web  # noqa: F401
from tests.browser import serious_faults
from tests.endpoint import says, serve
from tests.journeys.steps import click

FILES = itertools.count()


def file_of(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def check(page, name):
    for look, width in {"narrow": 390, "wide": 1280}.items():
        page.set_viewport_size({"width": width, "height": 800})
        if folder := os.environ.get("BLINDCHECK_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name} {look}.png"), full_page=True)
        assert serious_faults(page) == []


def step(page, name):
    with page.expect_navigation():
        page.locator(".steps").get_by_text(name, exact=True).click()


def submit(page, name):
    with page.expect_navigation():
        click(page, name)


def second_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    return other


def fill_judge(page, wording="Is it right?", model="first-model"):
    page.get_by_label("Rubric").fill(wording)
    page.get_by_label("Model").fill(model)


def go_on(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Next: ").click()


def to_review(page):
    """Presses Next until the last step."""
    for _ in ("items", "judge", "people", "plan"):
        if "/setup/start/" not in page.url:
            go_on(page)
    assert "/setup/start/" in page.url


def to_plan(page):
    fill_judge(page)
    submit(page, "Next: review")
    step(page, "Plan")


@pytest.fixture(scope="module")
def endpoint(web, chromium):  # noqa: F811
    with serve(lambda request: says("pass", "It is fine.")) as server:
        with chromium.new_context(storage_state=web.admin) as context:
            page = context.new_page()
            page.goto(f"{web.url}/admin/endpoints/")
            page.get_by_label("Provider").select_option("compatible")
            page.get_by_label("Address").fill(server.url)
            page.get_by_label("Name", exact=True).fill("Loopback")
            submit(page, "Save endpoint")
        yield server


@pytest.fixture
def page(web, browser, endpoint):  # noqa: F811
    """The judge's step of a new draft, whose columns were guessed."""
    file = next(FILES)
    rows = [
        {"ticket": f"t{n}", "question": f"What is {n} in file {file}?", "response": f"It is {n}, I think."}
        | {"notes": f"Some notes on {n}", "verdict": ["pass", "fail"][n % 2], "topic": f"topic {n % 3}"}
        | {"region": f"region {n % 2}"}
        for n in range(1500)
    ]
    page = web.as_admin(browser, "/projects/1/validations/")
    page.get_by_label("Upload the items to judge").set_input_files(
        file_of(f"items{file}.jsonl", "\n".join(map(json.dumps, rows)))
    )
    page.wait_for_url("**/setup/judge/")
    return page
