"""No way round lets a judge pass the gate on the items that shaped it, or shed a failed re-check."""

import json

import pytest

from blindcheck.errors import UserError
from tests.endpoint import error
from tests.scene import BOTH_DATABASES, body, ids, items, judge_who_errs, mostly_right, upload_verdicts
from validation import deleting
from validation.models import Record
from validation.rounds import actions, drafts, exports, record_status, registration
from validation.scoring import rechecks, scorings, spot_checks

pytestmark = BOTH_DATABASES
EASY = {"criteria": {"min_kappa": 0.6}}


def gate(scene, judge):
    return record_status.decide([scene.cast.project.pk], judge.config).result


def export(scene, validation, what):
    return [json.loads(line) for line in "".join(exports.export(scene.lead, validation, what, "jsonl")).splitlines()]


def test_a_failed_recheck_outlives_the_validation_that_it_was_started_from(scene):
    kept = scene.record(**EASY)
    judge = kept.entrant.judge
    other = scene.record(items(start=1000), judges=[judge], **EASY)
    scene.server.respond = judge_who_errs(every=2)
    scene.work(rechecks.start(actor=scene.lead, record=other))
    assert record_status.why_moved(kept)
    deleting.delete_round(actor=scene.lead, round=other.entrant.round)
    assert gate(scene, judge) == "stale"


def test_deleting_the_validation_that_a_judge_was_tuned_on_does_not_make_its_items_fresh(scene):
    first = scene.record(items(300), **EASY)
    validation, tuned_on = first.entrant.round, ids(first)
    actions.open_round(actor=scene.lead, round=validation)
    improved = scene.judge(after=first.entrant.judge, rubric="Better?")
    actions.measure(actor=scene.lead, round=validation, judge=improved)
    scene.work()
    confirmation = drafts.copy(validation, only=improved)
    deleting.delete_round(actor=scene.lead, round=validation)
    registration.register(actor=scene.lead, draft=confirmation)
    scene.finish(scene.work(confirmation))
    record = Record.objects.get(entrant__round=confirmation)
    assert ids(record).isdisjoint(tuned_on)
    assert 0 < body(record)["sample"]["passed_over"] <= len(tuned_on)


@pytest.mark.parametrize("how", ["cancel", "unseal"])
def test_a_judge_written_from_exported_labels_is_not_measured_unmarked_on_them(scene, how):
    first = scene.start(items(300), **EASY)
    scene.label(first, count=95)
    getattr(actions, how)(actor=scene.lead, round=scene.work(first))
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
    actions.measure(actor=scene.lead, round=validation, judge=improved)
    confirmation = drafts.copy(scene.work(validation), only=improved)
    drafts.change(confirmation, seed=2)
    registration.register(actor=scene.lead, draft=confirmation)
    confirmation = scene.finish(scene.work(confirmation), alone)
    assert scene.work(confirmation).state == "recorded"


def test_a_judge_mended_into_one_that_was_tuned_on_these_items_does_not_pass_the_gate(scene):
    first = scene.record(items(300), **EASY)
    typo = scene.judge("Typed again", rubric="Better?", model="mistyped")
    actions.open_round(actor=scene.lead, round=first.entrant.round)
    validation, tuned = first.entrant.round, scene.judge(after=first.entrant.judge, rubric="Better?")
    actions.measure(actor=scene.lead, round=validation, judge=tuned)
    scene.server.respond = lambda request: error(404) if request["model"] == "mistyped" else mostly_right(request)
    second = scene.start(dataset=validation.dataset, judges=[typo], **EASY)
    mended = scene.judge("Typed again", after=typo, rubric="Better?")
    scene.work()
    with pytest.raises(UserError, match="were opened before this judge existed"):
        actions.replace_judge(actor=scene.lead, round=second, old=typo, new=mended)
    assert gate(scene, tuned) == "tuned"


