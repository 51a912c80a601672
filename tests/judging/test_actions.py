import csv
from pathlib import Path

import pytest
from django.db import connections

from blindcheck.errors import BadInput, Refused
from blindcheck.judges import parse_config
from judging import actions, queries
from judging.models import Call, Endpoint, Run
from tests.endpoint import says, serve
from tests.judging.runs import PAIRWISE, config, endpoint_at, items, start, values, with_database, work

pytestmark = with_database
URL = "http://127.0.0.1:9/v1"  # Never called.


@pytest.fixture
def endpoint():
    return actions.save_endpoint(name="Ours", base_url=URL, key="sk-0123456789")


def test_a_key_is_kept_encrypted_and_never_follows_a_changed_address(endpoint):
    assert "0123456789" not in str(Endpoint.objects.values()[0])
    actions.save_endpoint(endpoint=endpoint, name="Renamed", base_url=URL, concurrency=3)
    assert (endpoint.read_key(), endpoint.concurrency) == ("sk-0123456789", 3)
    with pytest.raises(BadInput, match="Enter the key again"):
        actions.save_endpoint(endpoint=endpoint, name="Renamed", base_url="http://127.0.0.1:10/v1")
    assert actions.save_endpoint(endpoint=endpoint, name="Renamed", base_url=URL, key="").read_key() == ""


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "Ours"}, "already an endpoint"),
        ({"base_url": "localhost:8000"}, "http://"),
        ({"base_url": "", "provider": "azure"}, "address"),
        ({"key": "sk-one\nsk-two"}, "Copy it again"),
        ({"key": "sk-one", "api_key_env": "MY_KEY"}, "not both"),
        ({"api_key_env": "BLINDCHECK_MASTER_KEY"}, "own secrets"),
        ({"concurrency": 0}, "`concurrency`"),
    ],
)
def test_a_bad_endpoint_is_refused(endpoint, settings, message):
    with pytest.raises(BadInput, match=message):
        actions.save_endpoint(**{"name": "New", "base_url": URL} | settings)


def test_pages_are_not_offered_a_commands_endpoint(endpoint):
    actions.save_endpoint(name="command:1", base_url=URL, command_line=True)
    assert list(Endpoint.objects.offered()) == [endpoint]


def test_a_missing_key_pauses_the_run_and_names_its_variable():
    run = start(actions.save_endpoint(name="Ours", base_url=URL, api_key_env="NOT_SET_ANYWHERE"), 1)
    assert "NOT_SET_ANYWHERE is not set" in work(run).pause_reason


def test_adding_items_can_be_repeated(endpoint):
    run = start(endpoint, 600)
    assert actions.start_run(judge=run.judge, key=run.key) == run
    assert actions.add_items(run=run, items=items(700) + items(700)) == 100
    progress = queries.progress(run)
    assert (progress.items_total, progress.calls_total, Call.objects.count()) == (700, 1400, 1400)
    assert queries.judgements(run) == queries.judgements(run, ["i1", "unknown"]) == {}


def test_a_cancelled_run_stays_cancelled(endpoint):
    actions.cancel_run(run := start(endpoint, 1))
    actions.pause_run(run)
    assert (actions.add_items(run=run, items=items(2)), run.state) == (0, "cancelled")
    with pytest.raises(Refused):
        actions.resume_run(run)


def test_a_one_order_comparison_can_be_imported_but_not_run(endpoint):
    judge = parse_config(PAIRWISE | {"orders": 1}, imported=True)
    with pytest.raises(BadInput, match="at least 2"):
        start(endpoint, 0, judge)
    actions.import_verdicts(run=(run := start(None, 0, judge)), rows=[("x", 1, 0, "New")])
    assert (values(run), queries.judgements(run)["x"].swap_checked) == (["new"], False)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("y", 1, 0, "A"), "not one of: old, new, tie"),
        (("x", 1, 0, "old"), "two verdicts"),
        (("y", 0, 0, "old"), "order"),
    ],
)
def test_an_import_is_all_or_nothing(row, message):
    with pytest.raises(BadInput, match=message):
        actions.import_verdicts(run=start(None, 0), rows=[("x", 1, 0, "old"), row])
    assert not Call.objects.exists()


def test_imported_verdicts_cannot_be_changed_and_a_missing_one_fails_its_item():
    run, rows = start(None, 0), [("i0", 1, 0, "old"), ("i0", 2, 0, "old"), ("i1", 1, 0, "old")]
    assert (actions.import_verdicts(run=run, rows=rows), actions.import_verdicts(run=run, rows=rows)) == (3, 0)
    with pytest.raises(Refused, match="'i1' already has other verdicts"):
        actions.import_verdicts(run=run, rows=[("i1", 1, 0, "new")])
    actions.add_items(run=run, items=items(3))
    assert [judgement.outcome for judgement in queries.judgements(run).values()] == ["answered", "failed", "failed"]
    assert queries.progress(run).items_done == 3


def test_gpt_4s_imported_llmbar_verdicts_flip_on_30_of_419(data):
    with (data / "llmbar" / "verdicts.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["judge"] == "GPT-4/Vanilla"]
    run = start(None, 0, config(fields={"candidates": ["a", "b"]}))
    actions.import_verdicts(run=run, rows=[(r["item_id"], int(r["order"]), 0, r["verdict"]) for r in rows])
    consistent = [judgement.consistent for judgement in queries.judgements(run).values()]
    assert (consistent.count(False), consistent.count(True)) == (30, 389)


def test_the_estimate_is_near_what_a_run_then_uses(quick):
    sample = [(name, texts | {"question": "Why is it so? " * 100}) for name, texts in items(5)]
    estimate = queries.estimate(config(), [texts for _, texts in sample[:2]], 5, "openai")
    with serve(lambda body: says("A", "Because. " * 25)) as server:
        progress = work(start(endpoint_at(server), sample))
    assert estimate.calls == progress.calls_paid
    assert (estimate.tokens, estimate.usd) == pytest.approx((progress.tokens, progress.usd), rel=0.2)
    assert queries.estimate(config(model="ours"), [], 5, "openai").usd is None


@pytest.mark.django_db(databases=["judge"], transaction=True)
def test_deleted_text_is_gone_from_the_files(endpoint):
    def on_disk():
        path = Path(connections["judge"].settings_dict["NAME"])
        return any(b"A longer answer" in file.read_bytes() for file in path.parent.glob(f"{path.name}*"))

    run = start(endpoint, 50)
    assert on_disk() == (connections["judge"].vendor == "sqlite")
    actions.delete_runs([run])
    assert not (on_disk() or Run.objects.exists())
