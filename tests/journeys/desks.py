"""Queues made to order on one real web server, and what the desk's tests look at."""

import json
import re

from playwright.sync_api import expect

from tests.browser import press

expect.set_options(timeout=60_000)
QUESTION = {"name": "Queue", "rubric": "Good?", "context": ["q"], "candidates": ["x"], "classes": ["pass", "fail"]}


class Desks:
    def __init__(self, backstage):
        self.backstage, self.url = backstage, None

    def ask(self, *order):
        print(json.dumps(order), file=self.backstage.stdin, flush=True)
        return json.loads(self.backstage.stdout.readline())

    def queue(self, size=8, fields=None, **settings):
        """Its items read "Item 0", "Item 1" and so on. `fields` replaces the text of some columns in each."""
        rows = [{"id": str(n), "q": f"Item {n}", "x": "An answer"} | (fields or {}) for n in range(size)]
        return RemoteQueue(self, *self.ask("make", rows, QUESTION | settings))


class RemoteQueue:
    def __init__(self, desks, pk, links):
        self.desks, self.pk = desks, pk
        self.links = [desks.url + link for link in links]  # Each signs one annotator in, and opens the desk.
        self.link = self.links[0]

    def change(self, **settings):
        self.desks.ask("change", self.pk, settings)

    def stored(self):
        """Each answered item's number, with its label and note. The label is empty for "cannot be labelled"."""
        return {int(number): (value, note) for number, value, note in self.desks.ask("stored", self.pk)}


def settle(page):
    """Waits until no request is on its way."""
    page.locator("#answer:not([aria-busy=true])").wait_for(state="attached")


def keys(page, *names):
    """Presses each key at leisure."""
    for name in names:
        press(page, name)
        settle(page)


def write(page, text):
    keys(page, "n")
    page.keyboard.insert_text(text)


def on_screen(page):
    """The number of the item on the screen, or None."""
    found = re.search(r"Item (\d+)", page.locator("article").text_content())
    return found and int(found[1])


def come_back(page):
    """The window gets the focus again, so the desk asks the server what is new."""
    page.evaluate("dispatchEvent(new Event('focus'))")
    settle(page)


def second_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    return other


def chosen(page):
    return page.locator(".choices [aria-pressed=true]")
