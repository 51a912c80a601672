"""What a lead does to a round once it runs, in Chromium, with a real worker. Rounds are set up through the API.

BLINDCHECK_TEST_SCREENSHOTS names a folder for a picture of each page, wide and narrow.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from blindcheck.judges import parse_config, to_toml
from tests.browser import Browser, serious_faults
from tests.endpoint import serve
from tests.journeys.installed import fresh_environment, install
from tests.journeys.steps import click
from tests.scene import JUDGE, items, mostly_right
from tests.server import Server, until

SCREENSHOTS = os.environ.get("BLINDCHECK_TEST_SCREENSHOTS")
TOKEN = "from accounts import links; print(links.create_token(actor=User.objects.get(username='lead'), name='test'))"


class Site:
    def __init__(self, url, installed, token, endpoint):
        self.url, self.installed, self.endpoint = url, installed, endpoint
        self.project = re.match(r"/projects/\d+/", installed.page)[0]
        self.api, self.annotator = requests.Session(), requests.Session()
        self.api.headers["Authorization"] = f"Bearer {token}"
        self.annotator.get(url + installed.annotators[0])

    def ask(self, method, path, **request):
        response = self.api.request(method, f"{self.url}/api{self.project}{path}", **request)
        assert response.ok, response.text
        found = response.json()
        return found.get("items", found) if method == "get" else found

    def upload(self, name, rows):
        return self.ask("post", "datasets", files={"file": (name, as_lines(rows))})["id"]

    def register(self, dataset_id, judge_id):
        """Returns its page and its desk."""
        (person,) = (each["id"] for each in self.ask("get", "members") if each["username"] == "annotator1")
        design = {"annotator_ids": [person], "criteria": {"min_kappa": 0.6}, "seed": 1, "stop": "at each record"}
        before = self.desks()
        made = self.ask("post", "validations", json={"dataset_id": dataset_id, "judge_ids": [judge_id]} | design)
        (desk,) = until(lambda: self.desks() - before)
        return f"{self.url}{self.project}validations/{made['id']}/", desk

    def desks(self):
        return {self.installed.desk, *re.findall(r"/label/[\w-]+/", self.annotator.get(self.url).text)}

    def label(self, desk, most=10**6):
        def post(**fields):
            headers = {"Accept": "application/json", "X-CSRFToken": self.annotator.cookies["csrftoken"]}
            return self.annotator.post(self.url + desk, fields, headers=headers).json()["hand"]

        hand = until(post)
        while hand and most:
            card, most = hand[0], most - 1
            hand = post(token=card["token"], answer=int(card["html"].index("wrong") < card["html"].index("right")))


def as_lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def verdicts_on(rows):
    lines = [f"{row['id']},{order},{row['truth']}" for row in rows for order in (1, 2)]
    return "\n".join(["item_id,order,verdict", *lines]).encode()


def choose(field, name, content):
    field.set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def look(page, name):
    for size, width in (("narrow", 390), ("wide", 1200)):
        page.set_viewport_size({"width": width, "height": 800})
        assert serious_faults(page) == []
        if SCREENSHOTS:
            page.screenshot(path=Path(SCREENSHOTS) / f"{name}-{size}.png", full_page=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    with fresh_environment(folder) as environment, serve(mostly_right) as endpoint, Server(environment, folder) as web:
        installed = install(environment, endpoint.url, items(), people=2, labels_per_item=2, name="Tickets")
        shell = [sys.executable, "-m", "blindcheck", "shell", "-c", TOKEN]
        token = subprocess.check_output(shell, env=environment, text=True).split()[-1]
        yield Site(web.start().url, installed, token, endpoint)


@pytest.fixture(scope="module")
def page(site, chromium):
    with Browser(chromium) as browser:
        yield browser.open(site.url + site.installed.lead)


@pytest.fixture(scope="module")
def report(site, page):
    """The address of a record that is met."""
    judge_id = site.ask("get", "judges")[-1]["id"]
    live, desk = site.register(site.upload("recorded.jsonl", items(start=1000)), judge_id)
    page.goto(live)
    site.label(desk)
    click(page, "Read the report")
    page.wait_for_url("**/records/*/")
    return page.url


def test_the_live_page_follows_the_labels_and_says_whom_it_waits_for(site, page):
    page.goto(site.url + site.installed.page)
    site.label(site.installed.desk, most=7)
    expect(page.locator(".numbers div", has_text="Given")).to_contain_text("7")
    expect(page.get_by_text("annotator2, who has never signed in")).to_be_visible()
    look(page, "waiting")
    click(page, "Pause")
    expect(page.get_by_text("Resume to go on")).to_be_visible()
    look(page, "paused")
    click(page, "Resume")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()


def test_a_large_file_is_added_and_can_be_deleted_only_while_no_label_would_be_lost(site, page):
    live, desk = site.register(site.upload("first.jsonl", items(start=2000)), site.ask("get", "judges")[-1]["id"])
    site.label(desk, most=3)
    page.goto(live)
    page.locator("summary", has_text="Add items").click()
    large = as_lines(row | {"padding": "x" * 11_000} for row in items(start=3000))
    choose(page.get_by_label("More items of the same kind"), "large.jsonl", large)
    page.locator("#add-items button").click()
    expect(page.get_by_text("Its 200 items come after")).to_be_visible()
    look(page, "adding")
    click(page, "Add these items")
    expect(page.get_by_text("large is added")).to_be_visible()

    click(page, "Datasets")
    look(page, "datasets")
    page.locator(".line", has_text="large.jsonl").get_by_role("link", name="Delete").click()
    expect(page.get_by_role("alert")).to_contain_text("3 labels on other data")
    look(page, "deleting-refused")
    click(page, "Keep it")
    page.locator(".line", has_text="first.jsonl").get_by_role("link", name="Delete").click()
    expect(page.get_by_text("the validation “first” with 3 labels")).to_be_visible()
    look(page, "deleting")
    click(page, "Delete all of this")
    expect(page.get_by_text("first is deleted")).to_be_visible()
    expect(page.locator(".line", has_text="large.jsonl")).to_contain_text("Not used yet")


def test_uploaded_verdicts_that_run_out_take_another_file_and_its_verdicts(site, page):
    rows, more = items(100, prevalence=0.7, start=4000), items(start=5000)
    dataset_id = site.upload("few.jsonl", rows)
    judge = to_toml(parse_config(JUDGE | {"model": "elsewhere"}))
    files = {"judge": ("judge.toml", judge), "verdicts": ("verdicts.csv", verdicts_on(rows))}
    live, desk = site.register(dataset_id, site.ask("post", f"datasets/{dataset_id}/verdicts", files=files)["id"])
    page.goto(live)
    site.label(desk)
    expect(page.get_by_text("The items have run out")).to_be_visible()
    look(page, "run-out")
    choose(page.get_by_label("More items of the same kind"), "more.jsonl", as_lines(more))
    page.locator("#add-items button").click()
    choose(page.get_by_label("The verdicts of elsewhere on more.jsonl"), "verdicts.csv", verdicts_on(more))
    look(page, "more-verdicts")
    click(page, "Upload the verdicts")
    click(page, "Add these items")
    site.label(desk)
    expect(page.get_by_role("link", name="Read the report")).to_be_visible()
    look(page, "recorded")


def test_a_round_is_opened_only_after_a_page_that_says_what_it_costs(page, report):
    page.goto(report)
    click(page, "Disagreements")
    click(page, "Keep it closed")
    click(page, "Disagreements")
    expect(page.get_by_text("needs new labels on other items")).to_be_visible()
    look(page, "opening")
    click(page, "Open it and show the items")
    expect(page.get_by_text(re.compile(r"Question 1\d+\?")).first).to_be_visible()


def test_a_scoring_can_be_cancelled_while_its_endpoint_hangs(site, page, report):
    site.endpoint.delay = 30
    scoring = {"record_id": int(report.split("/")[-2]), "dataset_id": site.upload("new.jsonl", items(start=6000))}
    page.goto(f"{site.url}{site.project}scoring/{site.ask('post', 'scorings', json=scoring)['id']}/")
    until(lambda: site.endpoint.in_flight)
    look(page, "scoring")
    site.endpoint.delay = 0
    click(page, "Cancel")
    expect(page.get_by_text("This scoring was cancelled")).to_be_visible()
    look(page, "scoring-cancelled")
