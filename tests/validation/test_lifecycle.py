import json
from datetime import timedelta

import pytest
from django.db import connections
from sklearn.metrics import cohen_kappa_score

from blindcheck.errors import BadInput, Refused
from blindcheck.records.verify import verify
from blindcheck.stats import sampling
from judging import actions as judging
from judging.models import Run
from labelling import desk, queries
from labelling.models import Label, Queue
from tests.cast import Tab, client_of
from tests.endpoint import error
from tests.scene import BOTH_DATABASES, CANDIDATES, ids, items, judge_who_errs, mostly_right, upload_verdicts
from validation import deleting
from validation.models import Record, Round
from validation.rounds import (
    actions,
    drafts,
    jobs,
    progress,
    reconciler,
    registration,
    snapshots,
)
from validation.rules import deciding

pytestmark = BOTH_DATABASES


def body(validation, **where):
    return json.loads(Record.objects.get(entrant__round=validation, **where).body)


def test_the_record_is_built_by_itself_on_the_seeded_order_and_only_the_sample_is_judged(scene):
    rows = items(1000)
    validation = scene.start(rows, group_by="topic")
    assert scene.server.calls <= 2 * 100 + 1
    record = body(scene.finish(validation))
    assert min(record["n_pos"], record["n_neg"]) >= 50
    assert ids(Record.objects.get()) == {rows[n]["id"] for n in sampling.random_order(1000, 1)[: record["n"]]}
    assert scene.server.calls <= 2 * (record["n"] + deciding.JUDGE_AHEAD) + 5
    assert verify(record, validation.entrants.get().judge.config).holds
    assert {group["name"] for group in record["groups"]} == {"hidden-topic-0", "hidden-topic-1"}
    assert Tab(scene.cast.annotator, validation.queue_id).idle == "closed"


def test_a_gap_in_the_run_holds_the_record_back(scene):
    slow, quick = scene.cast.annotators[:2]
    validation = scene.start(people=[slow, quick])
    holder = Tab(slow, validation.queue_id)
    assert scene.finish(validation, [quick]).state == "running"
    assert Tab(quick, validation.queue_id).idle == "held"
    assert progress.of(validation, scene.lead).counts.settled == 0
    holder.answer(0)
    holder.answer(0)
    assert scene.finish(validation, [quick]).state == "recorded"


def test_a_quick_annotator_does_not_run_far_past_what_is_needed(scene):
    first, second = scene.cast.annotators[:2]
    validation = scene.start(items(1000), people=[first, second], labels_per_item=2)
    scene.finish(validation, [first])
    assert Label.objects.count() < 180
    assert scene.finish(validation, [first, second]).state == "recorded"


def test_the_last_label_can_be_changed_during_the_grace(scene, monkeypatch):
    monkeypatch.setattr(snapshots, "GRACE", timedelta(hours=1))
    validation = scene.start()
    golds = [row["truth"] == CANDIDATES[0] for row in (items()[n] for n in sampling.random_order(200, 1))]
    needed = sampling.stop_at(golds)
    scene.label(validation, count=needed - 1)
    scene.label(validation, count=1)
    assert (scene.work(validation).state, Queue.objects.get().state) == ("running", "full")
    tab = Tab(scene.cast.annotator, validation.queue_id)
    last = tab.client.get(f"{tab.url}item/").json()
    tab.answer(1 - int(last["answer"]), card=last)
    scene.work()
    assert Queue.objects.get().state == "open"
    tab.answer(last["answer"], card=last)
    monkeypatch.setattr(snapshots, "GRACE", timedelta(0))
    assert body(scene.work(validation))["n"] == needed


def test_an_outage_is_no_verdict_and_the_record_waits_for_the_judge(scene):
    scene.server.respond = lambda request: error(401, "Bad key")
    validation = scene.finish(scene.start())
    assert (validation.state, Record.objects.count()) == ("running", 0)
    page = client_of(scene.lead).get(validation.get_absolute_url()).text
    assert "is paused" in page
    assert "SECRET-KEY" not in page
    scene.server.respond = mostly_right
    client_of(scene.lead).post(f"/projects/{validation.project_id}/runs/{Run.objects.get().pk}/", {"do": "resume"})
    assert "failed" not in body(scene.work(validation))["rows"]["judgements"][0]["outcome"]


def test_a_cap_pauses_the_judge_and_the_lead_can_raise_it(scene):
    validation = scene.start(caps={"calls": 30})
    assert scene.server.calls <= 30
    assert progress.of(validation, scene.lead).judges[0].capped
    url = f"/projects/{validation.project_id}/runs/{Run.objects.get().pk}/"
    client_of(scene.lead).post(url, {"do": "resume", "calls": 1000})
    assert scene.finish(validation).state == "recorded"


