"""A period's way from its push to its figures."""

from datetime import timedelta

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections
from django.utils import timezone

from accounts.models import AuditEvent, Membership
from blindcheck.errors import BadInput, Refused
from judging.models import Run
from labelling import desk, importing
from labelling.models import Dataset
from tests.cast import client_of
from tests.endpoint import says
from tests.scene import BOTH_DATABASES, items, upload_verdicts, with_verdicts_as_questions
from tests.validation import several
from tests.validation.watches.watching import check_of, file_of, labelled, push, start, traffic
from validation import deleting, tasks, waking
from validation.models import Period, Point, Recheck, Scoring, Watch
from validation.rounds import actions as rounds
from validation.rounds import record_status
from validation.scoring import spot_checks
from validation.watches import actions, steps, timeline

pytestmark = BOTH_DATABASES
slow = pytest.mark.slow


def later(days):
    return time_machine.travel(timezone.now() + timedelta(days))


def state(period):
    period.refresh_from_db()
    return timeline.describe(period.watch, [period])[0].state


def tables_with(text):
    found = set()
    for connection in connections.all():
        with connection.cursor() as cursor:
            for table in connection.introspection.table_names():
                cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
                if text in str(cursor.fetchall()):
                    found.add((connection.alias, table))
    return found


def test_a_large_period_is_sampled_labelled_and_kept_as_figures_once_its_text_is_dropped(scene):
    watch, rows = start(scene, most_scored=30, keep_days=30), traffic(1, 90)
    calls = len(scene.server.requests)
    period = labelled(scene, watch, 1, rows)
    assert (period.size, period.scored, period.labelled, state(period)) == (90, 30, 20, "labelled")
    assert len(scene.server.requests) - calls == 30 * 2
    figures = Point.objects.get().figures
    assert (figures["raw"]["n"], figures["corrected"]["n"], figures["agrees"]["n"]) == (30, 20, 20)
    assert {alias for alias, _ in tables_with("Question 1010")} == {"default", "judge"}

    with later(31):
        scene.work()
    assert tables_with("Question 1010") == tables_with("hidden-id-1010") == set()
    assert Point.objects.get().figures == figures
    assert "text dropped" in client_of(scene.lead).get(watch.get_absolute_url()).text
    # The same push again brings neither a period nor its text back.
    assert push(scene, watch, 1, rows) == period
    assert actions.push(actor=scene.lead, watch=watch, items=scene.cast.dataset(rows)) == period
    assert tables_with("Question 1010") == set()


@slow
def test_a_push_is_safe_to_repeat_and_a_clash_leaves_nothing(scene):
    watch = start(scene)
    first, datasets = push(scene, watch, 1), Dataset.objects.count()
    assert push(scene, watch, 1) == push(scene, watch, 1, name="", date=None) == first
    with pytest.raises(Refused, match="These items are the period “week 1” already"):
        push(scene, watch, 1, name="another")
    with pytest.raises(Refused, match="has other items"):
        push(scene, watch, 1, traffic(2))
    with pytest.raises(BadInput, match="at least 20 items"):
        push(scene, watch, 3, traffic(3, 19))
    with pytest.raises(BadInput, match="has no column 'question'"):
        push(scene, watch, 3, [{"text": n} for n in range(20)])
    with pytest.raises(BadInput, match="“question” looks like a verdict"):
        push(scene, watch, 3, with_verdicts_as_questions(20))
    assert (Period.objects.count(), Dataset.objects.count()) == (1, datasets)


@slow
def test_a_large_file_that_turns_out_wrong_can_be_pushed_again_under_its_name(scene, monkeypatch):
    watch = start(scene)
    monkeypatch.setattr(importing, "SMALL_BYTES", 0)
    wrong = scene.work(push(scene, watch, 1, [{"text": n} for n in range(20)]))
    assert state(wrong) == "importing"
    importing.run_import(wrong.dataset_id)
    assert "has no column" in scene.work(wrong).note
    right = push(scene, watch, 1)
    importing.run_import(right.dataset_id)
    assert state(scene.work(right)) == "labelling"
    assert not Dataset.objects.filter(pk=wrong.dataset_id).exists()


