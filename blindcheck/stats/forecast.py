"""One question's checks, simulated from a guess, quickly enough for a page that asks at every keystroke.

Runs are simulated on a table's four cells, and the record's drawn intervals are approximated by formula. Strata are
taken to be the judge's two calls; strata that also use its confidence do somewhat better than forecast.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindcheck.stats import sequential
from blindcheck.stats.binary import OTHER_JUDGE_TAILS, kappa_of
from blindcheck.stats.criteria import Criteria
from blindcheck.stats.intervals import Floats, score_interval, z_score
from blindcheck.stats.sampling import MIN_PER_CLASS, items_for, pool_size

RUNS = 500


@dataclass(frozen=True)
class Guess:
    """`swap` is the judge's swap inconsistency, if there is a guess at it."""

    prevalence: float
    sensitivity: float
    specificity: float
    swap: float | None = None

    def __post_init__(self) -> None:
        if not 0.0001 <= self.prevalence <= 0.9999:
            raise ValueError("The share of positive items must lie between 0.01% and 99.99%.")
        if not (0 < self.sensitivity <= 1 and 0 < self.specificity <= 1 and 0 <= (self.swap or 0) <= 1):
            raise ValueError("The judge's rates must be above 0% and at most 100%.")

    def table(self) -> Floats:
        p, sensitivity, specificity = self.prevalence, self.sensitivity, self.specificity
        return np.array([p * sensitivity, (1 - p) * (1 - specificity), p * (1 - sensitivity), (1 - p) * specificity])

    @property
    def figures(self) -> dict[str, float]:
        """By the names of the criteria that can be planned for."""
        figures = {
            "kappa": float(kappa_of(self.table())),
            "sensitivity": self.sensitivity,
            "specificity": self.specificity,
        }
        return figures if self.swap is None else figures | {"swap": self.swap}


class Strata(NamedTuple):
    """A sample that is drawn by the judge's calls on one question, from pools of so many items."""

    guess: Guess
    pool: int
    own: bool  # Whether that is the question being forecast. Any other is taken to be unrelated to it.


class Runs(NamedTuple):
    """Simulated runs of one question. Each array is checks × runs."""

    items: Floats  # Labelled by that check.
    met: NDArray[np.bool_]  # With no criterion to plan for, it is met.
    not_met: NDArray[np.bool_]
    halfwidths: dict[str, Floats]


def expected_sample(
    guess: Guess, dataset_size: int, min_per_class: int = MIN_PER_CLASS, size: int | None = None
) -> tuple[int, int]:
    """A stratified sample's expected size, and its pool's. The pool should hold each class's minimum twice over."""
    served = _served(guess.table(), 1, 0)
    items = max(items_for(min_per_class, min_per_class, served[0] + served[2]), size or 0)
    ample = items_for(2 * min_per_class, 2 * min_per_class, guess.prevalence)
    pool = max(pool_size(items, dataset_size), min(ample, dataset_size))
    # Where a stratum runs out, the rest of the rare class comes more slowly.
    sizes = np.unique(np.geomspace(min(items, pool), pool, 200).round())
    enough = _rarer(_served(guess.table(), pool, sizes) * sizes) >= min_per_class - 1e-6
    return int(sizes[enough.argmax() if enough.any() else -1]), pool


@lru_cache(maxsize=256)  # A keystroke changes one question's guess, and leaves the others' runs as they were.
def simulate(
    guess: Guess, criteria: Criteria, strata: Strata | None, counts: tuple[int, ...], size: int, seed: int
) -> Runs:
    """`counts` are the gold labels of each class at each check, and `size` the least number of items at the first."""
    rng, own = np.random.default_rng(seed), strata is not None and strata.own
    cells, steps = np.zeros((4, RUNS), np.int64), []
    for count, served in zip(counts, _served_between_checks(guess, strata, counts, size), strict=True):
        cells = cells + _further_cells(rng, cells, served, count, size)
        steps.append(cells)
    tables = np.stack(steps, axis=1)
    items = tables.sum(axis=0)

    levels = [sequential.level(check) for check in range(1, len(counts) + 1)]
    if strata and own:
        pools = strata.pool * np.ceil(items.mean(axis=1, keepdims=True) / strata.pool)
        called = min(guess.table()[:2].sum(), 1)
        called = called + rng.standard_normal(RUNS) * np.sqrt(called * (1 - called) / pools)
        limits = _drawn_limits(tables, levels, np.clip(called, 0.5 / pools, 1 - 0.5 / pools), pools)
    elif strata:
        stricter = [1 - OTHER_JUDGE_TAILS * (1 - level) for level in levels]
        limits = _drawn_limits(_as_if_weighted(tables, guess, strata, items.mean(axis=1)), stricter)
    else:
        tp, fp, fn, tn = tables
        limits = _drawn_limits(tables, levels, rates=False)
        limits |= {"sensitivity": _wilson(tp, tp + fn, levels), "specificity": _wilson(tn, tn + fp, levels)}
    if guess.swap is not None:
        flips = rng.binomial(np.diff(items, axis=0, prepend=0), guess.swap).cumsum(axis=0)
        limits["swap"] = _wilson(flips, items, levels)

    met, not_met = np.ones(items.shape, bool), np.zeros(items.shape, bool)
    for name, side, bound in criteria.bounds():
        if name in limits:
            lower, upper = limits[name]
            met &= lower >= bound if side == "min" else upper <= bound
            not_met |= upper < bound if side == "min" else lower > bound
    return Runs(
        items.astype(float), met, not_met, {name: (upper - lower) / 2 for name, (lower, upper) in limits.items()}
    )


def _rarer(table: Floats) -> Floats:
    return np.minimum(table[0] + table[2], table[1] + table[3])


