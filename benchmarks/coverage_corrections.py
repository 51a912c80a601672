"""How often a corrected rate's 95% interval holds the true rate. About two minutes:
`python -m benchmarks.coverage_corrections`.
"""

import itertools
from dataclasses import replace

import numpy as np

from benchmarks.coverage_world import World, covers, percent, print_table
from blindcheck.stats.correction import prediction_powered, rogan_gladen
from blindcheck.stats.intervals import Draws

RUNS = 2000
PREVALENCES = (0.03, 0.1, 0.5)
JUDGES = ((0.7, 0.7), (0.7, 0.95), (0.85, 0.85), (0.95, 0.95))
NEW_ITEMS, NEW_PREVALENCE, SPOT_CHECK = 2000, 0.3, 30


def coverage(world, stratified, runs):
    """Coverage by method, and the share of Rogan-Gladen corrections refused, which its coverage leaves out."""
    rng, elsewhere = world.generator(), replace(world, prevalence=NEW_PREVALENCE)
    covered = {"ppi": [], "normal": [], "rogan_gladen": [], "refused": [], "spot": []}
    for seed in range(runs):
        run, draws = world.run(rng, stratified), Draws(seed=seed)
        items, design = run.look()
        powered = prediction_powered(items.gold, items.judge, run.items.judge[len(items.gold) :], design, draws)
        covered["ppi"].append(covers(powered.corrected, world.prevalence))

        scored = elsewhere.draw(rng, NEW_ITEMS)
        moved = rogan_gladen(items.gold, items.judge, int(scored.judge.sum()), NEW_ITEMS, design, draws).corrected
        covered["refused"].append(moved.estimate is None)
        if moved.estimate is not None:
            covered["rogan_gladen"].append(covers(moved, NEW_PREVALENCE))

        if not stratified:
            checked, rest = run.items[:SPOT_CHECK], run.items.judge[SPOT_CHECK:]
            spot = prediction_powered(checked.gold, checked.judge, rest, None, draws)
            covered["spot"].append(covers(spot.corrected, world.prevalence))
            covered["normal"].append(covers(spot.normal, world.prevalence))
    return {name: np.mean(values) for name, values in covered.items() if values}


def row(prevalence, judge):
    world = World(prevalence, *judge)
    random, stratified = coverage(world, False, RUNS), coverage(world, True, RUNS)
    pairs = (percent(random[name], stratified[name]) for name in ("ppi", "rogan_gladen", "refused"))
    return (f"{prevalence:.0%}", world.name, *pairs, percent(random["spot"]), percent(random["normal"]))


if __name__ == "__main__":
    header = ["Prevalence", "Judge", "PPI++", "Rogan–Gladen", "Refused", "Spot check", "Spot check, normal interval"]
    print_table(header, itertools.starmap(row, itertools.product(PREVALENCES, JUDGES)))
