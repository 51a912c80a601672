"""A record of several questions on the page, in a notebook, in the terminal and at the gate."""

import re
from dataclasses import replace

import pytest

from blindcheck.errors import BadInput
from blindcheck.records import words
from blindcheck.records.build import build, build_several
from blindcheck.records.evidence import Criteria, History
from blindcheck.records.gate import gate, markdown
from blindcheck.records.status import Status
from blindcheck.report import page, terminal
from tests.library.records import simulated
from tests.library.records.test_first_screen import first_screens, text_of
from tests.library.records.test_several import BAD, GOOD, NEVER_APPLIES, THIN, counted

HOLDS = Status(changed=[])
CLOSE = counted({("pass", "pass"): 52, ("pass", "fail"): 8, ("fail", "fail"): 60})
ONE_SIDED = counted({("pass", "pass"): 120})
UNSET = replace(GOOD, criteria=Criteria())
KINDS = {"good": GOOD, "bad": BAD, "close": CLOSE, "thin": THIN, "never": NEVER_APPLIES, "one": ONE_SIDED}


@pytest.fixture(scope="module")
def mixed():
    return build_several(KINDS | {"unset": UNSET})


def test_every_first_screen_answers_for_the_whole_and_has_each_question(mixed):
    for screen in first_screens(mixed):
        assert "No. It falls short on “bad”." in screen
        assert re.search(r"good.* met .*bad.* not met .*close.* undecided .*thin.* provisional ", screen)
        assert "Needs 40 more “fail”." in screen


def test_a_row_says_what_the_judge_catches_and_then_what_it_passes(mixed):
    row = page.context(mixed, HOLDS, {})["report"]["questions"][2]["row"]
    assert [(each.column, each.text) for each in row.measures[:2]] == [
        ("Fails caught", "100.0%"),
        ("Passes passed", "86.7%"),
    ]
    assert all(" to " in each.interval for each in row.measures)


@pytest.mark.parametrize(
    ("other", "headline"),
    [
        (GOOD, "Yes. It meets its criteria on all 2 questions."),
        (THIN, "Not on every question yet."),
        (CLOSE, "Not on every question yet."),
        (UNSET, "Not on every question yet."),
        (replace(GOOD, judges=[replace(GOOD.judges[0], tuned=True)]), "Promising, but not confirmed."),
    ],
)
def test_the_whole_is_trusted_only_if_every_question_is(other, headline):
    assert headline in terminal.summary(build_several({"a": GOOD, "b": other}))


def test_without_criteria_the_usual_bar_is_a_guide():
    record = build_several({"a": UNSET, "b": replace(BAD, criteria=Criteria()), "c": THIN})
    assert "Probably not. It falls short of the usual bar on “b”." in text_of(page.standalone(record))
    assert gate(record, HOLDS).result == "no_criteria"


def test_a_record_that_no_longer_holds_promises_nothing():
    shown = text_of(page.standalone(build_several({"a": GOOD, "b": GOOD}), Status(moved="It moved.")))
    assert shown.count("Unknown. This record no longer holds.") == 5


def test_the_page_needs_no_rows_and_its_cells_name_their_question(mixed):
    parts = {name: {**part, "rows": None} for name, part in mixed["questions"].items()}
    question = page.context(mixed | {"questions": parts}, HOLDS, {}, "/cell")["report"]["questions"][1]
    assert question["matrix"].rows[1][1][0].url == "/cell?gold=fail&judge=pass&question=bad"


def test_each_question_has_its_own_plot_and_ids():
    evidence = simulated.evidence(200, (0.85,), draws=3)
    markup = page.standalone(build_several({"a": evidence, "<b>": evidence}))
    ids = re.findall(r' id="([^"]+)"', re.sub(r"<svg.*?</svg>", "", markup, flags=re.DOTALL))
    assert markup.count("<svg") == 2 and len(ids) == len(set(ids))
    assert "<bdi><b></bdi>" not in markup