def _served(table: Floats, pool: int, items: float | Floats) -> Floats:
    """The table of the first `items` served from stratified pools, as shares. An array gives cells × items."""
    calls = np.maximum(table.reshape(2, 2).sum(axis=1), 1e-12)
    served = np.maximum(items, 1e-9)
    rest = served % pool
    steady = rest * math.sqrt(calls[0]) / np.sqrt(calls).sum()
    positive = (np.clip(steady, rest - calls[1] * pool, calls[0] * pool) + calls[0] * (served - rest)) / served
    shares = np.array([positive, positive, 1 - positive, 1 - positive])
    return (shares.T * table / calls.repeat(2)).T


def _served_between_checks(guess: Guess, strata: Strata | None, counts: tuple[int, ...], size: int) -> list[Floats]:
    """The table of the items that each check adds, as shares. It changes when a stratum runs out."""
    table = guess.table()
    if strata is None or not strata.own:
        return [table] * len(counts)
    sizes = np.geomspace(counts[0], 2 * counts[-1] / _rarer(table) + size, 400)
    found = np.maximum.accumulate(_rarer(_served(table, strata.pool, sizes)) * sizes)
    ends = np.maximum(np.interp(counts, found, sizes), size) + np.arange(len(counts), dtype=float)
    added = np.maximum(np.diff(_served(table, strata.pool, ends) * ends, prepend=0), 0) + 1e-6 * table[:, None]
    return list((added / added.sum(axis=0)).T)


def _further_cells(
    rng: np.random.Generator, cells: NDArray[np.int64], served: Floats, count: int, size: int
) -> NDArray[np.int64]:
    """What each run adds to its cells (4 × RUNS) until it stops as `stop_at` does."""
    share = served[0] + served[2]

    def others_met_on_the_way(wanted: NDArray[np.int64], chance: float) -> NDArray[np.int64]:
        found = np.zeros(RUNS, np.int64)
        found[wanted > 0] = rng.negative_binomial(wanted[wanted > 0], chance)
        return found

    positives = np.maximum(count - cells[0] - cells[2], 0)
    negatives = others_met_on_the_way(positives, share)
    lacking = np.maximum(count - cells[1] - cells[3] - negatives, 0)
    positives, negatives = positives + others_met_on_the_way(lacking, 1 - share), negatives + lacking
    further = np.maximum(size - cells.sum(axis=0) - positives - negatives, 0)
    more_positives = rng.binomial(further, share)
    positives, negatives = positives + more_positives, negatives + further - more_positives
    tp = rng.binomial(positives, served[0] / share)
    fp = rng.binomial(negatives, served[1] / (served[1] + served[3]))
    return np.array([tp, fp, positives - tp, negatives - fp])


def _as_if_weighted(tables: NDArray[np.int64], guess: Guess, strata: Strata, items: Floats) -> Floats:
    """Strata for another question only make the weights unequal, so the sample says as much as a smaller one (Kish)."""
    table = strata.guess.table()
    called = np.clip(_served(table, strata.pool, items)[:2].sum(axis=0), 1e-9, 1 - 1e-9)
    effect = (table[:2].sum() ** 2 / called + table[2:].sum() ** 2 / (1 - called))[:, None]
    expected = guess.table()[:, None, None] * tables.sum(axis=0)
    return np.maximum(expected / effect + (tables - expected) / np.sqrt(effect), 0)


def _wilson(x: NDArray[np.int64], n: NDArray[np.int64], levels: list[float]) -> Floats:
    return np.stack([score_interval(*at_check) for at_check in zip(x, n, levels, strict=True)], axis=1)


def _drawn_limits(
    tables: NDArray[np.int64] | Floats,
    levels: list[float],
    called: Floats | None = None,
    pools: Floats | None = None,
    rates: bool = True,
) -> dict[str, Floats]:
    """Each figure's lower and upper limits. `called` is the share of positive calls in `pools`, if there are strata.

    Each cell in turn is moved to its own limits (Wilson and Hilferty 1931), and the figure's moves are added in
    squares (Zou and Donner 2008).
    """
    z = np.array([z_score(level) for level in levels], np.float32)[:, None]
    shape = tables.astype(np.float32) + 0.5
    centre, arm = 1 - 1 / (9 * shape), z / (3 * np.sqrt(shape))
    middle, low, high = (shape * root * root * root for root in (centre, np.maximum(centre - arm, 0.01), centre + arm))
    share = None if called is None else called.astype(np.float32)

    def figures(cells: list[Floats], share: NDArray[np.float32] | None) -> Floats:
        tp, fp, fn, tn = cells
        if share is not None:
            positive, negative = share / (tp + fp), (1 - share) / (fn + tn)
            tp, fp, fn, tn = tp * positive, fp * positive, fn * negative, tn * negative
        kappa = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
        return np.array([kappa, tp / (tp + fn), tn / (tn + fp)] if rates else [kappa])

    estimate = figures(list(middle), share)
    down, up = np.zeros_like(estimate), np.zeros_like(estimate)
    for cell, (worse, better) in enumerate([(low, high), (high, low), (high, low), (low, high)]):
        for total, limit in ((down, worse), (up, better)):
            total += (figures([*middle[:cell], limit[cell], *middle[cell + 1 :]], share) - estimate) ** 2
    if share is not None and pools is not None:
        moved = np.minimum(share + z * np.sqrt(share * (1 - share) / pools.astype(np.float32)), 1 - 1e-6)
        from_pool = (figures(list(middle), moved) - estimate) ** 2
        down, up = down + from_pool, up + from_pool
    limits = np.stack([estimate - np.sqrt(down), estimate + np.sqrt(up)], axis=1)
    return dict(zip(("kappa", "sensitivity", "specificity"), limits, strict=False))
