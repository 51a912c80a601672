"""What a lead and an annotator do in the browser."""

import html
import json
import re

from playwright.sync_api import expect

from tests.cast import PASSWORD

expect.set_options(timeout=60_000)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).first.click()


def choose_password(page):
    for box in page.locator("[type=password]").all():
        box.fill(PASSWORD)
    click(page, "Save and sign in")


def first_project(browser, server):
    page = browser.open(server.link("one-time link"))
    page.get_by_label("Username").fill("lead")
    page.get_by_label("Your first project").fill("Project")
    choose_password(page)
    page.wait_for_url("**/projects/1/**")
    return page


def add_endpoint(page, url):
    """In the judge step. It is saved with the judge."""
    page.get_by_label("Provider", exact=True).select_option("compatible")
    page.get_by_label("Address").fill(url)
    page.get_by_label("API key").fill("sk-SECRET-KEY")


def invite(browser, page, name):
    """From the people step. Returns the invited person's own page."""
    page.get_by_label("Username or email address to invite").fill(name)
    click(page, "Invite")
    theirs = browser.open(page.get_by_label(f"Send this link to {name}").input_value())
    choose_password(theirs)
    return theirs


def open_desk(page):
    page.reload()
    click(page, "Label")
    expect(page.locator("article")).to_be_visible()


def shown(page):
    """The exact text of each pane of the item on the screen, or None if there is no item."""
    script = """async () => {
        const saving = document.querySelector("#saving");
        while (saving.textContent === "Saving…") await new Promise((done) => setTimeout(done, 5));
        skew += 400; // It has been read.
        const token = document.querySelector("[name=token]").value;
        return token && (await (await fetch(`item/?raw=${token}`)).json()).html;
    }"""
    panes = re.findall(r'<h2>(.*?)</h2>(?:<pre dir="auto">\n(.*?)</pre>)?', page.evaluate(script), re.DOTALL)
    return {title: html.unescape(text) for title, text in panes} or None


def label_all(page, key_for, most=10**6):
    count = 0
    while count < most and (item := shown(page)):
        for key in key_for(item):
            page.keyboard.press(key)
        count += 1
    return count


def download(page, button):
    page.locator("summary", has_text="Download").click()
    with page.expect_download() as waiting:
        click(page, button)
    return waiting.value.path()


def export(page, what):
    """From a validation's page. It opens the round."""
    with page.expect_download() as waiting:
        page.get_by_label(f"{what} as JSON Lines").dispatch_event("click")
    return waiting.value.path()


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
