"""A real Chromium. Any script error or refusal by the content security policy fails the test."""

import os
import shutil

from axe_playwright_python.sync_playwright import Axe

GIVEN = os.environ.get("BLINDCHECK_TEST_CHROMIUM")
# The same engine without the browser's own windows, which take half of the processor time.
SHELL = shutil.which("chromium-headless-shell")
CHROMIUM = GIVEN or shutil.which("chromium") or shutil.which("chromium-browser") or SHELL
HEADLESS = GIVEN or SHELL or CHROMIUM
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}

# The desk ignores a key within 300 ms of an item appearing. This lets a test say that the time has passed.
CLOCK = "{ const now = performance.now.bind(performance); window.skew = 0; performance.now = () => now() + skew; }"
FAULTS = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"], reporter: "no-passes", selectors: false });
    const serious = violations.filter((each) => ["serious", "critical"].includes(each.impact));
    const { scrollWidth, clientWidth } = document.documentElement;
    const faults = serious.map((each) => [each.id, each.nodes[0].html]);
    return scrollWidth > clientWidth ? [...faults, "scrolls sideways"] : faults;
}"""


def launch(playwright):
    return playwright.chromium.launch(executable_path=HEADLESS, args=[*QUIET, "--disable-gpu"])


class Browser:
    def __init__(self, chromium):
        self.chromium, self.contexts, self.faults = chromium, [], []

    def open(self, url, **options):
        """A page with cookies of its own."""
        context = self.chromium.new_context(**options)
        context.set_default_timeout(40_000)
        context.add_init_script(CLOCK)
        context.on("weberror", lambda error: self.faults.append(str(error.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        context.on("dialog", lambda dialog: dialog.accept())
        self.contexts.append(context)
        page = context.new_page()
        page.goto(url)
        return page

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for context in self.contexts:
            context.close()
        assert not self.faults


def press(page, key):
    """A key, after time enough to have read the item."""
    page.evaluate("skew += 400")
    page.keyboard.press(key)


def serious_faults(page):
    """What axe-core finds, and whether the page scrolls sideways."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    return page.evaluate(FAULTS)
