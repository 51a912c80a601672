"""The other intervals and alarms, when items come in clusters: `python -m benchmarks.coverage_clusters_others`."""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.coverage_clusters import Clusters
from benchmarks.coverage_world import covers, percent, print_table
from blindcheck.stats import correction, paired, raters
from blindcheck.stats.clusters import clustered
from blindcheck.stats.drift import drift
from blindcheck.stats.intervals import Draws
from blindcheck.stats.rates import rate
from blindcheck.stats.segment_correction import by_segment
from blindcheck.stats.segments import strict_level, strict_rate

WORLDS = (Clusters(25, 12, 0.9), Clusters(40, 10, 0.9, unequal=True), Clusters(150, 4, 0.9, unequal=True))
SEGMENTS, NEW_CLUSTERS, SPOT_CHECK = 8, 100, 80


def between_raters(world, rng):
    """A function that gives the figures on one sample of people and judges, with or without its clusters."""
    cluster, gold, judge = world.draw(rng)
    first, second, other = (gold == world.happens(rng, cluster, skill) for skill in (0.95, 0.95, 0.85))
    flipped = world.happens(rng, cluster, 0.1)

    def figures(allowed, draws):
        design = clustered(None, cluster.tolist()) if allowed else None
        return {
            "Kappa, two people": raters.pair_kappa(first, second, design, draws).kappa,
            "Krippendorff's alpha": raters.alpha(raters.tally(np.c_[first, second]), "nominal", design, draws),
            "Human ceiling": paired.human_ceiling(judge, first, second, design, draws).difference,
            "Two judges compared": paired.compare_judges(gold, judge, other, design, draws).difference,
            "Swap inconsistency": rate(flipped, None, design, draws),
        }

    return figures


def corrected_rates(world, rng):
    """The same for corrected rates, whose truth is the prevalence. In one segment, the judge is only 75% right."""
    scored = replace(world, count=NEW_CLUSTERS)
    (cluster, gold, judge, _), (new_cluster, new_gold, new_judge) = world.sample(rng), scored.draw(rng)
    checked = np.isin(np.arange(len(new_gold)), rng.choice(len(new_gold), SPOT_CHECK, replace=False))
    hard, new_hard = world.happens(rng, cluster, 0.4), scored.happens(rng, new_cluster, 0.4)
    uneven = np.where(hard, gold == world.happens(rng, cluster, 0.75), judge)
    new_uneven = np.where(new_hard, new_gold == scored.happens(rng, new_cluster, 0.75), new_judge)

    def figures(allowed, draws):
        def counts(calls, among=slice(None)):
            x, n = np.bincount(new_cluster[among], calls[among]).astype(int), np.bincount(new_cluster[among])
            return (x, n) if allowed else (int(x.sum()), int(n.sum()))

        design, spot = (clustered(None, each.tolist()) if allowed else None for each in (cluster, new_cluster[checked]))
        parts = {True: counts(new_uneven, new_hard), False: counts(new_uneven, ~new_hard)}
        labelled = new_gold[checked], new_judge[checked], new_judge[~checked]
        return {
            "Rogan–Gladen": correction.rogan_gladen(gold, judge, *counts(new_judge), design, draws).corrected,
            "Rogan–Gladen by segment": by_segment(gold, uneven, hard, parts, design, draws).corrected,
            "Spot check": correction.prediction_powered(*labelled, spot, draws, by_cluster=counts(new_judge)).corrected,
        }

    return figures


def false_alarms(world, rng):
    """The same for alarms that should stay silent: each segment is on its bound, and the judge has not moved."""
    cluster, gold, judge, _ = world.sample(rng)
    segment = rng.integers(SEGMENTS, size=world.count)[cluster]
    # A judge's noise is shared within a cluster, as when it reads the question one way in one run.
    old, new = (np.stack([judge == world.happens(rng, cluster, 0.9) for _ in range(k)], 1)[:, None] for k in (1, 2))

    def alarms(allowed, draws):
        design = clustered(None, cluster.tolist()) if allowed else None
        strict = replace(draws, conf=strict_level(draws.conf, 2 * SEGMENTS))
        sides = [(segment == each) & side for each in range(SEGMENTS) for side in (gold, ~gold)]
        uppers = [strict_rate(gold == judge, among, design, strict).upper for among in sides if among.any()]
        return {
            "False alarm: a segment fails": min(uppers) < world.skill,
            "False alarm: drift": drift(old, new, [1], gold, design, draws.seed).moved,
        }

    return alarms


def measured(world, runs, parts=(between_raters, corrected_rates, false_alarms)):
    """Each figure's coverage, or each alarm's rate, as if the items were independent and with clusters."""
    rng, found = world.generator(), defaultdict(list)
    population = between_raters(replace(world, count=300_000 // world.size), rng)(False, Draws(2))
    truth = defaultdict(lambda: world.prevalence, {name: figure.estimate for name, figure in population.items()})
    for seed in range(runs):
        for part in parts:
            figures = part(world, rng)
            for allowed in (False, True):
                for name, each in figures(allowed, Draws(1000, seed)).items():
                    if isinstance(each, bool):
                        found[name, allowed].append(each)
                    elif each.estimate is not None:
                        found[name, allowed].append(covers(each, truth[name]))
    return {name: [np.mean(found[name, allowed]) for allowed in (False, True)] for name, _ in found}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    columns = [measured(world, parser.parse_args().runs) for world in WORLDS]
    header = ["Figure", *(f"{world.count} × {world.size}{', unequal' * world.unequal}" for world in WORLDS)]
    print_table(header, ((name, *(percent(*column[name]) for column in columns)) for name in columns[0]))
