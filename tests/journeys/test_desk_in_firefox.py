"""The desk's ordinary work once more, in the other browser engine."""

import pytest
from selenium.webdriver import Keys

from tests.firefox import FIREFOX, GECKODRIVER, Firefox
from tests.journeys.test_desk import HOSTILE
from tests.journeys.test_desk_questions import QUESTIONS
from tests.needs import need
from tests.server import until

CHOSEN = ".choices [aria-pressed=true]"


@pytest.fixture(scope="module")
def running():
    need(FIREFOX and GECKODRIVER, "Firefox and geckodriver are not both installed")
    firefox = Firefox()
    yield firefox
    firefox.quit()


@pytest.fixture
def firefox(running):
    running.faults.clear()
    yield running
    assert running.faults == []


def test_an_annotator_labels_a_whole_queue(desks, firefox):
    queue = desks.queue(size=5)
    firefox.open(queue.link)
    firefox.keys("1", "n")
    firefox.type("1 s x ملاحظة")  # In a note, keys are text.
    firefox.keys(Keys.ENTER, "2", Keys.ARROW_LEFT)
    assert "fail" in firefox.text(CHOSEN)
    firefox.keys("1", "s", "x")
    firefox.type("Cut off")
    firefox.keys(Keys.ENTER)
    firefox.reload()
    firefox.click(".choices button:last-of-type")
    firefox.keys("1")
    labelled = {0: ("pass", ""), 1: ("pass", "1 s x ملاحظة"), 2: ("pass", ""), 3: ("", "Cut off"), 4: ("fail", "")}
    assert (queue.stored(), firefox.text("#answered")) == (labelled, "5")


def test_several_questions_are_answered_and_ticked_by_keys(desks, firefox):
    queue = desks.queue(questions=QUESTIONS)
    firefox.open(queue.link)
    firefox.keys("0", "1", "2", "1", Keys.ENTER, "4", "1", Keys.ENTER, "5")
    assert queue.stored() == {0: ("n/a,no,4,yes", ""), 1: ("pass,no,5,no", "")}


def test_an_answer_that_was_not_saved_survives_with_its_note(desks, firefox):
    queue = desks.queue()
    firefox.open(queue.link)
    firefox.find("[name=note]").send_keys("kept")
    firefox.driver.delete_cookie("sessionid")
    firefox.keys(Keys.ESCAPE, "2")
    assert "Not saved. Your sign-in has expired" in firefox.text("[role=alert]:not([hidden])")
    firefox.open(queue.link)
    assert "fail" in firefox.text(CHOSEN)
    firefox.keys("2")
    assert queue.stored() == {0: ("fail", "kept")}


def test_text_stays_text(desks, firefox):
    firefox.open(desks.queue(fields={"x": HOSTILE}).link)
    assert "<img src=x onerror=alert(1)>" in firefox.text("article")
    assert firefox.text("article strong") == "bold"
    firefox.keys("r")
    until(lambda: "**bold**" in firefox.text("article"))


def test_a_refusal_by_the_content_security_policy_would_be_noticed(desks, firefox):
    firefox.open(desks.queue().link)
    firefox.driver.execute_script("document.body.setAttribute('onclick', 'planted')")
    until(lambda: firefox.faults)
    assert "script-src" in firefox.faults.pop()
