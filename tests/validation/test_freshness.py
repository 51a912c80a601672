"""No way round lets a judge pass the gate on the items that shaped it, or shed a failed re-check."""

import json

import pytest

from accounts.errors import UserError
from tests.endpoint import error
from tests.scene import BOTH_DATABASES, items, judge_who_errs, mostly_right
from validation import actions, deleting, disclosure, drafts, rechecks, standing
from validation.models import Record

pytestmark = BOTH_DATABASES
EASY = {"criteria": {"min_kappa": 0.6}}


def body(record):
    return json.loads(record.body)


def ids(record):
    return set(body(record)["rows"]["items"]["id"])


def gate(scene, judge):
    return standing.decide([scene.cast.project.pk], judge.config).result


def export(scene, validation, what):
    return [json.loads(line) for line in "".join(disclosure.export(scene.lead, validation, what, "jsonl")).splitlines()]


def test_a_failed_recheck_outlives_the_validation_that_it_was_started_from(scene):
    kept = scene.record(**EASY)
    judge = kept.entrant.judge
    other = scene.record(items(start=1000), judges=[judge], **EASY)
    scene.server.respond = judge_who_errs(every=2)
    scene.work(rechecks.start(actor=scene.lead, record=other))
    assert standing.is_stale(kept)
    deleting.delete_validation(actor=scene.lead, validation=other.entrant.validation)
    assert gate(scene, judge) == "stale"


def test_deleting_the_validation_that_a_judge_was_tuned_on_does_not_make_its_items_fresh(scene):
    first = scene.record(items(300), **EASY)
    validation, tuned_on = first.entrant.validation, ids(first)
    improved = scene.judge(after=first.entrant.judge, rubric="Better?")
    actions.measure(actor=scene.lead, validation=validation, judge=improved)
    scene.work()
    confirmation = drafts.copy(validation, only=improved)
    deleting.delete_validation(actor=scene.lead, validation=validation)
    drafts.register(actor=scene.lead, draft=confirmation)
    scene.finish(scene.work(confirmation))
    record = Record.objects.get(entrant__validation=confirmation)
    assert ids(record).isdisjoint(tuned_on)
    assert 0 < body(record)["sample"]["passed_over"] <= len(tuned_on)


@pytest.mark.parametrize("how", ["cancel", "unseal"])
def test_a_judge_written_from_exported_labels_is_not_measured_unmarked_on_them(scene, how):
    first = scene.start(items(300), **EASY)
    scene.label(first, count=95)
    getattr(actions, how)(actor=scene.lead, validation=scene.work(first))
    first = scene.work(first)
    read = {row["item_id"] for row in export(scene, first, "labels")}
    assert read <= {row["item_id"] for row in export(scene, first, "verdicts")}
    improved = scene.judge(after=first.entrants.get().judge, rubric="Fitted to those labels.")
    scene.finish(first)
    record = scene.record(dataset=first.dataset, judges=[improved], seed=2, **EASY)
    assert len(read) == 95 and ids(record).isdisjoint(read)


def test_a_lead_who_labels_alone_can_export_the_verdicts_and_still_confirm(scene, alone):
    validation = scene.start(items(300), people=alone, **EASY)
    while scene.label(validation, scene.lead, count=10):  # At a person's pace, so that the judge is ahead.
        validation = scene.work(validation)
    first = Record.objects.get()
    export(scene, validation, "verdicts")
    improved = scene.judge(after=first.entrant.judge, rubric="Better?")
    actions.measure(actor=scene.lead, validation=validation, judge=improved)
    confirmation = drafts.copy(scene.work(validation), only=improved)
    drafts.change(confirmation, seed=2)
    drafts.register(actor=scene.lead, draft=confirmation)
    confirmation = scene.finish(scene.work(confirmation), alone)
    assert scene.work(confirmation).state == "recorded"


def test_a_judge_mended_into_one_that_was_tuned_on_these_items_does_not_pass_the_gate(scene):
    first = scene.record(items(300), **EASY)
    validation, tuned = first.entrant.validation, scene.judge(after=first.entrant.judge, rubric="Better?")
    actions.measure(actor=scene.lead, validation=validation, judge=tuned)
    scene.server.respond = lambda request: error(404) if request["model"] == "mistyped" else mostly_right(request)
    typo = scene.judge("Typed again", rubric="Better?", model="mistyped")
    second = scene.start(dataset=validation.dataset, judges=[typo], **EASY)
    mended = scene.judge("Typed again", after=typo, rubric="Better?")
    with pytest.raises(UserError, match="was tuned on some of these items"):
        actions.replace_judge(actor=scene.lead, validation=second, old=typo, new=mended)
    assert gate(scene, tuned) == "tuned"
