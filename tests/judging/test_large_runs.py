"""Uploads, deletes and calls are bounded by size, and a crash in the midst of one loses nothing."""

import tracemalloc

import pytest
from django.db import connections
from django.db.models import PROTECT, ProtectedError
from django.test.utils import CaptureQueriesContext

from accounts.leases import Lease
from blindcheck.errors import BadInput, Refused
from judging import actions, deleting, imported, ledger, queries, sizes, tasks
from judging.models import Call, Run, RunItem
from tests.endpoint import serve
from tests.judging.runs import config, endpoint_at, items, longer, start, values, with_database, work

pytestmark = [with_database, pytest.mark.usefixtures("quick")]


class Killed(BaseException):
    pass


def verdicts(numbers, value="old"):
    return ((f"i{number}", order, 0, value) for order in (1, 2) for number in numbers)


def peak_megabytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.fixture
def between_chunks(monkeypatch):
    """Makes an upload's chunks two items long, and runs the given function before each but the first."""

    def arrange(action):
        real, seen = imported._new_among, []

        def new_among(*args):
            if seen:
                action()
            seen.append(1)
            return real(*args)

        monkeypatch.setattr(imported, "ITEMS_AT_ONCE", 2)
        monkeypatch.setattr(imported, "_new_among", new_among)

    return arrange


def test_further_items_and_their_reasons_can_be_uploaded():
    run = start(None, 0, dataset_id=7)
    actions.import_verdicts(run=run, rows=verdicts([1, 0]))
    more = [*verdicts([0]), ("i2", 1, 0, "new", "It is \0 longer."), ("i2", 2, 0, None, None)]
    assert actions.import_verdicts(run=run, rows=more) == 2
    judged = queries.judgements(run)
    assert (list(judged), judged["i2"].verdicts[0].reason) == (["i1", "i0", "i2"], "It is \ufffd longer.")
    assert (run.dataset_id, run.items_done, run.calls_done, run.calls_failed, run.orders) == (7, 3, 6, 1, 2)


def test_a_further_order_is_refused_since_it_would_fail_the_earlier_items():
    actions.import_verdicts(run=(run := start(None, 0)), rows=[("i0", 1, 0, "old")])
    with pytest.raises(Refused, match="2 orders, and the earlier ones 1"):
        actions.import_verdicts(run=run, rows=verdicts([1]))


def test_nobody_sees_a_part_of_an_upload(between_chunks):
    actions.import_verdicts(run=(run := start(None, 0)), rows=verdicts([0]))
    actions.add_items(run=run, items=items(2))

    def seen():
        outcomes = queries.outcomes(run, ["i1"]).judgements["i1"].outcome, queries.outcomes(run, ["i2"])
        return values(run), queries.judgements(run, ["i2"]), outcomes, queries.progress(run)

    before, during = seen(), []
    between_chunks(lambda: during.append(seen()))
    actions.import_verdicts(run=run, rows=verdicts(range(1, 7)))
    assert (during, values(run)) == ([before] * 2, ["old"] * 7)


def test_a_refusal_in_the_last_chunk_takes_back_the_earlier_ones(between_chunks):
    actions.import_verdicts(run=(run := start(None, 0)), rows=verdicts([9]))
    between_chunks(lambda: actions.add_items(run=run, items=items(1)))
    with pytest.raises(Refused, match="'i9' already has other verdicts"):
        actions.import_verdicts(run=run, rows=verdicts(range(10), "new"))
    assert (values(run), queries.progress(run).items_total) == (["old", None], 2)
    assert (Call.objects.count(), RunItem.objects.count()) == (2, 2)


def test_an_upload_that_was_killed_leaves_nothing_in_the_next(between_chunks, monkeypatch):
    def die():
        raise Killed

    between_chunks(die)
    with pytest.raises(Killed):
        actions.import_verdicts(run=(run := start(None, 0)), rows=verdicts(range(6)))
    assert (Call.objects.count(), values(run)) == (4, [])
    monkeypatch.undo()
    actions.import_verdicts(run=run, rows=verdicts([1], "new"))
    assert (Call.objects.count(), values(run), run.items_total) == (2, ["new"], 1)


def test_one_upload_at_a_time():
    Lease.take(Run.objects.all(), (run := start(None, 0)).pk)
    with pytest.raises(Refused, match="are being uploaded"):
        actions.import_verdicts(run=run, rows=verdicts([0]))


