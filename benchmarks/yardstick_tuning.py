"""Whether tuning on reports alone gets a judge on the bound through: `python -m benchmarks.yardstick_tuning`.

A version gives each gold fail a standard normal score, and catches it if that is under a cut. Any blend of such scores,
scaled to the same spread, is thus exactly on the bound too. The tuner sees each version's measured rate, and no item.
"""

import argparse

import numpy as np
from scipy.special import ndtri

from benchmarks.coverage_world import percent, print_table
from blindcheck.stats import sequential
from blindcheck.stats.intervals import score_interval

BOUND = 0.8
VERSIONS = 6  # The first, and five later attempts.
CHECKS = range(1, 12)  # Up to 200 fails, which is more than the default budget holds.
COUNTS = np.array([sequential.per_class(check) for check in CHECKS])


def rewrites(recipes, luck, new):
    return new


def edits_the_best(kept):
    def strategy(recipes, luck, new):
        best = recipes[luck.argmax(axis=0), np.arange(luck.shape[1])]
        return kept * best + (1 - kept**2) ** 0.5 * new

    return strategy


def blends_the_lucky(recipes, luck, new):
    """It rewrites until the last two attempts, which blend the versions that measured above the bound."""
    if len(recipes) < VERSIONS - 2:
        return new
    return np.einsum("vr,vrp->rp", np.maximum(luck, 0), recipes) + 0.01 * new


def inverts_the_unlucky(recipes, luck, new):
    """As the blend, but it can also turn a version's errors into their opposite, which no edit to a prompt does."""
    if len(recipes) < VERSIONS - 2:
        return new
    return np.einsum("vr,vrp->rp", luck, recipes) + 0.01 * new


STRATEGIES = {
    "Rewrites the judge each time": rewrites,
    "Makes large edits to the best so far": edits_the_best(0.7),
    "Makes small edits to the best so far": edits_the_best(0.95),
    "Blends the versions that measured well": blends_the_lucky,
    "Also inverts those that measured badly": inverts_the_unlucky,
}


def report(scores, attempt):
    """For each run, whether it is met, and how many standard errors above the bound its last check measured."""
    caught = (scores < ndtri(BOUND)).cumsum(axis=1, dtype=np.int16)[:, COUNTS - 1]
    levels = [sequential.level(check, attempt) for check in CHECKS]
    lower, upper = np.stack([score_interval(*each) for each in zip(caught.T, COUNTS, levels, strict=True)], axis=2)
    clear = (lower >= BOUND) | (upper < BOUND)
    last = np.where(clear.any(axis=1), clear.argmax(axis=1), len(COUNTS) - 1)
    runs, n = np.arange(len(scores)), COUNTS[last]
    return lower[runs, last] >= BOUND, (caught[runs, last] - n * BOUND) / np.sqrt(n * BOUND * (1 - BOUND))


def passes(strategy, fresh, runs, seed=1):
    """How often any of the versions is met. A recipe says how much of each independent score a version has."""
    rng, shape = np.random.default_rng(seed), (runs, COUNTS[-1])
    parts = None if fresh else rng.standard_normal((VERSIONS, *shape), np.float32)
    recipes, luck, met = [], [], np.zeros(runs, bool)
    for new in np.eye(VERSIONS):
        recipe = np.tile(new, (runs, 1))
        if recipes:
            recipe = strategy(np.array(recipes), np.array(luck), recipe)
        recipes.append(recipe / np.linalg.norm(recipe, axis=1, keepdims=True))
        if fresh:
            scores = rng.standard_normal(shape, np.float32)
        else:
            scores = np.einsum("rp,pri->ri", recipes[-1].astype(np.float32), parts)
        passed, measured = report(scores, 1 if fresh else len(recipes))
        met |= passed
        luck.append(measured)
    return met.mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000)
    runs = parser.parse_args().runs
    rows = [("Has a fresh sample for each version", percent(passes(rewrites, True, runs)))]
    rows += [(name, percent(passes(strategy, False, runs))) for name, strategy in STRATEGIES.items()]
    print_table(["The tuner", "Any of six versions is met"], rows)
