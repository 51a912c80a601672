"""Labelling goes on by itself until the answer is clear, and a closed round serves later versions."""

import pytest

from blindcheck.errors import Refused
from labelling.models import Exposure, Label
from tests.scene import BOTH_DATABASES, body
from tests.validation import several
from validation.models import Check, Record
from validation.rounds import actions, disclosure, record_status

pytestmark = BOTH_DATABASES
ONE = several.JUDGE | {"questions": several.JUDGE["questions"][:2]}
FAILS = dict(list(several.FAILS.items())[:2])
RATES = {"min_sensitivity": 0.805, "min_specificity": 0.805}  # The close judge clears these at its eighth check.
WRONG = {"poor": {"faithful": 0.4}, "good": {}, "close": {"faithful": 0.12}, "on_the_line": {"faithful": 0.2}}


def start(scene, model, count=700, budget=600, **design):
    scene.server.respond = several.judge_who_errs(FAILS, **WRONG)
    judges, rows = [scene.judge(model=model, **ONE)], several.items(count, fails=FAILS)
    return scene.start(rows, judges=judges, criteria=RATES, stop="when clear", budget=budget, **design)


def finish(scene, round, people=None):
    """At a person's pace, so that the worker keeps up."""
    while sum(scene.label(scene.work(round), user, 10, several.truth) for user in people or [scene.cast.annotator]):
        pass
    return scene.work(round)


def gate(scene, judge):
    return record_status.decide([scene.cast.project.pk], judge.config).result


def next_version(scene, round, model):
    judge = scene.judge(after=round.entrants.first().judge, model=model, **ONE)
    actions.measure(actor=scene.lead, round=round, judge=judge)
    return judge


def test_a_clear_first_check_ends_it_at_the_floor(scene):
    round = finish(scene, start(scene, "good"))
    parts = body(Record.objects.get())["questions"].values()
    assert (round.state, gate(scene, round.entrants.get().judge)) == ("recorded", "passed")
    assert [(min(each["n_pos"], each["n_neg"]), each["conf"]) for each in parts] == [(50, 0.95)] * 2


def test_an_undecided_first_record_is_followed_by_labels_until_the_answer_is_clear(scene):
    round = finish(scene, start(scene, "close"))
    first, last = Record.objects.order_by("pk")
    assert (round.state, first.headline["result"], last.headline["result"]) == ("recorded", "inconclusive", "met")
    faithful, polite = body(last)["questions"].values()
    assert (faithful["history"]["check"] > 1, faithful["conf"] > 0.95, polite["history"]["check"]) == (True, True, 1)
    assert Label.objects.count() <= last.covered + 10


def test_it_never_passes_the_budget(scene):
    round = finish(scene, start(scene, "on_the_line", budget=190))
    last = Record.objects.latest("pk")
    assert (round.state, last.headline["result"], last.covered) == ("recorded", "inconclusive", 190)
    assert (Label.objects.count(), actions.can_extend(round)) == (190, False)
    with pytest.raises(Refused, match="takes no more items"):
        actions.add_items(actor=scene.lead, round=round, dataset=scene.cast.dataset(several.items(20, 5000, FAILS)))


@pytest.mark.slow
def test_items_that_run_out_end_it_in_a_record_and_another_file_starts_it_again(scene):
    round = finish(scene, start(scene, "on_the_line", count=170, budget=260))
    assert (round.state, Record.objects.latest("pk").covered) == ("recorded", 170)
    actions.add_items(actor=scene.lead, round=round, dataset=scene.cast.dataset(several.items(200, 5000, FAILS)))
    assert (finish(scene, round).state, Record.objects.latest("pk").covered) == ("recorded", 260)