def test_a_lead_who_labels_alone_can_export_a_cancelled_validation_and_start_again(scene, alone):
    first = scene.start(items(400), people=alone, **EASY)
    scene.label(first, scene.lead, count=30)
    actions.cancel(actor=scene.lead, round=scene.work(first))
    exported = {row["item_id"] for row in export(scene, scene.work(first), "verdicts")}
    again = drafts.copy(first)
    drafts.change(again, seed=2)
    registration.register(actor=scene.lead, draft=again)
    again = scene.finish(scene.work(again), alone)
    assert len(exported) >= 100 and ids(Record.objects.get(entrant__round=again)).isdisjoint(exported)


def test_the_labels_of_a_cancelled_extension_are_spent_once_they_are_exported(scene):
    first = scene.record(items(500), criteria={"min_sensitivity": 0.97})
    validation = first.entrant.round
    actions.extend(actor=scene.lead, round=validation)
    scene.label(scene.work(validation), count=80)
    actions.cancel(actor=scene.lead, round=scene.work(validation))
    good, scene.server.respond = scene.server.respond, judge_who_errs(every=2)
    scene.work(rechecks.start(actor=scene.lead, record=first))
    read = {row["item_id"] for row in export(scene, scene.work(validation), "labels")}
    scene.server.respond = good
    improved = scene.judge(after=first.entrant.judge, rubric="Fitted to those labels.")
    record = scene.record(dataset=validation.dataset, judges=[improved], seed=2, **EASY)
    assert read > ids(first) and ids(record).isdisjoint(read)


def test_a_spot_checks_exported_labels_are_spent(scene):
    first, dataset = scene.record(**EASY), scene.cast.dataset(items(300, start=1000))
    scored = scene.work(scorings.start(actor=scene.lead, record=first, dataset=dataset))
    check = spot_checks.start(actor=scene.lead, scoring=scored, size=100, annotator_ids=[scene.cast.annotator.pk])
    read = {row["item_id"] for row in export(scene, scene.finish(scene.work(check)), "labels")}
    improved = scene.judge(after=first.entrant.judge, rubric="Fitted to those labels.")
    assert ids(scene.record(dataset=dataset, judges=[improved], seed=2, **EASY)).isdisjoint(read)


def test_taking_a_judge_out_of_a_draft_clears_no_failed_recheck(scene):
    kept = scene.record(**EASY)
    other = scene.record(items(start=1000), judges=[scene.judge("Loaded from the same file")], **EASY)
    judge = other.entrant.judge
    scene.server.respond = judge_who_errs(every=2)
    scene.work(rechecks.start(actor=scene.lead, record=other))
    deleting.delete_round(actor=scene.lead, round=other.entrant.round)
    assert gate(scene, kept.entrant.judge) == "stale"
    draft = scene.draft(judges=[judge])
    drafts.remove_judge(draft, draft.entrants.get())  # The Judge step's "Change" and "Remove".
    assert gate(scene, kept.entrant.judge) == "stale"


def test_a_mistyped_model_can_be_mended_while_another_round_on_these_items_is_closed(scene):
    first = scene.record(items(300), **EASY)
    scene.server.respond = lambda request: error(404) if request["model"] == "mistyped" else mostly_right(request)
    typo = scene.judge("Another model", model="mistyped")
    second = scene.start(dataset=first.entrant.round.dataset, judges=[typo], seed=2, **EASY)
    scene.label(second, count=100)
    mended = scene.judge("Another model", after=typo, model="spelt-right")
    actions.replace_judge(actor=scene.lead, round=second, old=typo, new=mended)
    assert second.entrants.get().judge == mended


def test_uploaded_verdicts_are_never_taken_for_those_of_an_earlier_version(scene):
    dataset = scene.cast.dataset(items(300))
    first = scene.record(dataset=dataset, judges=[upload_verdicts(scene, dataset, items(300))], **EASY)
    with pytest.raises(UserError, match="An earlier version has these settings"):
        upload_verdicts(scene, dataset, items(300), after=first.entrant.judge)
    actions.open_round(actor=scene.lead, round=first.entrant.round)
    again = upload_verdicts(scene, dataset, items(300))
    with pytest.raises(UserError, match="has exactly these settings"):
        actions.measure(actor=scene.lead, round=first.entrant.round, judge=again)
    assert ids(scene.record(dataset=dataset, judges=[again], seed=2, **EASY)).isdisjoint(ids(first))
