"""Items that belong together, in a whole record."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest

from blindcheck.records.build import build, provisional
from blindcheck.records.evidence import CONTEXT, Method
from blindcheck.records.verify import verify
from tests.library.records import simulated

QUICK = Method(draws=400)


def intervals(part, path=""):
    """Every interval in a record, by its path."""
    if isinstance(part, dict) and "estimate" in part and part["lower"] is not None:
        yield path, (part["estimate"], part["lower"], part["upper"])
    if isinstance(part, dict | list):
        for key, each in part.items() if isinstance(part, dict) else enumerate(part):
            if key not in ("rows", "failing"):
                yield from intervals(each, f"{path}/{key}")


def copied(evidence, times):
    """Each item so many times over, as one cluster."""
    items = [item._replace(id=f"{item.id}/{n}", cluster=item.id) for item in evidence.items for n in range(times)]
    judges = [
        replace(judge, judgements={item.id: judge.judgements[item.cluster] for item in items})
        for judge in evidence.judges
    ]
    pool = {name: size * times for name, size in evidence.sample.pool.items()}
    return replace(evidence, items=items, judges=judges, cluster_by="copy", sample=replace(evidence.sample, pool=pool))


@pytest.fixture(params=["random", "stratified"])
def evidence(request):
    every = simulated.with_every_part()
    return every if request.param == "stratified" else replace(every, sample=replace(every.sample, pool={}))


def test_with_one_item_to_a_cluster_no_figure_moves(evidence):
    alone, plain = build(simulated.in_clusters(evidence, 1), None, QUICK), replace(evidence, cluster_by=None)
    assert dict(intervals(alone)) == dict(intervals(build(plain, None, QUICK)))
    assert alone["clusters"]["treated_as"] == "items"


def test_clusters_move_no_estimate_and_narrow_no_interval(evidence):
    clustered, plain = (dict(intervals(build(e, None, QUICK))) for e in (evidence, replace(evidence, cluster_by=None)))
    assert clustered.keys() == plain.keys()
    for path, (estimate, lower, upper) in plain.items():
        assert clustered[path][0] == estimate and clustered[path][1] <= lower and clustered[path][2] >= upper, path


def test_copies_of_an_item_say_no_more_than_the_item_in_any_interval(evidence):
    once = dict(intervals(build(replace(evidence, cluster_by=None), None, QUICK)))
    copies = dict(intervals(build(copied(evidence, 9), None, QUICK)))
    assert len(once) > 150
    for path, (_, lower, upper) in once.items():
        assert copies[path][2] - copies[path][1] >= 0.7 * (upper - lower), path


def test_criteria_are_decided_with_the_clusters():
    copies = copied(simulated.evidence(110, (0.88,)), 12)
    assert build(replace(copies, cluster_by=None))["criteria"]["result"] != "inconclusive"
    assert build(copies)["criteria"]["result"] == "inconclusive"


def test_under_20_clusters_each_is_a_segment_and_no_interval_moves():
    evidence = simulated.evidence(190)
    record = build(simulated.in_clusters(evidence, 10))
    assert record["clusters"] == {"by": "conversation_id", "n": 19, "largest": 10, "treated_as": "segments"}
    assert record["kappa"] == build(evidence)["kappa"]
    assert record["segment_by"] == ["topic", "conversation_id"]
    assert {group["name"] for group in record["segments"]["columns"][1]["groups"]} == {f"c{n}" for n in range(19)}
    assert verify(record).intact
    assert build(simulated.in_clusters(simulated.evidence(200), 10))["clusters"]["treated_as"] == "draws"


@pytest.mark.parametrize("contexts", [1, 4, 40])
def test_the_text_of_a_context_stays_out_of_the_record(contexts):
    evidence = simulated.evidence(160)
    items = [item._replace(cluster=f"secret {place % contexts}") for place, item in enumerate(evidence.items)]
    record = build(replace(evidence, items=items, cluster_by=CONTEXT))
    assert record["clusters"]["n"] == contexts and "secret" not in json.dumps(record)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_lopsided_clusters_and_weights_give_sound_intervals(seed):
    rng = random.Random(seed)
    evidence = simulated.evidence(
        rng.choice([45, 150]), (rng.choice([0.5, 0.9, 1]),), seed=seed, prevalence=rng.random()
    )
    alone, weighted = rng.choice([0.5, 0.9]), rng.random() < 0.5
    items = [
        item._replace(
            cluster=None if rng.random() < alone else rng.choice([item.gold, item.groups[0]]),
            inclusion_prob=10 ** -rng.uniform(0, 4) if weighted else None,
        )
        for item in evidence.items
    ]
    figures = provisional(replace(evidence, items=items, cluster_by="thread_id"), None, QUICK)
    json.dumps(figures, allow_nan=False)
    assert all(lower <= estimate <= upper for _, (estimate, lower, upper) in intervals(figures))


def test_a_record_without_clusters_does_not_wait_for_scipy():
    program = (
        "import sys, blindcheck;"
        "blindcheck.validate([{'human': n % 2, 'judge': n % 2} for n in range(120)]);"
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
