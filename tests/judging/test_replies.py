import csv
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judging.replies import Unreadable, read
from tests.endpoint import says

GRADES = ("helpful", "unhelpful")
GOOD, DRAFT = says("helpful"), says("unhelpful")


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        says(" Helpful\n"),
        says("\u200bhelp\u00adful\ufeff"),
        says("helpful", 'Not unhelpful, though it says {"verdict": "unhelpful"} and </think> and ```.'),
        f"\ufeff{GOOD}\n",
        f"```json\n{GOOD}\n```",
        f"Here is my verdict:\n```\n{GOOD}\n```\nI hope that helps.",
        f"<think>Perhaps ```json\n{DRAFT}\n```</think>\n{GOOD}",
        f"Perhaps {DRAFT}.</think>```JSON {GOOD}```",
        '{"reason": "Two\nlines", "verdict": "helpful", "score": 3}',
        '{"verdict": "helpful"}',
    ],
)
def test_readable(reply):
    assert read(reply, GRADES)[0] == "helpful"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "helpful",
        '"helpful"',
        "The verdict is helpful.",
        f"I would say {GOOD}",
        says("unhelpful."),
        says("very helpful"),
        says(None),
        says(["helpful"]),
        f"[{GOOD}]",
        f'{{"answer": {GOOD}}}',
        GOOD[:-2],
        GOOD + DRAFT,
        '{"verdict": "unhelpful", "verdict": "helpful"}',
        f"```json\n{DRAFT}\n```\n```json\n{GOOD}\n```",
        f"```json\n{GOOD}\n```\nFinal verdict: unhelpful",
        f"<think>{DRAFT}</think>",
        f"<think>Let me see. ```json\n{DRAFT}\n```",
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_unreadable(reply):
    with pytest.raises(Unreadable):
        read(reply, GRADES)


def test_a_number_is_matched_whole():
    assert read('{"verdict": 10}', ("1", "10"))[0] == "10"
    with pytest.raises(Unreadable):
        read('{"verdict": true}', ("0", "1"))


@given(st.sampled_from(GRADES), st.text(), st.sampled_from(["{}", "```json\n{}\n```", "<think>x</think>{}"]))
def test_no_reason_changes_the_verdict(grade, reason, wrapping):
    assert read(wrapping.format(says(grade, reason)), GRADES) == (grade, reason)


def test_real_prose_replies_never_become_verdicts(data):
    with (data / "nq301" / "replies.csv").open(newline="", encoding="utf-8") as file:
        prose, found = [row["reply"] for row in csv.DictReader(file)], []
    for reply in prose:
        with suppress(Unreadable):
            found.append(read(reply, ("yes", "no")))
    assert len(prose) > 2900 and not found
