"""What a lead does in mid-course must leave a record that is true, and no dead end."""

from contextlib import suppress

from blindcheck.errors import UserError
from labelling import exposure
from tests.cast import client_of
from tests.endpoint import error
from tests.scene import BOTH_DATABASES, CANDIDATES, body, ids, items, judge_who_errs, mostly_right, show_verdicts
from validation.models import Record
from validation.rounds import actions, progress
from validation.scoring import scorings

pytestmark = BOTH_DATABASES
OPEN_QUESTION = {"criteria": {"min_sensitivity": 0.97}, "growth": 1.2}


def show(user, sampled):
    exposure.expose(user, map(exposure.Fingerprint._make, sampled.values_list("candidates", "context")))


def test_going_on_again_and_again_drops_no_more_than_two_in_a_hundred(scene, alone):
    scene.server.respond = judge_who_errs(every=5)
    validation = scene.start(items(300), people=alone, criteria={"min_sensitivity": 0.85, "min_specificity": 0.85})
    show(scene.lead, validation.sample.filter(key__regex="[05]$"))  # The judge's mistakes.
    while scene.label(validation, scene.lead, count=1):
        with suppress(UserError):
            actions.carry_on(actor=scene.lead, round=validation)
    now = progress.of(scene.work(validation), scene.lead)
    assert (now.state, "has seen a verdict" in now.unstaffed, now.can_carry_on) == ("running", True, False)
    assert validation.queue.entries.filter(state="dropped").count() <= 2


def test_an_annotator_who_is_barred_throughout_leaves_single_labels_only_if_the_lead_says_so(scene):
    first = scene.cast.annotator
    second = scene.cast.person("both", "annotator", "reviewer")
    earlier = scene.record(items(200), size=190)
    validation = scene.start(dataset=earlier.entrant.round.dataset, people=[first, second], labels_per_item=2, seed=2)
    show_verdicts(second, earlier)
    validation = scene.finish(validation, [first, second])
    now = progress.of(validation, scene.lead)
    assert (now.state, "wait for another label" in now.unstaffed, now.can_carry_on) == ("running", True, True)
    actions.carry_on(actor=scene.lead, round=validation)
    assert scene.finish(scene.work(validation), [first, second]).state == "recorded"


def test_a_stratified_record_is_not_biased_by_a_file_rich_in_the_short_class(scene):
    scene.server.respond = judge_who_errs(every=5)  # It errs alike in both files and both classes.
    first, more = items(300, prevalence=0.1), items(300, prevalence=0.9, start=1000)
    validation = scene.finish(scene.start(first, stratified=True, guess={"prevalence": 0.1}))
    assert validation.state == "exhausted"
    actions.add_items(actor=scene.lead, round=validation, dataset=scene.cast.dataset(more))
    scene.finish(scene.work(validation))
    record = body(Record.objects.get())
    numbers = [int(row["id"].rpartition("-")[2]) for row in first + more if row["truth"] != CANDIDATES[0]]
    specificity = sum(number % 5 != 0 for number in numbers) / len(numbers)
    assert record["specificity"]["lower"] <= specificity <= record["specificity"]["upper"], record["specificity"]


def test_a_file_that_was_added_and_never_reached_is_not_the_records_dataset(scene):
    validation = scene.start(items(200))
    unused = scene.cast.dataset(items(500, start=1000), name="spare.jsonl")
    actions.add_items(actor=scene.lead, round=validation, dataset=unused)
    scene.finish(scene.work(validation))
    record = Record.objects.get()
    assert ids(record) <= {row["id"] for row in items(200)}
    scored = scene.work(scorings.start(actor=scene.lead, record=record, dataset=validation.dataset))
    sample = body(record)["sample"]
    assert (sample["dataset"], sample["dataset_size"], scored.result["method"]) == ("items", 200, "labels")


def test_improve_the_judge_works_during_an_extension(scene):
    record = scene.record(items(300), **OPEN_QUESTION)
    validation, lead = record.entrant.round, client_of(scene.lead)
    actions.extend(actor=scene.lead, round=validation)
    url = f"/projects/{validation.project_id}/workbench/{record.entrant.judge_id}/?validation={validation.pk}"
    assert url in lead.get(record.get_absolute_url()).text
    form = {"wording": "Better?", "model": "m"}
    assert lead.post(url, form).status_code == 302


def test_a_judge_that_cannot_finish_can_be_left_out(scene):
    scene.server.respond = lambda request: error(404) if request["model"] == "withdrawn" else mostly_right(request)
    first, withdrawn = scene.judge(), scene.judge("Withdrawn", model="withdrawn")
    validation, lead = scene.finish(scene.start(judges=[first, withdrawn])), client_of(scene.lead)
    assert (validation.is_under_way, lead.get(validation.get_absolute_url()).text.count("Leave it out")) == (True, 1)
    act = f"{validation.get_absolute_url()}act/"
    assert lead.post(act, {"do": "leave-out", "judge": first.pk}).status_code == 409
    lead.post(act, {"do": "leave-out", "judge": withdrawn.pk})
    assert (scene.work(validation).state, Record.objects.get().entrant.judge) == ("recorded", first)


def test_a_cancelled_extensions_file_does_not_weigh_in_a_later_record(scene):
    scene.server.respond = judge_who_errs(every=5)
    first = scene.record(items(150), stratified=True, criteria={"min_sensitivity": 0.78})
    validation = first.entrant.round
    actions.extend(actor=scene.lead, round=validation)
    validation = scene.finish(scene.work(validation))
    assert validation.state == "exhausted"
    actions.add_items(actor=scene.lead, round=validation, dataset=scene.cast.dataset(items(150, start=1000)))
    actions.cancel(actor=scene.lead, round=scene.work(validation))
    twin = scene.judge(after=first.entrant.judge, rubric="Other words, the very same verdicts.")
    actions.measure(actor=scene.lead, round=validation, judge=twin)
    scene.work()

    def figures(record):
        rates = [round(body(record)[name]["estimate"], 2) for name in ("sensitivity", "specificity", "kappa")]
        return *rates, body(record)["criteria"]["result"], body(record)["sample"]["dataset_size"]

    assert figures(Record.objects.get(entrant__judge=twin)) == figures(first)


def test_going_on_for_one_item_does_not_accept_single_labels_on_all_the_rest(scene):
    _, second = people = scene.cast.annotators[:2]
    validation = scene.start(people=people, labels_per_item=2)
    show(second, validation.sample.filter(rank=0))
    for person in people:
        scene.label(validation, person, 3)
    actions.carry_on(actor=scene.lead, round=scene.work(validation))
    show(second, validation.sample.all())  # Such as by downloading another record on this file.
    now = progress.of(scene.finish(validation, people), scene.lead)
    assert (now.state, now.counts.settled < 10, now.can_carry_on) == ("running", True, True)
