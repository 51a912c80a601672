"""Ordinary ways in which a record could come to flatter its judge, or labels could go to waste."""

import json

import pytest

from blindcheck.errors import BadInput, Refused
from judging.models import Run
from labelling import exposure
from labelling.models import Exposure
from tests.cast import Tab, client_of
from tests.endpoint import error
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, ids, items, judge_who_errs, mostly_right
from validation.models import Record
from validation.rounds import actions, drafts, exports, progress, record_status, registration
from validation.scoring import rechecks, scorings

pytestmark = BOTH_DATABASES
OPEN_QUESTION = {"criteria": {"min_sensitivity": 0.97}, "growth": 1.2}


def test_a_later_version_is_never_measured_unmarked_on_the_items_that_shaped_it(scene):
    first = scene.record(items(300))
    actions.open_round(actor=scene.lead, round=first.entrant.round)
    dataset, improved = first.entrant.round.dataset, scene.judge(after=first.entrant.judge, rubric="Better?")
    second = scene.record(dataset=dataset, judges=[improved])
    assert ids(second).isdisjoint(ids(first))
    actions.open_round(actor=scene.lead, round=second.entrant.round)
    third = scene.draft(dataset=dataset, judges=[scene.judge(after=improved, rubric="Best?")])
    with pytest.raises(BadInput, match="of these items are fresh"):
        registration.register(actor=scene.lead, draft=third)
    drafts.set_dataset(third, scene.cast.dataset(items(start=1000)))
    registration.register(actor=scene.lead, draft=third)


def test_an_added_file_that_reuses_ids_never_gets_another_items_verdicts(scene):
    validation = scene.start(items(120, prevalence=0.2), whole_dataset=True)
    validation.segments.update(taken=10)
    validation.sample.filter(rank__gte=10).delete()  # As if the rest had been passed over, though they were judged.
    validation.queue.entries.filter(rank__gte=10).delete()
    validation.entrants.update(sample_cursor=10)
    more = [row | {"id": f"hidden-id-{n}"} for n, row in enumerate(items(start=1000))]
    actions.add_items(actor=scene.lead, round=validation, dataset=scene.cast.dataset(more))
    scene.finish(scene.work(validation))
    assert Record.objects.get().headline["kappa"]["estimate"] > 0.8


@pytest.mark.parametrize("seen", [2, 9])
def test_items_whose_verdicts_the_only_annotator_has_seen_wait_and_only_a_very_few_can_be_dropped(scene, alone, seen):
    validation = scene.start(people=alone)
    read = validation.sample.filter(rank__lt=seen).values_list("candidates", "context")
    exposure.expose(scene.lead, map(exposure.Fingerprint._make, read))
    assert scene.finish(validation, alone).state == "running"
    assert f"seen a verdict on {seen} sampled items" in client_of(scene.lead).get(validation.get_absolute_url()).text
    if seen == 2:
        actions.carry_on(actor=scene.lead, round=validation)
    else:
        with pytest.raises(Refused, match="would bias the result"):
            actions.carry_on(actor=scene.lead, round=validation)
        actions.set_annotators(actor=scene.lead, round=validation, user_ids=[scene.cast.annotator.pk])
        scene.label(validation, count=seen)
    scene.work()
    assert json.loads(Record.objects.get().body)["n_dropped"] == (2 if seen == 2 else 0)


def test_a_tiny_scoring_bars_whoever_reads_its_rate(scene, alone):
    record, lead = scene.record(), client_of(scene.lead)
    large, tiny = (
        scene.work(scorings.start(actor=scene.lead, record=record, dataset=scene.cast.dataset(items(n, start=start))))
        for n, start in ((60, 1000), (3, 2000))
    )
    for scored in (large, tiny):
        lead.get(scored.get_absolute_url())
    assert Exposure.objects.count() == 3