@slow
@pytest.mark.parametrize(("caps", "most"), [({"calls": 50}, 25), ({"tokens": 40_000}, 99)])
def test_the_sample_is_made_to_fit_the_caps(scene, caps, most):
    period = scene.work(push(scene, start(scene, caps=caps), 1, traffic(1, 200)))
    assert state(period) == "labelling"
    assert 20 < period.scored <= most


@slow
def test_a_period_that_nobody_finishes_leaves_the_desks_and_shows_what_is_missing(scene):
    watch = start(scene)
    none, some = (scene.work(push(scene, watch, week)) for week in (1, 2))
    scene.label(check_of(some), count=12)
    with later(15):
        scene.work()
    assert (state(none), state(some), some.labelled) == ("labels missing", "some labels missing", 12)
    assert set(none.points.get().figures) == {"raw"}
    assert scene.label(check_of(some)) == 0
    assert record_status.check(watch.record).status.confirmed_on is None
    page = client_of(scene.cast.reviewer).get(watch.get_absolute_url()).text
    assert "week 1: labels missing" in page
    assert "12 of 20" in page

    late = spot_checks.start(actor=scene.lead, scoring=none.scoring, size=20, annotator_ids=[scene.cast.annotator.pk])
    scene.finish(scene.work(late))
    assert state(none) == "labelled"


@slow
def test_an_item_that_nobody_can_label_is_not_a_missing_label(scene):
    period = scene.work(push(scene, start(scene), 1))
    with desk.visit(scene.cast.annotator, check_of(period).queue_id) as visit:
        visit.cannot_label(visit.hand()[0].token, "cut off")
    scene.finish(check_of(period))
    assert (state(period), period.labelled) == ("labelled", 19)


@slow
def test_a_rate_that_gives_every_verdict_away_is_hidden_until_the_period_is_labelled(scene):
    watch = start(scene)
    period = scene.work(push(scene, watch, 1, items(30, prevalence=0, start=100_008)))
    assert period.scoring.result["raw"]["estimate"] == 0
    assert period.points.get().figures == {}


@slow
def test_a_period_whose_annotators_have_left_says_so(scene):
    watch = start(scene)
    Membership.objects.filter(user=scene.cast.annotator).delete()
    period = scene.work(push(scene, watch, 1))
    assert state(period) == "labels missing"
    assert "Choose at least one annotator" in period.note


@slow
def test_each_item_gets_as_many_labels_as_in_the_validation(scene):
    people = scene.cast.annotators[:2]
    watch = start(scene, scene.record(people=people, labels_per_item=2))
    first = check_of(scene.work(push(scene, watch, 1)))
    rounds.cancel(actor=scene.lead, round=first)
    late = spot_checks.start(actor=scene.lead, scoring=first.scoring, size=20, annotator_ids=[p.pk for p in people])
    assert (first.queue.labels_per_item, late.queue.labels_per_item) == (2, 2)


@slow
def test_a_period_whose_file_was_deleted_while_it_was_scored_can_be_pushed_again(scene):
    watch = start(scene)
    period = push(scene, watch, 1)
    steps.advance(watch)
    deleting.delete_dataset(actor=scene.lead, dataset=Dataset.objects.get(pk=period.dataset_id))
    assert state(scene.work(push(scene, watch, 1))) == "labelling"


