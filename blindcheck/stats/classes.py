"""The full confusion matrix, and figures for each class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.binary import FN, FP, TP, Posterior
from blindcheck.stats.design import Design, totals
from blindcheck.stats.intervals import DEFAULT, Draws, Figure, Floats, ratio
from blindcheck.stats.rates import rate


@dataclass(frozen=True)
class ClassFigures:
    precision: Figure
    recall: Figure
    f1: Figure


@dataclass(frozen=True)
class PerClass:
    """A row per gold class and a column per judge's class, with one more column, last, for no answer."""

    n: int
    counts: tuple[tuple[int, ...], ...]
    shares: tuple[tuple[float, ...], ...]
    accuracy: Figure
    classes: tuple[ClassFigures, ...]


def per_class(
    gold: ArrayLike, judge: ArrayLike, classes: int, design: Design | None = None, draws: Draws = DEFAULT
) -> PerClass:
    """Every item has a gold class below `classes`. Where the judge is MISSING, the item counts against recall."""
    truth, said = np.asarray(gold, dtype=np.intp), np.asarray(judge, dtype=np.intp)
    cell = truth * (classes + 1) + np.where(said < 0, classes, said)
    counts = np.bincount(cell, minlength=classes * (classes + 1)).reshape(classes, classes + 1)
    weights = totals(cell, counts.size, design).reshape(counts.shape)
    return PerClass(
        n=len(truth),
        counts=tuple(map(tuple, counts.tolist())),
        shares=tuple(map(tuple, (weights / (weights.sum() or 1)).tolist())),
        accuracy=rate(truth == said, None, design, draws),
        classes=tuple(_figures(Posterior(truth == c, said == c, design, draws)) for c in range(classes)),
    )


def _figures(table: Posterior) -> ClassFigures:
    n = int(table.counts[[TP, FP, FN]].sum())
    return ClassFigures(
        precision=table.rate([TP], [FP], "the judge never gave this class"),
        recall=table.rate([TP], [FN], "no gold label is of this class"),
        f1=table.means.figure(_f1, n, why="nobody gave this class", uses=[TP, FP, FN]),
    )


def _f1(table: Floats) -> Floats:
    return ratio(2 * table[TP], 2 * table[TP] + table[FP] + table[FN])
