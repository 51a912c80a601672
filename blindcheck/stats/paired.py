"""Differences between kappas on the same items: a judge against the people, and one judge against another.

The interval is a paired Bayesian bootstrap (Rubin 1981) on the patterns of three labels. It adds four imagined half
items: one on which all three agree, and one for each rater standing alone. They favour neither side.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.design import Design, distinct_rows, restrict
from blindcheck.stats.intervals import DEFAULT, ONE_CLASS, Codes, Draws, Figure, Floats, ratio, undefined
from blindcheck.stats.means import Means
from blindcheck.stats.raters import mean_distance

PAIRS = ((0, 1), (0, 2), (1, 2))
NO_TRIPLES = "no item has all three labels"
CLOSE = 0.1

Reading = Literal["better", "as_good", "worse", "unclear"]


@dataclass(frozen=True)
class Ceiling:
    """`judge` is the mean of its kappas with the two single annotators, and `people` is theirs with each other."""

    n: int
    judge: Figure
    people: Figure
    difference: Figure
    reading: Reading


@dataclass(frozen=True)
class Comparison:
    """Two judges' kappas with gold. `difference` is new minus old; `fixed` and `broken` count items."""

    n: int
    old: Figure
    new: Figure
    difference: Figure
    fixed: int
    broken: int
    reading: Reading


def reading(difference: Figure, margin: float = CLOSE) -> Reading:
    """Better or worse if the interval leaves out 0. Otherwise as good, if it rules out falling short by `margin`."""
    if difference.lower is None or difference.upper is None:
        return "unclear"
    if difference.lower > 0:
        return "better"
    if difference.upper < 0:
        return "worse"
    return "as_good" if difference.lower >= -margin else "unclear"


def human_ceiling(
    judge: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    design: Design | None = None,
    draws: Draws = DEFAULT,
    *,
    quadratic: bool = False,
) -> Ceiling:
    """`first` and `second` are each item's first two labels. Items with a MISSING code are left out.

    With `quadratic`, the codes are places on a scale, and the kappas are weighted by squared distance.
    """
    labels, design = _complete(judge, first, second, design)
    contrasts: list[list[float]] = [[0.5, 0.5, 0], [0, 0, 1], [0.5, 0.5, -1]]
    with_people, people, difference = _contrasts(labels, contrasts, design, draws, quadratic)
    return Ceiling(len(labels), with_people, people, difference, reading(difference))


def compare_judges(
    gold: ArrayLike, old: ArrayLike, new: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT
) -> Comparison:
    """Booleans compare the headline kappas, and class codes the kappas over all classes."""
    labels, design = _complete(gold, old, new, design)
    before, after, difference = _contrasts(labels, [[1, 0, 0], [0, 1, 0], [-1, 1, 0]], design, draws)
    was_right, is_right = labels[:, 1] == labels[:, 0], labels[:, 2] == labels[:, 0]
    fixed, broken = int((is_right & ~was_right).sum()), int((was_right & ~is_right).sum())
    return Comparison(len(labels), before, after, difference, fixed, broken, reading(difference))


def _complete(a: ArrayLike, b: ArrayLike, c: ArrayLike, design: Design | None) -> tuple[Codes, Design | None]:
    labels = np.column_stack([np.asarray(rater, dtype=np.intp) for rater in (a, b, c)])
    complete = (labels >= 0).all(axis=1)
    return labels[complete], restrict(design, complete)


def _contrasts(
    labels: Codes, contrasts: list[list[float]], design: Design | None, draws: Draws, quadratic: bool = False
) -> list[Figure]:
    """Weighted sums of the kappas of PAIRS, all from the same draws."""
    if not len(labels):
        return [undefined(NO_TRIPLES)] * len(contrasts)
    rows, pattern = distinct_rows(labels)
    used, codes = np.unique(rows, return_inverse=True)
    rows, k = codes.reshape(rows.shape), len(used)
    distance = np.subtract.outer(used, used) ** 2.0 if quadratic else 1 - np.eye(k)
    apart = [distance[rows[:, i], rows[:, j]] for i, j in PAIRS]
    seen = np.column_stack([*apart, np.eye(k)[rows].reshape(len(rows), -1)])
    standing_alone = mean_distance(distance) * np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
    imagined = np.column_stack([standing_alone, np.full((4, 3 * k), 1 / k)])

    def contrasted(contrast: list[float], means: Floats) -> Floats:
        margins = np.split(means[3:], 3)
        parts = [
            weight * (1 - ratio(means[pair], (margins[i] * (distance @ margins[j])).sum(axis=0)))
            for pair, (weight, (i, j)) in enumerate(zip(contrast, PAIRS, strict=True))
            if weight
        ]
        return np.sum(parts, axis=0)

    means = Means.with_imagined(pattern, seen, imagined, 0.5, design, draws)
    return [means.figure(partial(contrasted, contrast), len(labels), why=ONE_CLASS) for contrast in contrasts]