@slow
def test_each_question_and_segment_has_its_figures(scene):
    scene.server.respond = several.judge_who_errs(**{"some-model": {"polite": 0.3}})

    def rows(count, start):
        return [row | {"topic": "ab"[n % 2]} for n, row in enumerate(several.items(count, start))]

    round = scene.start(rows(300, 0), judges=[scene.judge(**several.JUDGE)], group_by="topic", criteria=several.RATES)
    record = scene.finish(round, choose=several.truth).entrants.get().records.get()
    watch = start(scene, record, size=60)
    period = labelled(scene, watch, 1, rows(60, 5000), several.truth)
    agrees = {(each.question, each.segment): each.figures["agrees"] for each in period.points.all()}
    assert set(agrees) == {(name, segment) for name in several.FAILS for segment in ("", "topic: a", "topic: b")}
    assert agrees["faithful", ""]["x"] == 60
    assert agrees["polite", ""]["x"] == agrees["polite", "topic: a"]["x"] + agrees["polite", "topic: b"]["x"] < 52
    page = client_of(scene.lead).get(watch.get_absolute_url(), {"question": "polite", "segment": "topic: b"}).text
    assert "week 1, topic: b" in page
    assert "No alarm watches polite" in page  # Its record did not meet the criteria on it.


@slow
def test_a_judge_that_runs_elsewhere_is_watched_on_uploaded_verdicts(scene):
    dataset = scene.cast.dataset(items())
    watch = start(scene, scene.record(dataset=dataset, judges=[upload_verdicts(scene, dataset, items())]), keep_days=1)
    with pytest.raises(BadInput, match="push its verdicts together with the items"):
        push(scene, watch, 1)
    rows = traffic(1)
    lines = [f"{row['id']},{order},0,{row['truth']}" for row in rows[1:] for order in (1, 2)]
    verdicts = SimpleUploadedFile("verdicts.csv", "\n".join(["item_id,order,draw,verdict", *lines]).encode())
    scene.work(push(scene, watch, 1, verdicts=verdicts))
    period = labelled(scene, watch, 1)
    assert (period.labelled, period.scoring.result["failed"], scene.server.requests) == (20, 1, [])
    with later(2):
        scene.work()
    assert tables_with("hidden-id-1010") == set()


@slow
def test_text_that_another_watch_needs_stays_until_that_one_drops_it(scene):
    brief = start(scene, keep_days=1)
    long = start(scene, brief.record, name="Long", keep_days=40)
    for watch in (brief, long):
        period = labelled(scene, watch, 1)
    with later(2):
        scene.work()
    assert Scoring.objects.get() == period.scoring
    assert Dataset.objects.filter(pk=period.dataset_id, state="ready").exists()
    with later(41):
        scene.work()
    assert tables_with("Question 1010") == set()


@pytest.fixture
def sweep(monkeypatch):
    """The worker's hourly look for pushed files, so many days from now."""
    monkeypatch.setattr(tasks, "close_old_connections", lambda: None)
    monkeypatch.setattr(tasks.advance, "apply_async", lambda *args, **options: None)
    monkeypatch.setattr(tasks.discard_pushed_file, "delay", tasks.discard_pushed_file)

    def run(days):
        monkeypatch.setattr(tasks, "_sweep_at", 0.0)
        with later(days):
            tasks.dispatch()

    return run


def test_a_file_that_was_uploaded_for_a_push_goes_within_a_day_unless_a_lead_uploads_it_too(scene, sweep):
    given = {"actor": scene.lead, "project": scene.cast.project}
    for week, for_watch in ((1, True), (2, True), (2, False), (3, False), (3, True)):
        importing.start_import(**given, upload=file_of(traffic(week), f"{week}.jsonl"), for_watch=for_watch)
    sweep(0)
    assert Dataset.objects.count() == 3
    sweep(0.9)
    assert sorted(Dataset.objects.values_list("name", flat=True)) == ["2", "3"]


@slow
def test_a_large_file_whose_verdicts_never_come_again_goes(scene, sweep, monkeypatch):
    dataset = scene.cast.dataset(items())
    watch = start(scene, scene.record(dataset=dataset, judges=[upload_verdicts(scene, dataset, items())]), keep_days=1)
    monkeypatch.setattr(importing, "SMALL_BYTES", 0)
    with pytest.raises(Refused, match="still being imported"):
        push(scene, watch, 1, verdicts=SimpleUploadedFile("verdicts.csv", b"item_id,verdict"))
    importing.run_import(importing.due().get().pk)
    assert tables_with("Question 1010")
    sweep(1)
    assert tables_with("Question 1010") == set()


