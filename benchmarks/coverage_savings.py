"""What stratifying saves and costs at 10% prevalence. About a minute: `python -m benchmarks.coverage_savings`."""

import numpy as np

from benchmarks.coverage_world import DRAWS, World, print_table
from blindcheck.stats.binary import Posterior
from blindcheck.stats.intervals import Draws

RUNS = 1500
JUDGES = ((0.7, 0.7), (0.85, 0.85), (0.7, 0.95), (0.9, 0.9), (0.9, 0.95), (0.95, 0.95))


def precision(world, stratified, runs, confidence=True):
    """The means of: labelled items, items judged, and the half-widths of kappa and of sensitivity."""
    rng, rows = world.generator(), []
    for seed in range(runs):
        run = world.run(rng, stratified, confidence)
        items, design = run.look()
        table = Posterior(items.gold, items.judge, design, Draws(seed=seed))
        rows.append((table.n, sum(run.sizes) or table.n, table.kappa().halfwidth, table.sensitivity().halfwidth))
    return np.mean(rows, axis=0)


def saving(random, stratified):
    """How many times more items a random sample needs for as narrow an interval on kappa."""
    return random[0] * random[2] ** 2 / (stratified[0] * stratified[2] ** 2)


def row(judge):
    world = World(0.1, *judge)
    random, stratified = precision(world, False, RUNS), precision(world, True, RUNS)
    both = np.column_stack([random, stratified]) * [[1], [DRAWS], [1], [1]]
    cells = [f"{a:,.{digits}f} → {b:,.{digits}f}" for (a, b), digits in zip(both, (0, 0, 3, 3), strict=True)]
    by_call = precision(world, True, RUNS, confidence=False)
    return (world.name, *cells, f"{saving(random, stratified):.2f}", f"{saving(random, by_call):.2f}")


if __name__ == "__main__":
    header = ["Judge", "Labelled items", "Judge calls", "Half-width, kappa", "Half-width, sensitivity"]
    print_table([*header, "Saving", "Saving, strata by call alone"], map(row, JUDGES))