@pytest.mark.slow
def test_a_lead_can_stop_it_and_start_it_again(scene):
    round = start(scene, "on_the_line", budget=220)
    while not Record.objects.exists():
        scene.label(scene.work(round), count=10, choose=several.truth)
    actions.cancel(actor=scene.lead, round=round)
    assert (finish(scene, round).state, Record.objects.count()) == ("recorded", 1)
    actions.extend(actor=scene.lead, round=round)
    assert (finish(scene, round).state, Record.objects.latest("pk").covered) == ("recorded", 220)


def stopped_while_undecided(scene):
    round = start(scene, "on_the_line")
    while not Record.objects.exists():
        scene.label(scene.work(round), count=10, choose=several.truth)
    actions.cancel(actor=scene.lead, round=round)
    return scene.work(round)


def test_after_a_stop_a_clear_later_version_needs_no_new_label(scene):
    better = next_version(scene, round := stopped_while_undecided(scene), "good")
    assert (scene.work(round).state, gate(scene, better)) == ("recorded", "passed")


@pytest.mark.slow
def test_a_version_that_was_stopped_does_not_prolong_the_labelling_for_a_later_one(scene):
    better = next_version(scene, round := stopped_while_undecided(scene), "close")
    assert (finish(scene, round).state, gate(scene, better)) == ("recorded", "passed")
    assert round.entrants.first().records.count() == 1
    assert Label.objects.count() <= Record.objects.latest("pk").covered + 10


def test_a_check_on_a_label_that_was_then_changed_is_made_again(scene):
    round = start(scene, "on_the_line")
    while not Check.objects.filter(number=2).exists():
        scene.label(scene.work(round), count=10, choose=several.truth)
    check = Check.objects.filter(number=2).first()
    round.queue.entries.filter(rank=check.covered - 1).update(golds=[], state="dropped")
    scene.work()
    assert Check.objects.filter(question=check.question, number=2).count() == 2


def test_a_lone_lead_certifies_a_second_version_with_no_new_label(scene, alone):
    round = start(scene, "poor", people=alone)
    scene.label(round, scene.lead, count=140, choose=several.truth)
    round, labels = scene.work(round), Label.objects.count()
    first = Record.objects.get()
    signed = "".join(disclosure.record_file(scene.lead, first, "json"))
    assert (first.headline["result"], "hidden-id" in signed, Exposure.objects.count()) == ("not_met", False, 0)

    better = next_version(scene, round, "good")
    assert (finish(scene, round, alone).state, gate(scene, better), Label.objects.count()) == (
        "recorded",
        "passed",
        labels,
    )
    history = body(Record.objects.latest("pk"))["questions"]["faithful"]["history"]
    assert (history["attempt"], history["author_labelled"]) == (2, True)


def test_after_the_round_is_opened_the_same_version_is_refused(scene, alone):
    round = start(scene, "poor", people=alone)
    scene.label(round, scene.lead, count=140, choose=several.truth)
    actions.open_round(actor=scene.lead, round=scene.work(round))
    better = next_version(scene, round, "good")
    assert (finish(scene, round, alone).state, gate(scene, better)) == ("recorded", "tuned")


@pytest.mark.slow
def test_an_undecided_later_version_starts_the_labelling_again_and_the_first_gets_no_more_calls(scene):
    round = finish(scene, start(scene, "poor"))
    labels, first = Label.objects.count(), round.entrants.get()
    better = next_version(scene, round, "close")
    assert scene.work(round).state == "running"
    assert (finish(scene, round).state, gate(scene, better), Label.objects.count() > labels) == (
        "recorded",
        "passed",
        True,
    )
    assert (first.records.count(), round.entrants.first().sample_cursor) == (1, first.sample_cursor)


@pytest.mark.slow
def test_a_sixth_later_version_is_not_certified(scene):
    round = finish(scene, start(scene, "good"))
    judges = [scene.work(round) and next_version(scene, scene.work(round), f"version-{number}") for number in range(6)]
    scene.work()
    assert [gate(scene, judge) for judge in judges] == ["passed"] * 5 + ["tuned"]
