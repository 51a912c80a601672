"""Agreement over all classes, between two raters or among many.

Each coefficient is one minus observed over expected disagreement. The draws add two imagined items, one on which the
raters agree and one on which they differ, each spread evenly over the classes. With two classes that is half an item
a cell, as in the headline; half an item in every cell of a larger table would drag kappa down.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.design import Design, distinct_rows, restrict, totals
from blindcheck.stats.intervals import DEFAULT, ONE_CLASS, Codes, Draws, Figure, Floats, ratio, undefined
from blindcheck.stats.means import Means
from blindcheck.stats.rates import mean, rate

NO_SHARED_ITEMS = "no item has labels from both"
NO_PAIRS = "no item has two labels"


@dataclass(frozen=True)
class Pair:
    n: int
    agreement: Figure
    kappa: Figure


@dataclass(frozen=True)
class ScaleAgreement:
    """`mae` is in steps of the scale."""

    n: int
    kappa_linear: Figure
    kappa_quadratic: Figure
    mae: Figure


def pair_kappa(a: ArrayLike, b: ArrayLike, design: Design | None = None, draws: Draws = DEFAULT) -> Pair:
    """Cohen's kappa over all classes, on the items that both labelled."""
    first, second, design = _shared(a, b, design)
    used, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    figure = weighted_kappa(codes[: len(first)], codes[len(first) :], 1 - np.eye(len(used)), design, draws)
    return Pair(len(first), rate(first == second, None, design, draws), figure)


def scale_agreement(
    a: ArrayLike, b: ArrayLike, grades: int, design: Design | None = None, draws: Draws = DEFAULT
) -> ScaleAgreement:
    """Over a declared scale of `grades` steps, used or not, on the items that both graded."""
    first, second, design = _shared(a, b, design)
    steps = np.abs(np.subtract.outer(np.arange(grades), np.arange(grades))).astype(float)
    return ScaleAgreement(
        n=len(first),
        kappa_linear=weighted_kappa(first, second, steps, design, draws),
        kappa_quadratic=weighted_kappa(first, second, steps**2, design, draws),
        mae=mean(np.abs(first - second), design, draws),
    )


def weighted_kappa(
    a: Codes, b: Codes, distance: Floats, design: Design | None = None, draws: Draws = DEFAULT
) -> Figure:
    """Cohen's (1968) kappa, where `distance[i, j]` is how badly classes i and j disagree. No label is missing."""
    if not len(a):
        return undefined(NO_SHARED_ITEMS)
    rows, pattern = distinct_rows(np.column_stack([a, b]))
    k, onehot = len(distance), np.eye(len(distance))
    seen = np.column_stack([distance[rows[:, 0], rows[:, 1]], onehot[rows[:, 0]], onehot[rows[:, 1]]])
    imagined = np.column_stack([[0, mean_distance(distance)], np.full((2, 2 * k), 1 / k)])

    def coefficient(means: Floats) -> Floats:
        return 1 - ratio(means[0], (means[1 : k + 1] * (distance @ means[k + 1 :])).sum(axis=0))

    return Means.with_imagined(pattern, seen, imagined, 1.0, design, draws).figure(coefficient, len(a), why=ONE_CLASS)


def tally(labels: ArrayLike, classes: int | None = None) -> Codes:
    """An items × raters matrix as items × classes: how many gave each item each class."""
    matrix = np.asarray(labels, dtype=np.intp)
    given, k = matrix >= 0, classes or int(matrix.max(initial=0)) + 1
    return np.bincount(np.nonzero(given)[0] * k + matrix[given], minlength=len(matrix) * k).reshape(-1, k)


def fleiss(tallies: Codes, design: Design | None = None, draws: Draws = DEFAULT) -> Figure:
    """Fleiss' (1971) kappa of a `tally`, on the items with two labels or more.

    Where items have different numbers of labels, each item counts once, with its own share of agreeing pairs.
    """
    votes, pattern, design = _votes(tallies, design)
    if not len(pattern):
        return undefined(NO_PAIRS)
    k, size = votes.shape[1], votes.sum(axis=1)
    seen = np.column_stack([1 - (votes * (votes - 1)).sum(axis=1) / (size * (size - 1)), votes / size[:, None]])
    imagined = np.column_stack([[0, 1], np.full((2, k), 1 / k)])

    def coefficient(means: Floats) -> Floats:
        return 1 - ratio(means[0], (means[1:] * ((1 - np.eye(k)) @ means[1:])).sum(axis=0))

    return Means.with_imagined(pattern, seen, imagined, 1.0, design, draws).figure(
        coefficient, len(pattern), why=ONE_CLASS
    )


def alpha(
    tallies: Codes,
    level: Literal["nominal", "ordinal", "interval"] = "nominal",
    design: Design | None = None,
    draws: Draws = DEFAULT,
) -> Figure:
    """Krippendorff's (2011) alpha of a `tally`, on the items with two labels or more."""
    votes, pattern, design = _votes(tallies, design)
    n = len(pattern)
    if not n:
        return undefined(NO_PAIRS)
    k = votes.shape[1]
    margins = totals(pattern, len(votes), design) @ votes
    place = margins.cumsum() - margins / 2 if level == "ordinal" else np.arange(k, dtype=float)
    distance = 1 - np.eye(k) if level == "nominal" else np.subtract.outer(place, place) ** 2
    seen = np.column_stack([(votes * (votes @ distance)).sum(axis=1) / (votes.sum(axis=1) - 1), votes])
    used = margins > 0
    apart = mean_distance(distance[np.ix_(used, used)])
    imagined = np.column_stack([[0, 2 * apart], np.tile(2 * used / used.sum(), (2, 1))])

    def coefficient(means: Floats) -> Floats:
        expected = (means[1:] * (distance @ means[1:])).sum(axis=0)
        return 1 - ratio(means[0] * (means[1:].sum(axis=0) - 1 / n), expected)

    return Means.with_imagined(pattern, seen, imagined, 1.0, design, draws).figure(coefficient, n, why=ONE_CLASS)


def mean_distance(distance: Floats) -> float:
    return float(distance.sum()) / max(len(distance) * (len(distance) - 1), 1)


def _shared(a: ArrayLike, b: ArrayLike, design: Design | None) -> tuple[Codes, Codes, Design | None]:
    first, second = np.asarray(a, dtype=np.intp), np.asarray(b, dtype=np.intp)
    both = (first >= 0) & (second >= 0)
    return first[both], second[both], restrict(design, both)


def _votes(tallies: Codes, design: Design | None) -> tuple[Floats, Codes, Design | None]:
    """The distinct ways in which an item's labels fall on the classes, and which of them each item shows."""
    pairable = tallies.sum(axis=1) >= 2
    if not pairable.any():
        return np.empty((0, 0)), np.empty(0, dtype=np.intp), None
    rows, pattern = distinct_rows(tallies[pairable])
    highest = np.flatnonzero(rows.any(axis=0))[-1]
    return rows[:, : highest + 1].astype(float), pattern, restrict(design, pairable)
