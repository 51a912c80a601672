"""Simulated people and judges, as evidence for the builder and as tables."""

import random
from collections import Counter
from dataclasses import replace

from blindcheck import gold
from blindcheck.combine import Verdict, combine
from blindcheck.judges import parse_config
from blindcheck.records.evidence import (
    Cost,
    Criteria,
    DataFile,
    Evidence,
    History,
    Item,
    Judge,
    Label,
    Question,
    Sample,
)
from blindcheck.records.judgements import summarise

USUAL = Criteria(min_kappa=0.6, min_sensitivity=0.8, min_specificity=0.8, max_swap=0.1, registered=True)
SETTINGS = {
    "model": "stand-in",
    "mode": "classify",
    "rubric": "Does the reply answer the customer's question?",
    "fields": {"context": ["question"], "candidates": ["reply"]},
}
JUDGE_FILE = """model = "stand-in"
mode = "classify"
rubric = "Does the reply answer the customer's question?"
[fields]
context = ["question"]
candidates = ["reply"]
"""
CONFIG = parse_config(SETTINGS)


def table(both, judge_alone, human_alone, neither, positive="pass", negative="fail"):
    pairs = [(positive, positive)] * both + [(positive, negative)] * judge_alone
    pairs += [(negative, positive)] * human_alone + [(negative, negative)] * neither
    return [{"id": f"i{n}", "judge": judge, "human": human} for n, (judge, human) in enumerate(pairs)]


def evidence(n=400, skills=(0.96,), *, classes=("pass", "fail"), positive=("pass",), draws=1, prevalence=None, **rest):
    """Two annotators and a tie-breaker. Each judge sees an item's true class with the chance in `skills`."""
    rng, ordinal = random.Random(rest.pop("seed", 1)), rest.get("ordinal", False)

    def seen(truth, skill):
        near = [name for name in classes if 0 < abs(classes.index(name) - classes.index(truth)) <= 1]
        return truth if rng.random() < skill else rng.choice(near)

    def judgement(truth, skill):
        belief, noise = seen(truth, skill), (1 - skill) / 3 * (1 if draws == 1 else 4)
        steady = 1 - noise * (1 if belief == truth else 4)
        listings = {1: classes, 2: classes[::-1]}
        calls = [Verdict(o, d, seen(belief, steady), listings[o]) for o in listings for d in range(draws)]
        return summarise(combine(calls, 2))

    items, truths = [], {}
    for number in range(n):
        id = f"item-{number}"
        truths[id] = truth = rng.choices(classes, prevalence and [prevalence, 1 - prevalence])[0]
        labels = [Label(f"Annotator {who}", seen(truth, 0.8 if ordinal else 0.95)) for who in (1, 2)]
        if gold.agreed([label.value for label in labels], classes if ordinal else None) is None:
            labels.append(Label("Annotator 3", seen(truth, 0.95), True))
        values = [label.value for label in labels]
        agreed = gold.agreed(values, classes if ordinal else None)
        settled = agreed or gold.drawn(values, seed=1, item_id=id)
        group, length = rng.choice(["billing", "delivery", "returns"]), rng.randrange(40, 900)
        items.append(Item(id, labels, settled, not agreed, groups=(group,), lengths=(length,)))
    judges = [
        Judge(
            name=f"stand-in {place}",
            judgements={id: judgement(truth, skill) for id, truth in truths.items()},
            config=CONFIG.canonical(),
            config_hash=CONFIG.hash,
            served_models=["stand-in-01"],
            cost=Cost(0.0004 * n * draws, 400 * n, 60 * n, 2 * n * draws),
        )
        for place, skill in enumerate(skills, 1)
    ]
    defaults = {
        "title": "Support replies",
        "group_by": ["topic"],
        "criteria": USUAL,
        "sample": Sample(dataset="replies.jsonl", dataset_size=10 * n, seed=1, registered_at="2026-03-02T09:30:00Z"),
        "history": History(simulated=True, judges_measured=len(skills)),
    }
    return Evidence(classes=classes, positive=positive, items=items, judges=judges, **defaults | rest)


def stratified(pool, size):
    """A sample of about `size` from the evidence `pool`, by the square root of each of the first judge's strata."""
    calls = pool.judges[0].judgements
    items = [item._replace(stratum=f"judge said {calls[item.id].value or 'nothing'}") for item in pool.items]
    sizes, taken, sample = Counter(item.stratum for item in items), Counter(), []
    for item in items:
        if taken[item.stratum] < size * sizes[item.stratum] ** 0.5 / sum(each**0.5 for each in sizes.values()):
            taken[item.stratum] += 1
            sample.append(item)
    design = replace(pool.sample, stratified_by=pool.judges[0].name, pool=dict(sizes))
    return replace(pool, items=sample, sample=design)


def in_clusters(evidence, size, by="conversation_id"):
    items = [item._replace(cluster=f"c{place // size}") for place, item in enumerate(evidence.items)]
    return replace(evidence, items=items, cluster_by=by)


def with_every_part():
    """A stratified sample on a scale, with clusters, two segment columns, two judges and three people."""
    pool = evidence(260, (0.9, 0.8), classes=tuple("1234"), positive=("3", "4"), ordinal=True, draws=2)
    sample = stratified(in_clusters(pool, 4), 170)
    items = [
        item._replace(
            groups=(*item.groups, "short" if item.lengths[0] < 400 else "long"),
            labels=[*item.labels[:2], Label("Annotator 3", item.gold)],
        )
        for item in sample.items
    ]
    return replace(
        sample,
        items=items,
        group_by=["topic", "length"],
        question=Question("helpful", SETTINGS["rubric"]),
        criteria=replace(USUAL, ceiling_margin=0.2, no_failing_segment=True),
        sample=replace(sample.sample, files=[DataFile("replies.jsonl", "0" * 64, 2600, len(items))]),
    )
