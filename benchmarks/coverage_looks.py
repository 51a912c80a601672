"""How often a judge exactly on a bound is "met" over three looks. About five minutes:
`python -m benchmarks.coverage_looks`.
"""

import itertools

import numpy as np

from benchmarks.coverage_world import World, percent, print_table
from blindcheck.stats.binary import Posterior
from blindcheck.stats.criteria import Criteria, decide, look_level
from blindcheck.stats.intervals import Draws
from blindcheck.stats.sampling import MIN_PER_CLASS

RUNS = 3000
PREVALENCES = (0.03, 0.1, 0.5)
JUDGES = ((0.7, 0.95), (0.8, 0.8), (0.9, 0.9))


def wrongly_met(world, stratified, runs):
    """As judges × (kappa, sensitivity, specificity). Each bound is the only criterion, which is the worst case."""
    rng, met = world.generator(), []
    for seed in range(runs):
        run = world.run(rng, stratified)
        looks = [run.look(min_per_class=MIN_PER_CLASS * 2**k) for k in range(3)]
        judges = [looks[-1][0].judge] + ([world.judge_again(rng, looks[-1][0])] if stratified else [])
        met.append([_met(world, looks, judge, seed) for judge in judges])
    return np.mean(met, axis=0)


def _met(world, looks, judge, seed):
    results = dict.fromkeys(world.truth, "inconclusive")
    for look, (items, design) in enumerate(looks, 1):
        table = Posterior(items.gold, judge[: len(items.gold)], design, Draws(seed=seed, conf=look_level(look)))
        for name, truth in world.truth.items():
            if results[name] == "inconclusive":
                criteria = Criteria(**{f"min_{name}": truth})
                results[name] = decide(criteria, n=table.n, **{name: getattr(table, name)()}).result
    return [result == "met" for result in results.values()]


def row(prevalence, judge):
    world = World(prevalence, *judge)
    shares = [*wrongly_met(world, False, RUNS), *wrongly_met(world, True, RUNS)]
    return (f"{prevalence:.0%}", world.name, *(percent(*each) for each in shares))


if __name__ == "__main__":
    header = ["Prevalence", "Judge", "Random", "Stratifying judge", "Another judge"]
    print_table(header, itertools.starmap(row, itertools.product(PREVALENCES, JUDGES)))