def test_running_out_names_the_short_class_and_more_items_finish_it(scene):
    rows = items(120, prevalence=0.2)
    validation = scene.finish(scene.start(rows))
    short = 50 - sum(row["truth"] == CANDIDATES[0] for row in rows)
    assert (validation.state, Record.objects.count()) == ("exhausted", 0)
    assert f"needs {short} more items labelled alpha_model" in progress.of(validation, scene.lead).short

    # The second file repeats the first, and gives its new items ids that the first one used.
    new = [row | {"id": f"hidden-id-{n}"} for n, row in enumerate(items(100, start=1000))]
    again = [row | {"id": f"again-{n}"} for n, row in enumerate(rows)]
    actions.add_items(actor=scene.lead, round=validation, dataset=scene.cast.dataset(new + again))
    record = body(scene.finish(scene.work(validation)))
    assert len(ids(Record.objects.get())) == record["n"] > 120
    assert sum(not item_id.endswith("(file 2)") for item_id in ids(Record.objects.get())) == 120


def test_pause_resume_and_cancel(scene):
    validation, lead = scene.start(), scene.lead
    actions.pause(actor=lead, round=validation)
    assert scene.label(scene.work(validation)) == 0
    actions.resume(actor=lead, round=validation)
    assert scene.label(scene.work(validation), count=150) == 150
    actions.cancel(actor=lead, round=validation)
    assert (scene.work(validation).state, Record.objects.count(), Label.objects.count()) == ("cancelled", 0, 150)
    with pytest.raises(Refused, match="cancelled"):
        actions.resume(actor=lead, round=validation)


def test_registration_locks_the_design(scene):
    validation = scene.start()
    with pytest.raises(Refused, match="locked"):
        drafts.change(validation, criteria={"min_kappa": 0.1})
    copy = drafts.copy(validation)
    assert (copy.state, copy.design.criteria) == ("draft", validation.design.criteria)
    assert copy.design.seed != validation.design.seed


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"labels_per_item": 2}, "need as many annotators"),
        ({"min_per_class": 150}, "at least 300 items"),
        ({"criteria": {"ceiling_margin": 0.1}}, "two labels per item"),
        ({"group_by": "nothing"}, "no column 'nothing'"),
    ],
)
def test_a_design_that_cannot_work_is_refused_by_its_cause(scene, design, cause):
    with pytest.raises(BadInput, match=cause):
        scene.start(**design)
    assert not Queue.objects.exists()


def test_splits_get_tie_breaks_and_several_judges_get_a_record_each(scene):
    people = scene.cast.annotators

    def choose(user, row):
        return "tie" if user == people[0] and row["id"].endswith("3") else row["truth"]

    judges = [scene.judge("One"), scene.judge("Two", model="another")]
    validation = scene.finish(scene.start(judges=judges, people=people, labels_per_item=2), people, choose)
    record = body(validation, entrant__judge=judges[1])
    assert (record["judge"], [each["name"] for each in record["comparison"]]) == ("Two", ["One", "Two"])
    assert record["sample"]["n_tie_breaks"] > 0 == record["n_dropped"]
    assert "tie" not in record["rows"]["items"]["gold"]
    assert not any(user.username in json.dumps(record) for user in people)


def test_a_dropped_item_is_counted_without_a_reason_that_would_name_it(scene):
    validation = scene.start()
    with desk.visit(scene.cast.annotator, validation.queue_id) as visit:
        visit.cannot_label(visit.hand()[0].token, "cut off")
    record = body(scene.finish(validation))
    assert record["sample"]["dropped"] == [{"reason": "could not be labelled", "n": 1}]


def test_a_stratified_sample_waits_for_the_pool_and_is_weighted(scene):
    draft = scene.draft(items(700, prevalence=0.12), stratified=True, guess={"prevalence": 0.12})
    registration.register(actor=scene.lead, draft=draft)
    jobs.take_step(Round, draft.pk, reconciler.advance)
    assert Tab(scene.cast.annotator, draft.queue_id).idle == "waiting"
    record = body(scene.finish(scene.work(draft)))
    assert record["n"] < 300
    assert sum(stratum["pool"] for stratum in record["sample"]["strata"]) == 700
    rows = record["rows"]
    gold, said = (
        [value == CANDIDATES[0] for value in column]
        for column in (rows["items"]["gold"], rows["judgements"][0]["value"])
    )
    assert record["kappa"]["estimate"] == pytest.approx(
        cohen_kappa_score(gold, said, sample_weight=rows["items"]["weight"])
    )