@slow
def test_a_periods_file_stays_with_its_watch_and_goes_after_the_watchs_validation(scene, sweep):
    watch = start(scene, keep_days=30)
    labelled(scene, watch, 1)
    scene.work(actions.push(actor=scene.lead, watch=watch, items=scene.cast.dataset(traffic(2))))
    sweep(1)
    assert Dataset.objects.count() == 3
    deleting.delete_round(actor=scene.lead, round=watch.record.entrant.round)
    sweep(1)
    assert (Dataset.objects.count(), tables_with("Question 1010"), tables_with("Question 1020")) == (1, set(), set())


@slow
def test_a_file_that_a_draft_rests_on_goes_after_that(scene, sweep):
    period = scene.work(push(scene, start(scene, keep_days=1), 1))
    draft = scene.draft(dataset=Dataset.objects.get(pk=period.dataset_id))
    with later(2):
        scene.work()
    sweep(2)
    assert tables_with("Question 1010")
    deleting.delete_round(actor=scene.lead, round=draft)
    sweep(2)
    assert tables_with("Question 1010") == set()


@slow
def test_only_a_period_without_labels_can_be_removed(scene):
    watch = start(scene)
    counted, wrong = labelled(scene, watch, 1), scene.work(push(scene, watch, 2))
    with pytest.raises(Refused, match="count towards the alarm"):
        actions.remove_period(actor=scene.lead, period=counted)
    actions.remove_period(actor=scene.lead, period=wrong)
    assert (list(Period.objects.all()), tables_with("Question 1020")) == ([counted], set())


@slow
def test_a_cancelled_spot_check_shows_at_once_as_missing_labels(scene):
    period = scene.work(push(scene, start(scene), 1))
    rounds.cancel(actor=scene.lead, round=check_of(period))
    assert state(period) == "labels missing"


@slow
def test_deleting_a_watch_takes_its_periods_text(scene):
    watch = start(scene)
    labelled(scene, watch, 1)
    actions.delete(actor=scene.lead, watch=watch)
    scene.work()
    assert (Watch.objects.count(), Point.objects.count(), tables_with("Question 1010")) == (0, 0, set())


@slow
def test_deleting_the_project_takes_its_watches(scene):
    labelled(scene, start(scene), 1)
    deleting.delete_project(actor=scene.cast.admin, project=scene.cast.project)
    assert (Watch.objects.count(), Point.objects.count(), Run.objects.count()) == (0, 0, 0)


@slow
def test_a_watch_rests_until_its_next_recheck(scene):
    watch = start(scene, recheck_days=30)
    labelled(scene, watch, 1)
    assert watch.due_at.date() == (watch.created_at + timedelta(30)).date()
    assert (waking.read_signs(), Recheck.objects.count()) == ({}, 0)
    with later(31):
        scene.work()
    assert Recheck.objects.get().moved is False
    assert AuditEvent.objects.get(action="started a re-check of").actor == "the server"
    scene.server.respond = lambda request: says("A")
    with later(62):
        scene.work()
    assert "A re-check found" in record_status.why_moved(watch.record)
    with pytest.raises(Refused, match="A re-check found"):
        actions.push(actor=scene.lead, watch=watch, items=file_of(traffic(2)))


def test_two_watches_on_one_record_cannot_share_a_name(scene):
    first = start(scene, name="Replies")
    with pytest.raises(BadInput, match="called “Replies” already"):
        start(scene, first.record, name="Replies")
    second = start(scene, first.record, name="Tickets")
    with pytest.raises(BadInput, match="called “Replies” already"):
        actions.change(actor=scene.lead, watch=second, name="Replies")
    assert actions.change(actor=scene.lead, watch=second, size=30).name == "Tickets"
