"""How far people agree on one question, and what that means. Labels come as codes, and nothing here is stored.

The figure is Krippendorff's alpha, which takes any number of people and allows for missing labels. Like kappa, it is 1
for full agreement and 0 for what chance would give, so it is held against the bar that is offered for a judge's kappa.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from blindcheck.questions import Question
from blindcheck.stats import raters
from blindcheck.stats.criteria import OFFERED
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import MISSING, Codes, Figure, Floats, undefined

BAR = OFFERED.min_kappa or 0.0

Reading = Literal["agree", "probably agree", "probably differ", "differ", "one answer", "unmeasured"]
ADVICE: dict[Reading, str] = {
    "agree": "People agree well enough to hold a judge to their labels.",
    "probably agree": "People seem to agree, though these items are too few to be sure.",
    "probably differ": "People seem to differ too often, though these items are too few to be sure.",
    "differ": "People differ too often to hold a judge to their labels. Talk it over, and reword the question.",
    "one answer": "The same answer was given to every item, so this does not show whether people can tell cases apart.",
    "unmeasured": "No item was graded by two people, so there is no agreement to measure.",
}


@dataclass(frozen=True)
class Agreement:
    alpha: Figure
    shared: int  # Items that two or more people labelled.
    splits: int  # Those of them on which their labels differ.

    @property
    def reading(self) -> Reading:
        alpha = self.alpha
        if alpha.estimate is None:
            return "one answer" if alpha.n else "unmeasured"
        if alpha.estimate >= BAR:
            return "agree" if alpha.lower is not None and alpha.lower >= BAR else "probably agree"
        return "differ" if alpha.upper is not None and alpha.upper < BAR else "probably differ"

    @property
    def advice(self) -> str:
        return ADVICE[self.reading]


class Pair(NamedTuple):
    """Two people. On a scale, `kappa` has quadratic weights, so that a near miss counts for less."""

    first: str
    second: str
    kappa: Figure


class Change(NamedTuple):
    before: Figure
    difference: Figure

    @property
    def reading(self) -> Literal["rose", "fell", "unclear"]:
        lower, upper = self.difference.lower, self.difference.upper
        if lower is None or upper is None or lower <= 0 <= upper:
            return "unclear"
        return "rose" if lower > 0 else "fell"


def measure(question: Question, labels: Codes, design: Design | None = None) -> Agreement:
    """`labels` is items × people, and holds each answer's place in `question.answers`, or MISSING."""
    tallies = raters.tally(_measured(question, labels), len(question.answers))
    alpha = raters.alpha(tallies, "ordinal" if question.ordinal else "nominal", design)
    shared = int(((labels != MISSING).sum(axis=1) > 1).sum())
    return Agreement(alpha, shared, int(np.count_nonzero(spreads(question, labels))))


def pairs(question: Question, labels: Codes, people: Sequence[str], design: Design | None = None) -> list[Pair]:
    measured, steps = _measured(question, labels), len(question.classes)
    found = []
    for first, second in combinations(range(len(people)), 2):
        ours, theirs = measured[:, first], measured[:, second]
        if question.ordinal:
            kappa = raters.scale_agreement(ours, theirs, steps, design).kappa_quadratic
        else:
            kappa = raters.pair_kappa(ours, theirs, design).kappa
        found.append(Pair(people[first], people[second], kappa))
    return found


def spreads(question: Question, labels: Codes) -> Floats:
    """For each item, how far apart two people's labels are on average: 0 if all are the same, and at most 1."""
    count, steps = len(question.answers), len(question.classes)
    distance = 1 - np.eye(count)
    if question.ordinal:  # "Not applicable" is off the scale, and as far from any grade as can be.
        distance[:steps, :steps] = np.abs(np.subtract.outer(np.arange(steps), np.arange(steps))) / (steps - 1)
    votes = raters.tally(labels, count)
    people = votes.sum(axis=1)
    return (votes * (votes @ distance)).sum(axis=1) / np.maximum(people * (people - 1), 1)


def change(before: Figure, after: Figure) -> Change:
    """Two pilots have different items, so their intervals combine as those of independent estimates do.

    This is Zou and Donner's (2008) method, which keeps each interval's asymmetry.
    """
    if not (old := _arms(before)) or not (new := _arms(after)):
        return Change(before, undefined("one of the two pilots has no figure"))
    difference = new.estimate - old.estimate
    lower, upper = difference - math.hypot(new.down, old.up), difference + math.hypot(new.up, old.down)
    return Change(before, Figure(difference, lower, upper, after.n))


class _Arms(NamedTuple):
    estimate: float
    down: float
    up: float


def _arms(figure: Figure) -> _Arms | None:
    if figure.estimate is None or figure.lower is None or figure.upper is None:
        return None
    return _Arms(figure.estimate, figure.estimate - figure.lower, figure.upper - figure.estimate)


def _measured(question: Question, labels: Codes) -> Codes:
    """A scale has no place for "not applicable", so there it counts as no label."""
    return np.where(labels < len(question.classes), labels, MISSING) if question.ordinal else labels