def test_the_seal_holds_against_a_cancelled_copy_and_a_scoring_of_the_same_content(scene):
    record = scene.record()
    judge, rows = record.entrant.judge, items(start=1000)
    scene.start(rows, judges=[judge])
    twin = scene.start([row | {"id": f"twin-{n}"} for n, row in enumerate(rows)], judges=[judge])
    actions.cancel(actor=scene.lead, round=twin)
    with pytest.raises(Refused, match="hidden until"):
        exports.export(scene.lead, twin, "verdicts", "csv")
    with pytest.raises(Refused, match="hidden until"):
        scorings.start(actor=scene.lead, record=record, dataset=twin.dataset)


def test_an_extension_survives_an_export_a_late_label_and_a_broken_tuned_judge_and_can_be_cancelled(scene, alone):
    validation = scene.start(items(300), people=alone, whole_dataset=True, **OPEN_QUESTION)
    scene.label(validation, scene.lead, count=125)
    tab = Tab(scene.lead, validation.queue_id)
    validation = scene.work(validation)
    tab.answer(0)
    exported = "".join(exports.export(scene.lead, validation, "verdicts", "jsonl")).splitlines()
    assert {json.loads(line)["item_id"] for line in exported} == ids(Record.objects.get())
    scene.server.respond = lambda body: error(404) if body["model"] == "mistyped" else mostly_right(body)
    actions.measure(actor=scene.lead, round=validation, judge=scene.judge("Broken", model="mistyped"))

    actions.extend(actor=scene.lead, round=validation)
    actions.cancel(actor=scene.lead, round=validation)
    assert (validation.state, validation.history.look) == ("recorded", 1)
    type(validation).objects.update(settings=validation.settings | {"growth": 1.5})
    actions.extend(actor=scene.lead, round=validation)
    scene.finish(scene.work(validation), alone)
    second = json.loads(Record.objects.get(look=2).body)
    assert (second["n_dropped"], second["history"]["read_by"]) == (0, ["Annotator 1"])


def test_extending_cannot_clear_a_failed_recheck(scene):
    record = scene.record(**OPEN_QUESTION)
    assert actions.can_extend(record.entrant.round)
    scene.server.respond = judge_who_errs(every=2)
    scene.work(rechecks.start(actor=scene.lead, record=record))
    with pytest.raises(Refused, match="that holds"):
        actions.extend(actor=scene.lead, round=record.entrant.round)
    again = scene.record(dataset=record.entrant.round.dataset, judges=[record.entrant.judge])
    assert (bool(record_status.why_moved(again)), again.headline["sensitivity"]["estimate"] < 0.7) == (False, True)


def test_a_mistyped_model_can_be_mended_without_losing_the_labels(scene):
    scene.server.respond = lambda body: error(404) if body["model"] == "mistyped" else mostly_right(body)
    validation = scene.finish(scene.start(judges=[old := scene.judge(model="mistyped")]))
    lead, url = (
        client_of(scene.lead),
        f"/projects/{validation.project_id}/judges/{old.pk}/edit/?validation={validation.pk}",
    )
    assert url in lead.get(validation.get_absolute_url()).text
    form = {"rubric": JUDGE["rubric"], "model": "right", "endpoint": scene.endpoint.pk, "positive": CANDIDATES[0]}
    assert "rubric must stay the same" in lead.post(url, form | {"rubric": "Another?"}).text
    lead.post(url, form)
    assert (scene.work(validation).state, Run.objects.count()) == ("recorded", 1)
    assert not Record.objects.get().tuned


def test_losing_one_of_two_annotators_does_not_issue_a_record_on_single_labels(scene):
    first, second = scene.cast.annotators[:2]
    validation = scene.finish(scene.start(people=[first, second], labels_per_item=2), [first])
    actions.set_annotators(actor=scene.lead, round=validation, user_ids=[first.pk])
    assert scene.work(validation).state == "running"
    assert "too few annotators" in progress.of(validation, scene.lead).unstaffed
    actions.carry_on(actor=scene.lead, round=validation)
    assert scene.work(validation).state == "recorded"
