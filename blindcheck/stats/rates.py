"""Rates and means."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindcheck.stats import clusters
from blindcheck.stats.design import Design, fixed_by_stratum, unequal
from blindcheck.stats.intervals import DEFAULT, NO_ITEMS, Draws, Figure, ratio, undefined, wilson, z_score
from blindcheck.stats.means import Means

# One count for independent items, or a count for each cluster.
Counts = int | Sequence[int] | NDArray[np.intp]


def rate(
    hit: ArrayLike, among: ArrayLike | None = None, design: Design | None = None, draws: Draws = DEFAULT
) -> Figure:
    """The share of the items in `among` (all, by default) for which `hit` is true.

    A random sample has Wilson's interval, and a weighted one a drawn interval.
    """
    hits = np.asarray(hit, dtype=bool)
    inside = np.ones_like(hits) if among is None else np.asarray(among, dtype=bool)
    x, n = int(np.count_nonzero(hits & inside)), int(np.count_nonzero(inside))
    weighted = unequal(design)
    if weighted is None or n == 0:
        return wilson(x, n, draws.conf, rate_effect(hits, inside, design).at(draws.conf))

    pattern = np.where(inside, hits, 2).astype(np.intp)
    possible = weighted.tally(pattern, 3) > 0
    if not fixed_by_stratum(possible[:, :2]):
        possible[:, :2] = possible[:, :2].any(axis=1, keepdims=True)
    features = np.array([[0.0, 1.0], [1.0, 1.0], [0.0, 0.0]])
    means = Means(pattern, features, np.array([0.5, 0.5, 0.0]), design, draws, possible)
    return means.figure(lambda mean: ratio(mean[0], mean[1]), n, x=x, uses=[0, 1])


def rate_effect(hits: NDArray[np.bool_], inside: NDArray[np.bool_], design: Design | None) -> clusters.Effect:
    """The design effect of a rate among equally weighted items. The prior is half an item on each side."""
    if design is None or design.cluster is None or not inside.any():
        return clusters.Effect()
    share = np.count_nonzero(hits & inside) / np.count_nonzero(inside)
    return clusters.effect(np.where(inside, hits - share, np.nan), design, (share**2 + (1 - share) ** 2) / 2)


def counted_rate(x: Counts, n: Counts, conf: float = Draws.conf) -> Figure:
    """The rate of `x` hits in `n` items."""
    return wilson(int(np.sum(x)), int(np.sum(n)), conf, counted_effect(x, n).at(conf))


def counted_effect(x: Counts, n: Counts) -> clusters.Effect:
    hits, sizes = np.atleast_1d(x).astype(np.intp), np.atleast_1d(n).astype(np.intp)
    hits, sizes = hits[sizes > 0], sizes[sizes > 0]
    if len(sizes) < clusters.LEAST_CLUSTERS:
        return clusters.Effect()
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    place = np.arange(len(cluster)) - (sizes.cumsum() - sizes)[cluster]
    return rate_effect(place < hits[cluster], np.ones(len(cluster), bool), clusters.with_clusters(None, cluster))


def mean(values: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT, *, most: float = math.inf) -> Figure:
    """The weighted mean of numbers from 0 to `most`, with a normal interval that gives no credit for the strata."""
    numbers = np.asarray(values, dtype=float)
    n = len(numbers)
    if n == 0:
        return undefined(NO_ITEMS)
    if n == 1:
        return Figure(float(numbers[0]), n=1, reason="one item gives no interval")
    estimate, error = mean_and_error(numbers, design)
    effect = clusters.effect(numbers - estimate, design).at(draws.conf)
    half = z_score(draws.conf) * error * math.sqrt(effect)
    return Figure(estimate, max(estimate - half, 0.0), min(estimate + half, float(most)), n)


def mean_and_error(numbers: NDArray[np.float64], design: Design | None) -> tuple[float, float]:
    """The weighted mean of two numbers or more, and its standard error if they were independent."""
    n = len(numbers)
    weights = np.ones(n) if design is None else design.weights
    estimate = float(np.average(numbers, weights=weights))
    return estimate, math.sqrt(((weights * (numbers - estimate)) ** 2).sum() * n / (n - 1)) / float(weights.sum())
