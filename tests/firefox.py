"""A real Firefox, driven by WebDriver's requests. Playwright needs a build of its own."""

import shutil
import subprocess
from contextlib import contextmanager, suppress

import requests

from tests.browser import CLOCK
from tests.server import free_port, until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
GECKODRIVER = shutil.which("geckodriver")
ENTER, ESCAPE, LEFT = "\ue007", "\ue00c", "\ue012"
NOTE_FAULTS = """
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
    addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
"""


@contextmanager
def firefox_running():
    def is_ready():
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/status", timeout=60).ok

    port = free_port()
    url, options = f"http://127.0.0.1:{port}", {"moz:firefoxOptions": {"binary": FIREFOX, "args": ["-headless"]}}
    with subprocess.Popen([GECKODRIVER, "--port", str(port)]) as driver:
        try:
            until(is_ready)
            session = _ask("POST", f"{url}/session", {"capabilities": {"alwaysMatch": options}})["sessionId"]
            try:
                yield Firefox(f"{url}/session/{session}")
            finally:
                _ask("DELETE", f"{url}/session/{session}")
        finally:
            driver.terminate()


def _ask(method, url, body=None):
    response = requests.request(method, url, json=body, timeout=180)
    assert response.ok, response.text
    return response.json()["value"]


class Firefox:
    """One tab, at the desk."""

    def __init__(self, session_url):
        self.session_url = session_url

    def ask(self, path, method="POST", **body):
        return _ask(method, f"{self.session_url}/{path}", body if method == "POST" else None)

    def run(self, script, *args):
        return self.ask("execute/sync", script=script, args=args)

    def take_faults(self):
        """Script errors and refusals by the content security policy, since the page loaded."""
        return self.run("return window.faults?.splice(0) ?? []")

    def open(self, url):
        assert self.take_faults() == []
        self.ask("url", url=url)
        self.run(CLOCK + NOTE_FAULTS)
        self.settle()

    def reload(self):
        self.open(self.ask("url", "GET"))

    def text(self, selector):
        return self.run("return document.querySelector(arguments[0]).innerText", selector)

    def keys(self, *keys):
        """Presses each key at leisure."""
        for key in keys:
            self.run("window.skew += 400")
            self.type(key)
            self.settle()

    def type(self, text):
        strokes = [{"type": way, "value": key} for key in text for way in ("keyDown", "keyUp")]
        self.ask("actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def click(self, selector):
        self.run("window.skew += 400")
        (element,) = self.ask("element", using="css selector", value=selector).values()
        self.ask(f"element/{element}/click")
        self.settle()

    def settle(self):
        """Waits until no request is on its way."""
        until(lambda: self.run("return Boolean(document.querySelector('#answer:not([aria-busy=true])'))"))
