"""A judge's raw pass rate carries its errors. These give the rate that the people would have found.

On the validated dataset, or after a spot check, use `prediction_powered`. On other data, use `rogan_gladen`, or
`segment_correction` if it has a column that the record was grouped by.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.binary import FN, FP, TN, TP, Posterior
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import (
    DEFAULT,
    NO_ITEMS,
    Draws,
    Figure,
    Floats,
    drawn,
    ratio,
    undefined,
    widest,
    z_score,
)
from blindcheck.stats.rates import Counts, counted_effect, counted_rate

NEAR_CHANCE = 0.1
TOO_NEAR_CHANCE = "the judge may be too near chance for its errors to be undone; label a spot check instead"
DO_NOT_TRANSFER = (
    "no true rate would give this raw rate with the record's error rates, so they do not hold on this data; "
    "label a spot check instead"
)


@dataclass(frozen=True)
class PoweredRate:
    """`raw` is the judge's rate over all items, and `reliance` is PPI++'s λ, from 0 (labels alone) to 1.

    `normal` is the paper's normal interval, for comparison with other work; only a random sample of independent
    items has one.
    """

    raw: Figure
    corrected: Figure
    normal: Figure | None
    reliance: float | None


@dataclass(frozen=True)
class TransferredRate:
    """`youden` is sensitivity + specificity - 1. A refusal is a `corrected` that is undefined, with its reason."""

    raw: Figure
    corrected: Figure
    youden: Figure


def prediction_powered(
    gold: ArrayLike,
    judge: ArrayLike,
    unlabelled: ArrayLike,
    design: Design | None = None,
    draws: Draws = DEFAULT,
    *,
    by_cluster: tuple[Counts, Counts] | None = None,
) -> PoweredRate:
    """PPI++ (Angelopoulos, Duchi and Zrnic 2023). All three arrays are true where positive.

    `gold` and `judge` are the labelled sample: a record's rows, or a spot check drawn at random from scored data.
    `unlabelled` is the judge's call on each of the data's other items. If the data has clusters, `by_cluster` gives
    each one's positive calls and its size, over all items, and `design` has those of the labelled sample.
    """
    table, others = Posterior(gold, judge, design, draws), np.asarray(unlabelled, dtype=bool)
    x, total = int(others.sum() + table.counts[[TP, FP]].sum()), len(others) + table.n
    counts = by_cluster or (x, total)
    raw, effect = counted_rate(*counts, draws.conf), counted_effect(*counts).at(draws.conf)
    if table.n == 0:
        return PoweredRate(raw, undefined("no item is labelled"), None, None)
    by_gold, by_judge = np.array([1, 0, 1, 0]), np.array([1, 1, 0, 0])
    gold_rate, judge_rate = table.shares @ by_gold, table.shares @ by_judge
    covariance = table.shares[TP] - gold_rate * judge_rate

    if table.weighted:
        # A stratified sample takes more than its share of one call, so what is left over is no fair sample.
        called, among = x, total
        variance = judge_rate * (1 - judge_rate)
    else:
        called, among = int(others.sum()), len(others)
        variance = x * (total - x) / (total - 1) / among if among else 0.0
    reliance = float(np.clip(covariance / variance, 0, 1)) if variance > 1e-12 else 0.0

    rectifier, call_rate = by_gold - reliance * by_judge, called / max(among, 1)
    estimate = float(reliance * call_rate + table.shares @ rectifier)

    def figure(calls: Floats, tables: Floats) -> Figure:
        values = reliance * calls + rectifier @ tables
        # The reliance was fitted to these same labels, which makes a small spot check look tighter than it is.
        values = estimate + (values - estimate) * math.sqrt((table.n + 3) / max(table.n - 3, 1))
        return cut_to_range(estimate, values, table.n, draws.conf)

    independent = figure(rate_draws(called, among, draws), table.means.values)
    tables = table.means.clustered_values(lambda shares: rectifier @ shares)
    corrected = widest(independent, figure(rate_draws(called / effect, among / effect, draws), tables))
    if table.weighted or effect > 1 or tables is not table.means.values:
        return PoweredRate(raw, corrected, None, reliance)
    spread = table.shares @ (rectifier - table.shares @ rectifier) ** 2
    half = z_score(draws.conf) * math.sqrt(reliance**2 * call_rate * (1 - call_rate) / max(among, 1) + spread / table.n)
    return PoweredRate(raw, corrected, Figure(estimate, estimate - half, estimate + half, table.n), reliance)


def rogan_gladen(
    gold: ArrayLike, judge: ArrayLike, x: Counts, n: Counts, design: Design | None = None, draws: Draws = DEFAULT
) -> TransferredRate:
    """Rogan and Gladen's (1978) correction, where the judge called `x` of `n` new items positive.

    `gold`, `judge` and `design` are the record's. It assumes that the judge errs on the new items as it did on those.
    """
    table, raw = Posterior(gold, judge, design, draws), counted_rate(x, n, draws.conf)
    skill = table.means.figure(
        lambda t: _error_rates(t)[1], table.n, conf=draws.conf, why="the record lacks one of the two classes"
    )
    if raw.estimate is None or skill.lower is None:
        return TransferredRate(raw, undefined(skill.reason or NO_ITEMS, raw.n), skill)
    if skill.lower < NEAR_CHANCE:
        return TransferredRate(raw, undefined(TOO_NEAR_CHANCE, raw.n), skill)

    called, among, effect = int(np.sum(x)), raw.n, counted_effect(x, n).at(draws.conf)
    estimate = float(undone(called / among, table.shares))
    independent = undone(rate_draws(called, among, draws), table.means.values)
    tables = table.means.clustered_values(lambda shares: undone(called / among, shares))
    clustered = undone(rate_draws(called / effect, among / effect, draws), tables)
    limits = np.nanquantile([independent, clustered], [(1 - draws.conf) / 2, (1 + draws.conf) / 2], axis=1)
    if limits.max() < 0 or limits.min() > 1:
        return TransferredRate(raw, undefined(DO_NOT_TRANSFER, among), skill)
    figures = (cut_to_range(estimate, values, among, draws.conf) for values in (independent, clustered))
    return TransferredRate(raw, widest(*figures), skill)


def undone(called: float | Floats, table: Floats) -> Floats:
    """The true rate at which a judge with this table would call that share positive."""
    false_rate, youden = _error_rates(table)
    return ratio(called - false_rate, youden)


def cut_to_range(estimate: float, values: Floats, n: int, conf: float) -> Figure:
    return drawn(min(max(estimate, 0), 1), np.clip(values, 0, 1), n, conf)


def _error_rates(table: Floats) -> tuple[Floats, Floats]:
    """The false positive rate, and Youden's index."""
    false_rate = ratio(table[FP], table[FP] + table[TN])
    return false_rate, ratio(table[TP], table[TP] + table[FN]) - false_rate


def rate_draws(x: float, n: float, draws: Draws) -> Floats:
    """Jeffreys draws of a rate, on another stream than the table's so that the two are independent."""
    return replace(draws, seed=draws.seed + 1).generator().beta(x + 0.5, n - x + 0.5, draws.count)
