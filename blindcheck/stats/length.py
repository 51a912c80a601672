"""Whether a judge favours the longer text more than the people do. A difference above 0 says that it does."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindcheck.stats.design import Design, restrict
from blindcheck.stats.intervals import DEFAULT, Draws, Figure, Floats, ratio, undefined
from blindcheck.stats.means import Means, Statistic


@dataclass(frozen=True)
class LengthBias:
    n: int
    judge: Figure
    people: Figure
    difference: Figure


def choice_length_bias(
    lengths: ArrayLike, gold: ArrayLike, judge: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT
) -> LengthBias:
    """How often each picks the longest candidate, on the items that have one and on which both picked a candidate.

    `lengths` is items × candidates. A code that is not a candidate's column, such as a tie or MISSING, is no pick.
    """
    sizes = np.asarray(lengths, dtype=float)
    picks = np.array([judge, gold], dtype=np.intp)
    one_longest = (sizes == sizes.max(axis=1, keepdims=True)).sum(axis=1) == 1
    usable = one_longest & ((picks >= 0) & (picks < sizes.shape[1])).all(axis=0)
    if not usable.any():
        return _unmeasured("no item has a longest candidate and a pick from both")
    by_judge, by_people = (picks == sizes.argmax(axis=1))[:, usable]
    features = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], dtype=float)
    means = Means(2 * by_judge + by_people, features, np.full(4, 0.5), restrict(design, usable), draws)
    return _compared(means, lambda both: both, int(usable.sum()))


def grade_length_bias(
    length: ArrayLike, gold: ArrayLike, judge: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT
) -> LengthBias:
    """How much more often each calls a text positive when it is longer than the median than when it is not."""
    sizes = np.asarray(length, dtype=float)
    if not sizes.size or sizes.min() == sizes.max():
        return _unmeasured("the texts do not differ in length")
    pattern = 4 * longer_half(sizes, design) + 2 * np.asarray(judge, dtype=bool) + np.asarray(gold, dtype=bool)
    # For the shorter and then the longer half: whether an item is in it, and is positive to the judge and to people.
    features = np.kron(np.eye(2), [[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]]).astype(float)

    def gaps(means: Floats) -> Floats:
        return ratio(means[4:], means[3]) - ratio(means[1:3], means[0])

    return _compared(Means(pattern, features, np.full(8, 0.25), design, draws), gaps, len(sizes))


def longer_half(sizes: Floats, design: Design | None) -> NDArray[np.bool_]:
    """Which texts are longer than the median or, if none is, as long."""
    median = np.quantile(sizes, 0.5, method="inverted_cdf", weights=design.weights if design else None)
    return sizes > median if median < sizes.max() else sizes == median


def _compared(means: Means, both: Statistic, n: int) -> LengthBias:
    """`both` gives the judge's figure and then the people's."""
    return LengthBias(
        n,
        judge=means.figure(lambda mean: both(mean)[0], n),
        people=means.figure(lambda mean: both(mean)[1], n),
        difference=means.figure(lambda mean: both(mean)[0] - both(mean)[1], n),
    )


def _unmeasured(reason: str) -> LengthBias:
    return LengthBias(0, undefined(reason), undefined(reason), undefined(reason))
