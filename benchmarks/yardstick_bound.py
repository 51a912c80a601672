"""A judge exactly on a bound, over every check that a round can make: `python -m benchmarks.yardstick_bound`.

Each bound is the only criterion, which is the worst case.
"""

import argparse

import numpy as np

from benchmarks.coverage_clusters import FIGURES, Clusters
from benchmarks.coverage_world import percent, print_table
from blindcheck.stats import sampling, sequential
from blindcheck.stats.binary import Posterior, own_draws
from blindcheck.stats.clusters import with_clusters
from blindcheck.stats.criteria import Criteria, decide
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import Draws
from blindcheck.stats.planner import Guess, expected_sample

SKILL = 0.8
MOST = sequential.per_class(sequential.MOST_CHECKS)
# Most checks are far from clear. A much narrower interval that still holds the bound shows so, from few draws.
GLANCE = {0.95: 0.8, 0.985: 0.9, 0.995: 0.95, 0.999: 0.97}


def independent(fails, sample):
    """The truth, and a function that makes one run's gold, calls and designs."""
    guess = Guess(1 - fails, SKILL, SKILL)
    expected, pool = expected_sample(guess, 10**9)
    pools = -(-round(1.1 * MOST / fails) // pool)

    def run(rng):
        gold = rng.random(pools * pool) >= fails
        calls, other = gold == (rng.random((2, len(gold))) < SKILL)
        if sample == "random":
            return gold, calls, lambda items: None
        strata = sampling.stratify(calls, None, expected).stratum
        starts, seed = range(0, len(gold), pool), int(rng.integers(2**32))
        order = np.concatenate([start + sampling.serving_order(strata[start : start + pool], seed) for start in starts])
        served = strata[order]

        def design(items):
            return Design.from_pool(served[:items], np.bincount(served[: -(-items // pool) * pool]))

        return gold[order], (calls if sample == "stratified" else other)[order], design

    return guess.figures, run


def in_clusters(count, size):
    """Items are drawn at random from a dataset of clusters, so the sample's clusters grow as it goes on."""
    world = Clusters(count, size, SKILL)

    def run(rng):
        order = sampling.random_order(count * size, int(rng.integers(2**32)))
        cluster, gold, calls = (each[order] for each in world.draw(rng))
        return gold, calls, lambda items: with_clusters(None, np.unique(cluster[:items], return_inverse=True)[1])

    return world.truth, run


def results(truth, gold, calls, design_of):
    found = dict.fromkeys(FIGURES, "inconclusive")
    rarer = np.minimum(np.cumsum(gold), np.cumsum(~gold))
    for check in range(1, sequential.MOST_CHECKS + 1):
        items = int(np.searchsorted(rarer, sequential.per_class(check))) + 1
        if items > len(gold):
            break
        sample, design = (gold[:items], calls[:items]), design_of(items)
        glance = Posterior(*sample, design, Draws(count=200, conf=GLANCE[sequential.level(check)]))
        full = None
        for name in FIGURES:
            if found[name] == "inconclusive" and _result(glance, name, truth) != "inconclusive":
                full = full or Posterior(*sample, design, own_draws(*sample, sequential.draws_at(check, Draws())))
                found[name] = _result(full, name, truth)
    return list(found.values())


def _result(table, name, truth):
    return decide(Criteria(**{f"min_{name}": truth[name]}), n=table.n, **{name: getattr(table, name)()}).result


def shares(truth, run, runs, seed):
    """For each figure, how often it is met, and how often its final interval holds the truth."""
    rng = np.random.default_rng(seed)
    found = np.array([results(truth, *run(rng)) for _ in range(runs)])
    return np.mean(found == "met", axis=0), np.mean(found == "inconclusive", axis=0)


def rows(runs):
    cases = {
        f"{fails:.0%} fails, {sample}": independent(fails, sample)
        for fails, samples in (
            (0.5, ["random", "stratified"]),
            (0.1, ["random", "stratified", "stratified by another judge"]),
        )
        for sample in samples
    }
    cases |= {f"{count:,} clusters of {size}": in_clusters(count, size) for count, size in ((170, 50), (2800, 3))}
    for seed, (name, case) in enumerate(cases.items()):
        yield name, *(percent(*each) for each in shares(*case, runs, seed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    print_table(["Sample", "Wrongly met", "Final interval covers"], rows(parser.parse_args().runs))
