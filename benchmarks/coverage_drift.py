"""How often a re-check says that a judge has moved. About two minutes: `python -m benchmarks.coverage_drift`."""

import numpy as np

from benchmarks.coverage_world import World, percent, print_table
from blindcheck.stats import sampling
from blindcheck.stats.design import Design
from blindcheck.stats.drift import drift, recheck_draws

RUNS = 1000
ORDERS, POOL = 2, 2500
CHANGES = {
    "None": lambda rng, chance: chance,
    "3% of items flip": lambda rng, chance: np.where(rng.random(len(chance)) < 0.03, 1 - chance, chance),
    "10% of items flip": lambda rng, chance: np.where(rng.random(len(chance)) < 0.1, 1 - chance, chance),
    "A fifth of replies are guesses": lambda rng, chance: 0.8 * chance + 0.1,
}


def alarms(world, draws, stratified, change, runs):
    """The share of re-checks that find a move. Strata come from the old verdicts, as they do in a record."""
    rng, moved = world.generator(), []
    for seed in range(runs):
        pool = world.draw(rng, POOL)
        chance = world.chance_positive[pool.gold.astype(int), pool.ease]
        old = rng.random((POOL, ORDERS, draws)) < chance[:, None, None]
        picks = old.mean(axis=2) > 0.5
        call = np.where(picks[:, 0] == picks[:, 1], picks[:, 0], sampling.NO_CALL)
        strata = sampling.stratify(call, old.all(axis=(1, 2)) | ~old.any(axis=(1, 2)), POOL // sampling.POOL_FACTOR)
        order = sampling.serving_order(strata.stratum, seed) if stratified else sampling.random_order(POOL, seed)
        served = order[: sampling.stop_at(pool.gold[order])]
        design = Design.from_pool(strata.stratum[served], strata.sizes) if stratified else None
        new = rng.random((len(served), ORDERS, recheck_draws(draws))) < change(rng, chance[served])[:, None, None]
        moved.append(drift(old[served], new, [1], pool.gold[served], design, seed).moved)
    return np.mean(moved)


def row(prevalence, stratified, draws):
    world = World(prevalence, 0.9, 0.9)
    shares = (alarms(world, draws, stratified, c, RUNS if name == "None" else RUNS // 5) for name, c in CHANGES.items())
    return (f"{prevalence:.0%}", "stratified" if stratified else "random", draws, *map(percent, shares))


if __name__ == "__main__":
    cases = [(0.5, False), (0.1, False), (0.1, True)]
    print_table(["Prevalence", "Sample", "Draws", *CHANGES], (row(*case, k) for case in cases for k in (1, 5)))
