"""Rates and means."""

import math

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.design import Design, draw_means, fixed_by_stratum, unequal
from blindcheck.stats.intervals import DEFAULT, NO_ITEMS, Draws, Figure, drawn, ratio, undefined, wilson, z_score


def rate(
    hit: ArrayLike, among: ArrayLike | None = None, design: Design | None = None, draws: Draws = DEFAULT
) -> Figure:
    """The share of the items in `among` (all, by default) for which `hit` is true.

    A random sample has Wilson's interval, and a weighted one a drawn interval.
    """
    hits = np.asarray(hit, dtype=bool)
    inside = np.ones_like(hits) if among is None else np.asarray(among, dtype=bool)
    x, n = int(np.count_nonzero(hits & inside)), int(np.count_nonzero(inside))
    design = unequal(design)
    if design is None or n == 0:
        return wilson(x, n, draws.conf)

    pattern = np.where(inside, hits, 2).astype(np.intp)
    possible = design.tally(pattern, 3) > 0
    if not fixed_by_stratum(possible[:, :2]):
        possible[:, :2] = possible[:, :2].any(axis=1, keepdims=True)
    features = np.array([[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]])
    estimate, values = draw_means(pattern, features, np.array([0.5, 0.5, 0.0]), design, draws, possible)
    return drawn(estimate[0] / estimate[1], ratio(values[0], values[1]), n, draws.conf, x=x)


def mean(values: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT, *, most: float = math.inf) -> Figure:
    """The weighted mean of numbers from 0 to `most`, with a normal interval that gives no credit for the strata."""
    numbers = np.asarray(values, dtype=float)
    n = len(numbers)
    if n == 0:
        return undefined(NO_ITEMS)
    weights = np.ones(n) if design is None else design.weights
    estimate = float(np.average(numbers, weights=weights))
    if n == 1:
        return Figure(estimate, n=1, reason="one item gives no interval")
    error = math.sqrt(((weights * (numbers - estimate)) ** 2).sum() * n / (n - 1)) / float(weights.sum())
    half = z_score(draws.conf) * error
    return Figure(estimate, max(estimate - half, 0.0), min(estimate + half, float(most)), n)
