"""The alternative-annotator test (Calderon, Reichart and Dror 2025): could the judge stand in for one of the people?

Each person is left out in turn. On their items, they and the judge are scored against the other people's labels.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from blindcheck.stats import clusters, student
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import MISSING, Codes, Floats
from blindcheck.stats.rates import mean_and_error

EPSILON = 0.2  # The lead that a person may have and still be beaten, since the judge costs less.
FALSE_DISCOVERIES = 0.05
LEAST_PEOPLE, LEAST_ITEMS = 3, 30


@dataclass(frozen=True)
class Person:
    """An advantage is the share of items on which that side did at least as well, so a tie counts for both."""

    rater: int
    n: int
    judge_advantage: float
    person_advantage: float
    p_value: float
    beaten: bool


@dataclass(frozen=True)
class AlternativeTest:
    """`winning_rate` is the share of people beaten, and `advantage_probability` the judge's mean advantage."""

    epsilon: float
    scoring: Literal["accuracy", "rmse"]
    winning_rate: float
    advantage_probability: float
    passed: bool
    people: tuple[Person, ...]


def alternative_annotator(
    item: Codes, rater: Codes, value: Codes, judge: Codes, classes: int, ordinal: bool, design: Design | None = None
) -> AlternativeTest | None:
    """`item`, `rater` and `value` have an entry for each label, and `judge` one for each item.

    The judge loses an item that it did not answer. None unless three people each share 30 items with someone.
    """
    shared = np.bincount(item, minlength=len(judge))[item] >= 2
    item, rater, value = item[shared], rater[shared], value[shared]
    counts = np.bincount(rater)
    tested = np.flatnonzero(counts >= LEAST_ITEMS)
    if len(tested) < LEAST_PEOPLE:
        return None

    # Both are scored against the same labels, so their sums of errors rank them as the share equal or the RMSE would.
    steps = np.subtract.outer(np.arange(classes), np.arange(classes))
    error = steps**2 if ordinal else (steps != 0).astype(np.intp)
    losses = np.bincount(item * classes + value, minlength=len(judge) * classes).reshape(-1, classes) @ error
    said = judge[item]
    person_loss = losses[item, value]
    judge_loss = np.where(said == MISSING, np.inf, losses[item, said] - error[value, said])
    judge_wins, person_wins = (judge_loss <= person_loss).astype(float), (person_loss <= judge_loss).astype(float)

    by_rater = np.split(np.argsort(rater, kind="stable"), counts.cumsum())
    results = []
    for labels in (by_rater[each] for each in tested):
        own = None if design is None else design.at(item[labels])
        advantages = (mean_and_error(wins[labels], own)[0] for wins in (judge_wins, person_wins))
        results.append((*advantages, _p_value(person_wins[labels] - judge_wins[labels], own)))
    beaten = benjamini_yekutieli(np.array([p_value for _, _, p_value in results]), FALSE_DISCOVERIES)
    people = tuple(
        Person(int(each), int(counts[each]), by_judge, by_person, p_value, bool(won))
        for each, (by_judge, by_person, p_value), won in zip(tested, results, beaten, strict=True)
    )
    winning_rate, advantage = float(beaten.mean()), float(np.mean([each.judge_advantage for each in people]))
    return AlternativeTest(
        EPSILON, "rmse" if ordinal else "accuracy", winning_rate, advantage, winning_rate >= 0.5, people
    )


def _p_value(leads: Floats, design: Design | None) -> float:
    """Of the one-sided t test that the person's mean lead is under EPSILON."""
    lead, error = mean_and_error(leads, design)
    if error < 1e-12:
        return float(lead >= EPSILON)
    effect = clusters.effect(leads - lead, design)
    error *= math.sqrt(max(effect.measured, 1))
    return student.below((lead - EPSILON) / error, effect.degrees or len(leads) - 1)


def benjamini_yekutieli(p_values: Floats, level: float) -> np.ndarray:
    """Which hypotheses are rejected. `scipy.stats` has this, but takes longer to import than a record to build."""
    ranks, ordered = np.arange(1, len(p_values) + 1), np.sort(p_values)
    under = ordered <= level * ranks / (len(ranks) * (1 / ranks).sum())
    return p_values <= ordered[under].max(initial=-1)