def test_deleting_a_run_ends_its_upload(between_chunks):
    run = start(None, 0)
    between_chunks(lambda: actions.delete_runs([run]))
    with pytest.raises(Refused, match="None of it was kept"):
        actions.import_verdicts(run=run, rows=verdicts(range(6)))
    assert not (Call.objects.exists() or RunItem.objects.exists())


def test_an_upload_is_never_in_memory_whole():
    run, rows = start(None, 0), ((f"i{number}", 1, 0, "old", f"{number:100000}") for number in range(400))
    assert peak_megabytes(lambda: actions.import_verdicts(run=run, rows=rows)) < 30


def test_large_items_are_added_and_judged_a_few_at_a_time(monkeypatch):
    for name in ("PER_TRANSACTION", "READY_PER_RUN", "IN_FLIGHT_PER_ENDPOINT"):
        monkeypatch.setattr(sizes, name, 400_000)
    large = ((name, texts | {"question": f"{name:100000}"}) for name, texts in items(100))
    with serve(lambda body: '{"verdict": "tie"}', delay=0.01, keep=False) as server:
        work(run := start(endpoint_at(server, provider="vllm", concurrency=128), 1))
        assert peak_megabytes(lambda: actions.add_items(run=run, items=large)) < 5
        assert peak_megabytes(lambda: work(run)) < 10
    assert (values(run), server.most_in_flight <= 4) == (["tie"] * 100, True)


def test_a_delete_takes_large_items_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr(sizes, "PER_TRANSACTION", 20_000)
    with serve(longer) as server:
        run = start(endpoint_at(server), [(name, texts | {"question": "x" * 10_000}) for name, texts in items(6)])
    with CaptureQueriesContext(connections["judge"]) as sent:
        actions.delete_runs([run])
    assert sum(query["sql"].startswith("DELETE FROM judging_runitem") for query in sent) == 3


def test_a_delete_that_was_killed_frees_the_key_and_a_worker_finishes_it(monkeypatch):
    actions.import_verdicts(run=(run := start(None, 0)), rows=verdicts(range(3)))
    with monkeypatch.context() as killed:
        killed.setattr(deleting, "finish_deleting", lambda ids: None)
        actions.delete_runs([run])
    again = actions.start_run(judge=run.judge, key=run.key)
    monkeypatch.setattr(tasks, "_tidied_at", 0)
    monkeypatch.setattr(tasks.finish_deleting, "apply_async", lambda ids, **options: deleting.finish_deleting(ids))
    tasks.dispatch()
    assert (list(Run.objects.all()), Call.objects.count()) == ([again], 0)


def test_paused_and_finished_runs_cost_a_dispatcher_one_read(monkeypatch, django_assert_num_queries):
    with serve(longer) as server:
        work(start(endpoint := endpoint_at(server), 1))
        actions.pause_run(start(endpoint, 1))
        ledger.pause(Run.objects.filter(pk=start(endpoint, 1).pk), Run.Pause.OUTAGE, "Down.")
    monkeypatch.setattr(tasks, "_tidied_at", 0)
    tasks.dispatch()
    with django_assert_num_queries(1, using="judge") as sent:
        tasks.dispatch()
    assert sent[0]["sql"].startswith("SELECT")


@pytest.mark.parametrize("setting", ["schema", "extra"])
def test_a_huge_setting_is_refused_in_a_new_judge_and_opens_in_a_stored_one(setting):
    huge = config(**{setting: {"type": "object", "properties": {"verdict": {"type": "string"}}, "x": "x" * 100_000}})
    with pytest.raises(BadInput, match=f"`{setting}`: it may be at most 100,000 bytes"):
        start(None, 0, huge)
    judge = start(None, 0).judge
    type(judge).objects.update(config=huge.canonical())
    assert type(judge).objects.get().settings.hash == huge.hash


def test_a_run_that_a_validation_needs_loses_nothing_to_a_delete(monkeypatch):
    monkeypatch.setattr(Call._meta.get_field("run").remote_field, "on_delete", PROTECT)  # As a validation's row does.
    actions.import_verdicts(run=(run := start(None, 0)), rows=verdicts([0]))
    with pytest.raises(ProtectedError):
        actions.delete_runs([run])
    assert (values(run), Run.objects.get().key) == (["old"], run.key)
