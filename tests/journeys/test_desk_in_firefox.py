"""The desk's ordinary work once more, in the other browser engine."""

import pytest

from tests.firefox import ENTER, ESCAPE, FIREFOX, GECKODRIVER, LEFT, firefox_running
from tests.journeys.test_desk import HOSTILE
from tests.journeys.test_desk_questions import QUESTIONS
from tests.needs import need
from tests.server import until

CHOSEN = ".choices [aria-pressed=true]"


@pytest.fixture(scope="module")
def running():
    need(FIREFOX and GECKODRIVER, "Firefox and geckodriver are not both installed")
    with firefox_running() as firefox:
        yield firefox


@pytest.fixture
def firefox(running):
    yield running
    assert running.take_faults() == []


def test_an_annotator_labels_a_whole_queue(desks, firefox):
    queue = desks.queue(size=5)
    firefox.open(queue.link)
    firefox.keys("1", "n")
    firefox.type("1 s x ملاحظة")  # In a note, keys are text.
    firefox.keys(ENTER, "2", LEFT)
    assert "fail" in firefox.text(CHOSEN)
    firefox.keys("1", "s", "x")
    firefox.type("Cut off")
    firefox.keys(ENTER)
    firefox.reload()
    firefox.click(".choices button:last-of-type")
    firefox.keys("1")
    labelled = {0: ("pass", ""), 1: ("pass", "1 s x ملاحظة"), 2: ("pass", ""), 3: ("", "Cut off"), 4: ("fail", "")}
    assert (queue.stored(), firefox.text("#answered")) == (labelled, "5")


def test_several_questions_are_answered_and_ticked_by_keys(desks, firefox):
    queue = desks.queue(questions=QUESTIONS)
    firefox.open(queue.link)
    firefox.keys("0", "1", "2", "1", ENTER, "4", "1", ENTER, "5")
    assert queue.stored() == {0: ("n/a,no,4,yes", ""), 1: ("pass,no,5,no", "")}


def test_an_answer_that_was_not_saved_survives_with_its_note(desks, firefox):
    queue = desks.queue()
    firefox.open(queue.link)
    firefox.click("[name=note]")
    firefox.type("kept")
    firefox.ask("cookie/sessionid", "DELETE")
    firefox.keys(ESCAPE, "2")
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
    firefox.run("document.body.setAttribute('onclick', 'planted'); document.body.click()")
    assert "script-src" in until(firefox.take_faults)[0]
