"""A judge's raw pass rate carries its errors. These give the rate that the people would have found.

On the validated dataset, or after a spot check, use `prediction_powered`. On other data, use `rogan_gladen`.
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
    wilson,
    z_score,
)

NEAR_CHANCE = 0.1
TOO_NEAR_CHANCE = "the judge may be too near chance for its errors to be undone; label a spot check instead"
DO_NOT_TRANSFER = (
    "no true rate would give this raw rate with the record's error rates, so they do not hold on this data; "
    "label a spot check instead"
)


@dataclass(frozen=True)
class PoweredRate:
    """`raw` is the judge's rate over all items, and `reliance` is PPI++'s λ, from 0 (labels alone) to 1.

    `normal` is the paper's normal interval, for comparison with other work; only a random sample has one.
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
    gold: ArrayLike, judge: ArrayLike, unlabelled: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT
) -> PoweredRate:
    """PPI++ (Angelopoulos, Duchi and Zrnic 2023). All three arrays are true where positive.

    `gold` and `judge` are the labelled sample: a record's rows, or a spot check drawn at random from scored data.
    `unlabelled` is the judge's call on each of the data's other items.
    """
    table, others = Posterior(gold, judge, design, draws), np.asarray(unlabelled, dtype=bool)
    x, total = int(others.sum() + table.counts[[TP, FP]].sum()), len(others) + table.n
    raw = wilson(x, total, draws.conf)
    if table.n == 0:
        return PoweredRate(raw, undefined("no item is labelled"), None, None)
    by_gold, by_judge = np.array([1, 0, 1, 0]), np.array([1, 1, 0, 0])
    gold_rate, judge_rate = table.shares @ by_gold, table.shares @ by_judge
    covariance = table.shares[TP] - gold_rate * judge_rate

    if table.design:
        # A stratified sample takes more than its share of one call, so what is left over is no fair sample.
        called, among = x, total
        variance = judge_rate * (1 - judge_rate)
    else:
        called, among = int(others.sum()), len(others)
        variance = x * (total - x) / (total - 1) / among if among else 0.0
    reliance = float(np.clip(covariance / variance, 0, 1)) if variance > 1e-12 else 0.0

    rectifier, call_rate = by_gold - reliance * by_judge, called / max(among, 1)
    estimate = float(reliance * call_rate + table.shares @ rectifier)
    values = reliance * _rate_draws(called, among, draws) + rectifier @ table.draws
    # The reliance was fitted to these same labels, which makes a small spot check look tighter than it is.
    values = estimate + (values - estimate) * math.sqrt((table.n + 3) / max(table.n - 3, 1))
    corrected = drawn(min(max(estimate, 0), 1), np.clip(values, 0, 1), table.n, draws.conf)
    if table.design:
        return PoweredRate(raw, corrected, None, reliance)
    spread = table.shares @ (rectifier - table.shares @ rectifier) ** 2
    half = z_score(draws.conf) * math.sqrt(reliance**2 * call_rate * (1 - call_rate) / max(among, 1) + spread / table.n)
    return PoweredRate(raw, corrected, Figure(estimate, estimate - half, estimate + half, table.n), reliance)


def rogan_gladen(
    gold: ArrayLike, judge: ArrayLike, x: int, n: int, design: Design | None = None, draws: Draws = DEFAULT
) -> TransferredRate:
    """Rogan and Gladen's (1978) correction, where the judge called `x` of `n` new items positive.

    `gold`, `judge` and `design` are the record's. It assumes that the judge errs on the new items as it did on those.
    """
    table, raw = Posterior(gold, judge, design, draws), wilson(x, n, draws.conf)
    (false_rate, youden), (false_rates, youdens) = _error_rates(table.shares), _error_rates(table.draws)
    skill = drawn(float(youden), youdens, table.n, draws.conf, why="the record lacks one of the two classes")
    if n == 0 or skill.lower is None:
        return TransferredRate(raw, undefined(skill.reason or NO_ITEMS, n), skill)
    if skill.lower < NEAR_CHANCE:
        return TransferredRate(raw, undefined(TOO_NEAR_CHANCE, n), skill)

    estimate = float((x / n - false_rate) / youden)
    values = ratio(_rate_draws(x, n, draws) - false_rates, youdens)
    lowest, highest = np.nanquantile(values, [(1 - draws.conf) / 2, (1 + draws.conf) / 2])
    if highest < 0 or lowest > 1:
        return TransferredRate(raw, undefined(DO_NOT_TRANSFER, n), skill)
    return TransferredRate(raw, drawn(min(max(estimate, 0), 1), np.clip(values, 0, 1), n, draws.conf), skill)


def _error_rates(table: Floats) -> tuple[Floats, Floats]:
    """The false positive rate, and Youden's index."""
    false_rate = ratio(table[FP], table[FP] + table[TN])
    return false_rate, ratio(table[TP], table[TP] + table[FN]) - false_rate


def _rate_draws(x: int, n: int, draws: Draws) -> Floats:
    """Jeffreys draws of a rate, on another stream than the table's so that the two are independent."""
    return replace(draws, seed=draws.seed + 1).generator().beta(x + 0.5, n - x + 0.5, draws.count)
