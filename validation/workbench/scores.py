"""How a judge's answers stand to the open labels, and to another version's. Pure, and it names no item's verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from blindcheck.questions import NOT_APPLICABLE, Question
from blindcheck.stats import binary, clusters, paired
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import Figure
from validation.workbench.matching import Label

Values = Mapping[int, str | None]  # A judge's answers to one question, by item.


@dataclass(frozen=True)
class Score:
    """`n` and `mistakes` count items. The figures are weighted, as in a record."""

    n: int
    mistakes: int
    kappa: Figure
    fails_caught: Figure
    passes_passed: Figure


@dataclass(frozen=True)
class Change:
    """From an older version to a newer one, on the items that both have judged."""

    n: int
    fixed: int
    broken: int
    old_kappa: Figure
    new_kappa: Figure
    difference: Figure

    @property
    def direction(self) -> str:
        """Better, worse or the same on these items. Kappa says nothing if they are all of one class."""
        gain = round(self.difference.estimate or 0, 9) or self.fixed - self.broken
        return "better" if gain > 0 else "worse" if gain < 0 else "the same"

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return paired.reading(self.difference) in ("better", "worse")

    @property
    def may_be_chance(self) -> bool:
        return not self.is_clear and self.direction != "the same"


def is_right(question: Question, gold: str, value: str | None) -> bool:
    """On a scale, a grade on the same side of the pass line will do. Giving no answer is always a mistake."""
    if value == gold:
        return True
    on_a_scale = question.ordinal and value in question.classes and gold in question.classes
    return on_a_scale and (value in question.positive) == (gold in question.positive)


def mistakes(question: Question, labels: Sequence[Label], values: Values) -> list[Label]:
    return [
        each for each in labels if each.item_id in values and not is_right(question, each.gold, values[each.item_id])
    ]


def fixed(question: Question, labels: Sequence[Label], old: Values, new: Values) -> list[Label]:
    """With the versions the other way round, these are the broken ones."""
    wrong_before = mistakes(question, labels, old)
    return [each for each in wrong_before if each.item_id in new and is_right(question, each.gold, new[each.item_id])]


def score(question: Question, labels: Sequence[Label], values: Values, cluster_of: Values) -> Score:
    judged = [each for each in labels if each.item_id in values]
    design = _design(judged, cluster_of)
    table = binary.Posterior(_golds(question, judged), _passes(question, judged, values), design, binary.DEFAULT)
    wrong = len(mistakes(question, judged, values))
    return Score(len(judged), wrong, table.kappa(), table.specificity(), table.sensitivity())


def change(question: Question, labels: Sequence[Label], old: Values, new: Values, cluster_of: Values) -> Change:
    both = [each for each in labels if each.item_id in old and each.item_id in new]
    design = _design(both, cluster_of)
    found = paired.compare_judges(
        _golds(question, both), _passes(question, both, old), _passes(question, both, new), design
    )
    counts = len(fixed(question, both, old, new)), len(fixed(question, both, new, old))
    return Change(len(both), *counts, found.old, found.new, found.difference)


def is_weighted(labels: Sequence[Label]) -> bool:
    return len({each.item.weight for each in labels}) > 1


def _design(labels: Sequence[Label], cluster_of: Values) -> Design | None:
    """The labels may be any part of several rounds, so nothing but themselves says how large a stratum is."""
    weights = np.array([each.item.weight for each in labels])
    weighted = Design.from_probabilities(weights.min() / weights) if is_weighted(labels) else None
    return clusters.clustered(weighted, [cluster_of[each.item_id] for each in labels])


def _golds(question: Question, labels: Sequence[Label]) -> list[bool]:
    return [each.gold in question.positive for each in labels]


def _passes(question: Question, labels: Sequence[Label], values: Values) -> list[bool]:
    """As in a record: no answer is no pass, and a wrong "n/a" counts as the side that the gold is not."""
    positive = question.positive
    return [
        each.gold not in positive if values[each.item_id] == NOT_APPLICABLE else values[each.item_id] in positive
        for each in labels
    ]