def test_a_stratified_sample_that_runs_out_takes_another_pool(scene):
    validation = scene.finish(scene.start(items(110, prevalence=0.2), stratified=True))
    assert validation.state == "exhausted"
    actions.add_items(actor=scene.lead, round=validation, dataset=scene.cast.dataset(items(90, start=500)))
    record = body(scene.finish(scene.work(validation)))
    assert sum(stratum["pool"] for stratum in record["sample"]["strata"]) == 200


def test_an_inconclusive_validation_is_extended_twice_and_names_who_had_read_it(scene):
    scene.server.respond = judge_who_errs(every=8)
    reader = scene.cast.person("reader", "annotator", "reviewer")
    validation = scene.start(items(400), people=[reader], growth=1.2, criteria={"min_sensitivity": 0.86})
    for look in (1, 2):
        validation = scene.finish(scene.work(validation), [reader])
        client_of(reader).get(Record.objects.get(look=look).get_absolute_url())
        assert actions.extension(validation)[:2] == (round(1.2 * validation.history.covered), 400)
        actions.extend(actor=scene.lead, round=validation)
    tab = Tab(reader, validation.queue_id)
    earlier = tab.client.get(f"{tab.url}item/").json()
    assert tab.post(token=earlier["token"], answer=2).status_code == 409
    last = body(scene.finish(scene.work(validation), [reader]), look=3)
    assert (last["conf"], last["sample"]["min_per_class"], last["history"]["read_by"]) == (0.98, 72, ["Annotator 1"])
    assert last["history"]["earlier_records"] == [body(validation, look=look)["hash"] for look in (1, 2)]
    with pytest.raises(Refused, match="only twice"):
        actions.extend(actor=scene.lead, round=validation)


def test_the_whole_dataset_is_judged_on_request(scene):
    scene.finish(scene.start(items(300), whole_dataset=True))
    assert Run.objects.get().items_done == 300


def test_imported_verdicts_are_validated_just_the_same(scene):
    dataset = scene.cast.dataset(items())
    with pytest.raises(BadInput, match="only 100 of the 200"):
        upload_verdicts(scene, dataset, items()[:100])
    record = json.loads(scene.record(dataset=dataset, judges=[upload_verdicts(scene, dataset, items())]).body)
    assert (record["judges"][0]["imported"], record["kappa"]["estimate"], scene.server.calls) == (True, 1, 0)


def test_a_step_that_is_repeated_or_cut_short_changes_nothing(scene):
    validation = scene.start()
    scene.label(validation, count=120)
    Queue.objects.update(state="closed", frozen=120)  # As a worker leaves it that dies just before the record.
    stale = Round.objects.get()
    scene.work()
    reconciler.advance(stale)
    assert Record.objects.count() == 1
    assert queries.length(stale.queue) == stale.sample.count() == 200


def test_a_held_job_is_left_alone_until_its_lease_ends(scene):
    validation, steps = scene.start(), []
    jobs.wake(validation)
    jobs.take_step(Round, validation.pk, lambda job: jobs.take_step(Round, job.pk, steps.append) or jobs.NOW)
    assert not steps


@pytest.mark.parametrize("column", ["body", "page"])
def test_one_edited_digit_shows_on_the_report(scene, column):
    record, reviewer = scene.record(), client_of(scene.cast.reviewer)
    assert "does not match its hash" not in reviewer.get(record.get_absolute_url()).text
    Record.objects.update(**{column: getattr(record, column).replace('"n_dropped": 0', '"n_dropped": 1')})
    page = reviewer.get(record.get_absolute_url()).text
    assert "does not match its hash" in page
    assert "kappa" not in page.lower()


def stored_text():
    for connection in connections.all():
        for table in connection.introspection.table_names():
            with connection.cursor() as cursor:
                cursor.execute(f'SELECT * FROM "{table}"')
                yield str(cursor.fetchall())


@pytest.mark.parametrize("what", ["dataset", "project"])
def test_deleting_removes_the_text_from_both_databases(scene, what):
    record = scene.record()
    client_of(scene.lead).post(f"{record.get_absolute_url()}act/", {"do": "recheck"})
    scene.work()
    assert sum("Question 1" in text for text in stored_text()) == 2
    if what == "dataset":
        deleting.delete_dataset(actor=scene.lead, dataset=record.entrant.round.dataset)
    else:
        deleting.delete_project(actor=scene.cast.admin, project=scene.cast.project)
        judging.delete_endpoint(scene.endpoint)
    left = " ".join(stored_text())
    assert not [text for text in ("Question 1", "right 1", "hidden-id", "SEALED-REASON") if text in left]