def test_a_failing_segment_is_named_with_its_question():
    cells = counted({("pass", "fail"): 25, ("pass", "pass"): 400, ("fail", "fail"): 100})
    items = [item._replace(groups=("refunds" if n < 40 else "other",)) for n, item in enumerate(cells.items)]
    record = build_several({"a": GOOD, "b": replace(cells, items=items, group_by=["topic"])})
    for screen in [*first_screens(record), " ".join(gate(record, HOLDS).lines)]:
        assert "On “b”: Where topic is “refunds”" in screen
    assert "refunds" not in " ".join(gate(record, HOLDS, ["a"]).lines)


@pytest.mark.parametrize(
    ("names", "result"),
    [
        (None, "not_met"),
        ([], "not_met"),
        (["good"], "passed"),
        (["good", "good"], "passed"),
        (["good", "bad"], "not_met"),
        (["good", "close"], "inconclusive"),
        (["thin"], "inconclusive"),
        (["good", "never"], "inconclusive"),
        (["good", "unset"], "no_criteria"),
    ],
)
def test_the_gate_decides_on_the_named_questions(mixed, names, result):
    assert gate(mixed, HOLDS, names).result == result


def test_the_gate_says_that_it_was_narrowed(mixed):
    decision = gate(mixed, HOLDS, ["good"])
    assert "on “good”, of its 7 questions" in decision.reason
    assert {check["question"] for check in decision.checks} == {"good"}
    assert "| good: Passes passed |" in markdown(decision)


def test_an_unknown_question_is_refused_by_name(mixed):
    for record in (mixed, build(GOOD)):
        with pytest.raises(BadInput, match="no question “tone”"):
            gate(record, HOLDS, ["tone"])


def test_programs_read_inconclusive_where_people_read_undecided():
    decision = gate(build(CLOSE), HOLDS)
    assert [check["result"] for check in decision.to_dict()["checks"]] == ["inconclusive", "met"]
    assert "| undecided |" in markdown(decision) and decision.lines[1].endswith("undecided")


def test_a_record_that_stopped_by_its_checks_is_not_told_to_extend():
    record = build(replace(CLOSE, history=History(check=3)))
    shown = text_of(page.standalone(record)) + gate(record, HOLDS).reason
    assert "intervals, at check 3." in shown and "An even chance of settling it would take" in shown
    assert "stopped" not in shown  # A record cannot know: labelling may go on after it.
    assert not re.search("exten[ds]|more labelled items|Too early", shown)


def test_a_later_attempt_and_an_author_who_labelled_are_marked():
    later = replace(GOOD, history=History(attempt=2, author_labelled=True))
    assert [mark.name for mark in words.marks(build(later))][:2] == ["Attempt 2", "Author labelled"]
    marks = dict(words.marks(build_several({"a": GOOD, "b": later})))
    assert marks["Attempt 2"].startswith("On “b”") and not marks["Not registered"].startswith("On ")


def test_the_use_of_not_applicable_is_told_and_the_matrix_loses_no_item():
    cells = {("pass", "pass"): 60, ("fail", "fail"): 60, ("fail", "n/a"): 3, ("n/a", "n/a"): 4, ("n/a", "pass"): 1}
    record = build(counted(cells))
    for screen in first_screens(record):
        assert "does not apply to 5 items" in screen and "“not applicable” of 3 items" in screen
    matrix = page.context(record, HOLDS, {})["report"]["matrix"]
    assert (matrix.columns[-1], matrix.rows[1][1][-1].count) == ("n/a", "3")


def test_a_question_with_too_few_labels_is_not_counted_against_the_judge():
    shown = text_of(page.standalone(build_several({"a": BAD, "b": THIN})))
    assert "No. It falls short on “a”. There are too few labels for a result on “b”." in shown


def test_the_authors_mark_does_not_say_that_the_labels_came_before_the_judge():
    record = build(replace(GOOD, history=History(attempt=1, author_labelled=True)))
    assert words.marks(record)[0].text == "Whoever saved this judge also labelled some of these items."
