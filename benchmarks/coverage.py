"""How often the headline 95% intervals hold the truth. About five minutes: `python -m benchmarks.coverage`."""

import itertools

import numpy as np

from benchmarks.coverage_world import World, covers, percent, print_table
from blindcheck.stats.binary import Posterior
from blindcheck.stats.intervals import Draws

RUNS = 2000
PREVALENCES = (0.03, 0.1, 0.3, 0.5)
JUDGES = ((0.7, 0.7), (0.7, 0.95), (0.95, 0.7), (0.85, 0.85), (0.95, 0.95), (0.99, 0.99))


def coverage(world, stratified, runs):
    """Mean labelled items, and coverage as judges × (kappa, sensitivity, specificity).

    A stratified sample has three rows: the judge that cut the strata, another as good, and the first without weights.
    """
    rng, sizes, covered = world.generator(), [], []
    for seed in range(runs):
        items, design = world.run(rng, stratified).look()
        cases = [(items.judge, design)]
        if stratified:
            cases += [(world.judge_again(rng, items), design), (items.judge, None)]
        sizes.append(len(items.gold))
        covered.append([_covered(world, Posterior(items.gold, *case, Draws(seed=seed))) for case in cases])
    return np.mean(sizes), np.mean(covered, axis=0)


def _covered(world, table):
    return [covers(getattr(table, name)(), truth) for name, truth in world.truth.items()]


def row(prevalence, judge):
    world = World(prevalence, *judge)
    (plain, (random,)), (fewer, (own, other, naive)) = (coverage(world, kind, RUNS) for kind in (False, True))
    cells = (f"{plain:.0f}", percent(*random), f"{fewer:.0f}", percent(*own), percent(*other), percent(naive[1]))
    return (f"{prevalence:.0%}", world.name, *cells)


if __name__ == "__main__":
    header = ["Prevalence", "Judge", "Items, random", "Random", "Items, stratified", "Stratifying judge"]
    header += ["Another judge", "Sensitivity without weights"]
    print_table(header, itertools.starmap(row, itertools.product(PREVALENCES, JUDGES)))
