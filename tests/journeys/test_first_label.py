"""The simplest job, from `serve` to the first label: one question and one lead. In Chromium, with a real worker.

To keep a picture of each page, set BLINDCHECK_TEST_SCREENSHOTS to a folder.
"""

import json

from playwright.sync_api import expect

from tests import services
from tests.browser import press
from tests.endpoint import says, serve
from tests.journeys import steps
from tests.journeys.setting_up import check, file_of, submit

ROWS = [{"id": n, "question": f"What is {n} + 1?", "response": f"It is {n + 1}, I think."} for n in range(2000)]
ITEMS = file_of("replies.jsonl", "\n".join(map(json.dumps, ROWS)))


def upload(page):
    with page.expect_navigation():
        page.get_by_label("Upload the items to judge").set_input_files(ITEMS)
    page.get_by_label("Rubric").fill("Is the sum right?")
    page.get_by_label("Model").fill("small")


def test_the_first_label_is_given_on_the_fifth_screen(server, browser):
    page, screens = browser.open("about:blank"), []
    page.on("load", lambda: screens.append(page.url))
    with serve(lambda request: says("pass")) as endpoint:
        page.goto(server.start().link("one-time link"))
        page.get_by_label("Username").fill("lead")
        check(page, "first admin")
        with page.expect_navigation():
            steps.choose_password(page)
        check(page, "new project")
        upload(page)
        steps.add_endpoint(page, endpoint.url)
        check(page, "first judge")
        submit(page, "Next: review")
        for shown in ("question, response", "Is the sum right?", "small", "Random", "fails caught", "lead"):
            expect(page.locator(".terms")).to_contain_text(shown)
        check(page, "first review")
        submit(page, "Register and start")
        expect(page.locator("article")).to_be_visible()
        press(page, "1")
        expect(page.get_by_role("link", name="1 labelled")).to_be_visible()
        assert len(screens) == 5, screens

        page.goto(f"{server.url}/projects/1/")
        expect(page.get_by_label("Next step")).to_contain_text("You are one of the annotators")
        check(page, "project under way")
        page.set_viewport_size({"width": 360, "height": 800})
        assert page.locator(".tabs").evaluate("tabs => tabs.scrollWidth <= tabs.clientWidth")
    assert '"level": "error"' not in server.output


def test_a_wrong_address_and_a_wrong_guess_are_mended_where_they_were_typed(server, browser):
    with serve(lambda request: says("pass")) as endpoint:
        page = steps.first_project(browser, server.start())
        upload(page)
        steps.add_endpoint(page, "nowhere")
        assert "SECRET" not in page.evaluate("JSON.stringify(sessionStorage)")
        submit(page, "Next: review")
        expect(page.get_by_text("The key that you typed is kept")).to_be_visible()
        page.get_by_label("Address").fill(endpoint.url)
        steps.click(page, "Try it")
        expect(page.locator("#trial")).to_contain_text("It answered pass.")
        assert services.sql(server.environment, "judge", "SELECT COUNT(*) FROM judging_endpoint")[0][0] == 0
        submit(page, "Next: review")

        page.get_by_label("Items that you expect to pass").fill("90")
        expect(page.locator(".terms")).to_contain_text("Kappa at least 0.35")
        check(page, "review with few fails")
        submit(page, "Register and start")
        expect(page.locator("article")).to_be_visible()
