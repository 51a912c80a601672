"""A reader follows the tutorial in Chromium, and then runs every example of the how-to pages in the same terminal.

The items are the manual's made-up ones, the model is its stand-in, and the labels are simulated.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from tests.journeys import steps
from tests.journeys.setting_up import submit
from tests.manual import DOCS, PAGES, blocks, examples
from tests.needs import ROOT
from tests.server import until

pytestmark = pytest.mark.slow

TUTORIAL = DOCS / "tutorial.md"
THE_LOOP = ["pilots", "workbench", "validating", "comparing", "watching"]
IN_ORDER = [*THE_LOOP, "gate", "scoring", "client", "labels", "records", "calls", "compare-command"]
RUN_ELSEWHERE = {
    "README": "tests/test_docs.py",
    "api": "tests/validation/api/test_script.py",
    "own-judge": "tests/judging/code/test_libraries.py",
}
NOT_RUN = {"benchmarks", "deployment"}  # They need other tools, or Docker.
POLITE = re.compile("Happy to help|Thanks for asking|Of course|Sorry for the wait")


class Terminal:
    """It keeps its folder and its variables from one example to the next."""

    def __init__(self, environment, home):
        self.variables = environment | {"HOME": str(home), "GITHUB_STEP_SUMMARY": str(home / "summary.md")}
        self.folder, self.state, self.processes = ROOT, home / "variables", ExitStack()

    def start(self, text):
        script = text.replace("source .venv/", f"source {sys.prefix}/")
        process = subprocess.Popen(
            ["bash", "-ec", script],
            cwd=self.folder,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.processes.enter_context(process)
        self.processes.callback(end, process)
        return process

    def run(self, text, meanwhile=lambda: None):
        """It must succeed, unless it ends in a comment such as "# exits with 1"."""
        process = self.start(f"trap 'env -0 > {self.state}' EXIT\n{text}")
        with ThreadPoolExecutor(1) as reader:
            output = reader.submit(process.stdout.read)
            try:
                until(lambda: meanwhile() or process.poll() is not None, 240)
            finally:
                end(process)
        expected = re.search(r"# exits with (\d)$", text.strip())
        assert process.returncode == (int(expected[1]) if expected else 0), f"{text}\n{output.result()}"
        self.variables = dict(each.split("=", 1) for each in self.state.read_text().split("\0") if each)
        self.folder = Path(self.variables["PWD"])
        return output.result()

    def run_page(self, page, meanwhile):
        """Its Python blocks continue each other, so they are one script."""
        printed = ""
        if script := "\n".join(blocks(page, "python")):
            (self.folder / "page.py").write_text(script)
            has_tests = "def test_" in script
            printed += self.run("python -m pytest -q page.py" if has_tests else "python page.py", meanwhile)
        return printed + "".join(self.run(block, meanwhile) for block in blocks(page, "sh"))


def end(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def terminal(environment, tmp_path):
    opened = Terminal(environment, tmp_path)
    with opened.processes:
        yield opened


def annotator(page, server):
    """Gives a function that labels all that is on the signed-in person's desks, as the desk's own script does."""
    session = requests.Session()
    session.cookies.update({each["name"]: each["value"] for each in page.context.cookies()})
    headers = {"Accept": "application/json", "X-CSRFToken": session.cookies["csrftoken"]}

    def label_what_there_is():
        for desk in set(re.findall(r"/label/[-\w]+/", session.get(server.url).text)):
            hand = session.post(server.url + desk, headers=headers).json()["hand"]
            while hand:
                answer = {"token": hand[0]["token"], "answer": 0 if POLITE.search(hand[0]["html"]) else 1}
                hand = session.post(server.url + desk, answer, headers=headers).json()["hand"]

    return label_what_there_is


def describe_the_judge(page, folder, stand_in):
    page.get_by_label("Username").fill("lead")
    page.get_by_label("Your first project").fill("Shop")
    steps.choose_password(page)
    with page.expect_navigation(url="**/setup/judge/"):
        page.get_by_label("Upload the items to judge").set_input_files(folder / "replies.csv")
    boxes = dict(re.findall(r"\| (\w+) \| `(.*)` \|", TUTORIAL.read_text()))
    page.get_by_label("Provider", exact=True).select_option(label=boxes.pop("Provider"))
    for name, value in boxes.items():
        page.get_by_role("textbox", name=re.compile(f"^{name}")).fill(value.replace("http://127.0.0.1:8089", stand_in))
    steps.click(page, "Try it")
    expect(page.locator("#trial")).to_contain_text("It answered")
    submit(page, "Next: review")
    submit(page, "Register and start")


def label_until_it_stops(page):
    expect(page.locator("article")).to_be_visible()

    def has_stopped():
        steps.label_all(page, lambda item: "1" if POLITE.search(item["Response"]) else "2")
        return page.get_by_role("link", name="See the result").is_visible()

    until(has_stopped, 240)


def new_token(page):
    steps.click(page, "lead")
    page.locator("form", has_text="Create token").get_by_role("textbox").fill("The manual")
    steps.click(page, "Create token")
    return page.get_by_label("Copy this token").input_value()


def test_the_tutorial_and_the_how_to_pages_work_as_written(server, browser, terminal, tmp_path):
    make_serve, start_example, gate, gate_after_an_edit, export = blocks(TUTORIAL, "sh")
    assert make_serve == "make serve\n"
    server.start()
    announced = terminal.start(f"{start_example.strip()} --port 0").stdout.readline()
    folder = tmp_path / "blindcheck-example"

    page = browser.open(server.link("one-time link"))
    describe_the_judge(page, folder, re.search(r"http://[\d.:]+", announced)[0])
    label_until_it_stops(page)
    steps.click(page, "See the result")
    expect(page.get_by_text("Yes. It meets its criteria.")).to_be_visible()
    shutil.copy(steps.download(page, "Signed JSON"), folder / "record.json")
    assert terminal.run(gate).startswith("Passed")
    assert "rubric" in terminal.run(gate_after_an_edit)

    terminal.run(export.replace("http://127.0.0.1:8000", server.url).replace("YOUR-TOKEN", new_token(page)))
    label = annotator(page, server)
    printed = {name: terminal.run_page(DOCS / f"{name}.md", label) for name in IN_ORDER}
    assert "Broken: 0" in printed["workbench"]
    assert "is better than" in printed["comparing"]
    assert blocks(DOCS / "compare-command.md", "")[0] in printed["compare-command"]
    assert '"level": "error"' not in server.output


def test_no_page_with_examples_is_forgotten():
    having = {page.stem for page in PAGES if examples(page, "sh", "python")}
    assert having == {"tutorial", *IN_ORDER, *RUN_ELSEWHERE, *NOT_RUN}
