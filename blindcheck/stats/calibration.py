"""Whether a judge's confidence says how often it is right."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.design import Design, restrict
from blindcheck.stats.intervals import DEFAULT, NO_ITEMS, Draws, Figure, undefined
from blindcheck.stats.rates import mean, rate

BINS = 10
MOST_THRESHOLDS = 20


@dataclass(frozen=True)
class Bin:
    """Confidences from `lower` up to, but not including, `upper`. The last bin holds 1."""

    lower: float
    upper: float
    n: int
    share: float
    confidence: float
    accuracy: Figure


@dataclass(frozen=True)
class Threshold:
    """The items whose confidence is at least `confidence`: their share of the answered items, and their error rate."""

    confidence: float
    kept: Figure
    error: Figure


@dataclass(frozen=True)
class Calibration:
    """`bins` leaves out empty ones. ECE has no interval: noise alone pushes it up, so one would mislead."""

    n: int
    accuracy: Figure
    mean_confidence: Figure
    ece: Figure
    brier: Figure
    bins: tuple[Bin, ...]
    thresholds: tuple[Threshold, ...]


def calibration(
    confidence: ArrayLike, correct: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT
) -> Calibration:
    """`confidence` lies from 0 to 1, and is NaN for an item to leave out, such as one that was not answered."""
    sure = np.asarray(confidence, dtype=float)
    known = ~np.isnan(sure)
    sure, right, design = sure[known], np.asarray(correct, dtype=bool)[known], restrict(design, known)
    if ((sure < 0) | (sure > 1)).any():
        raise ValueError("A confidence lies between 0 and 1.")
    weights = np.ones(len(sure)) if design is None else design.weights

    # Rounded first, so that 0.7 is not put in the bin below for being 0.6999...
    place = np.minimum(np.round(sure * BINS, 9).astype(int), BINS - 1)
    bins, gap = [], 0.0
    for index in np.unique(place).tolist():
        inside = place == index
        share = float(weights[inside].sum() / weights.sum())
        claimed = float(np.average(sure[inside], weights=weights[inside]))
        gap += share * abs(claimed - float(np.average(right[inside], weights=weights[inside])))
        accuracy = rate(right, inside, design, draws)
        bins.append(Bin(index / BINS, (index + 1) / BINS, accuracy.n, share, claimed, accuracy))

    cuts = [(float(cut), sure >= cut) for cut in np.unique(sure)[: MOST_THRESHOLDS + 1]]
    if len(cuts) > MOST_THRESHOLDS:
        cuts = [(each.lower, place >= round(each.lower * BINS)) for each in bins]
    return Calibration(
        n=len(sure),
        accuracy=rate(right, None, design, draws),
        mean_confidence=mean(sure, design, draws, most=1),
        ece=Figure(gap, n=len(sure)) if bins else undefined(NO_ITEMS),
        brier=mean((sure - right) ** 2, design, draws, most=1),
        bins=tuple(bins),
        thresholds=tuple(
            Threshold(cut, rate(kept, None, design, draws), rate(~right, kept, design, draws)) for cut, kept in cuts
        ),
    )
