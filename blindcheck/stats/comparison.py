"""Is the other system better than the baseline? From a judge's calls on every pair, and people's labels on some.

A pair's difference is the other system's pass less the baseline's: 1, 0 or -1. A pairwise judge gives 1 where it
prefers the other system, -1 where it prefers the baseline, and 0 for a tie. Values in between are allowed.

The corrected difference is PPI++ (Angelopoulos, Duchi and Zrnic 2023) on those differences, so it never assumes that
the judge errs alike on both systems. The labelled pairs must be drawn at random.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats import clusters
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import Codes, Figure, Floats, undefined, z_score
from blindcheck.stats.score_limits import arms
from blindcheck.stats.segments import strict_level

LEAST_LABELLED = 10  # Fewer labelled pairs name no winner.

# The labelled pairs at each check of a spot check that stops when it is clear, and the check's level. Together the
# checks name a wrong winner no more often than one 95% interval does. Chosen by simulation.
SCHEDULE = (
    *((count, 0.99) for count in (30, 50, 75, 100, 150, 200, 300)),
    *((count, 0.997) for count in (400, 600, 800)),
    *((count, 0.999) for count in (1200, 1600, 2400, 3200)),
)
MOST_LABELLED = SCHEDULE[-1][0]

Answer = Literal["better", "worse", "unclear"]
Stop = Literal["clear", "budget"]


@dataclass(frozen=True)
class Difference:
    """The other system less the baseline.

    `raw` is the judge's own, over the pairs that it answered. `corrected` is None with no labels, and its interval has
    the level `conf`. `reliance` says how far it leans on the judge, from 0 (labels alone) to 1. `more_labelled` is
    about how many more labelled pairs would settle an unclear answer if the estimate stays put. It is None if the
    answer is clear, or if labelling every pair would not settle it.
    """

    pairs: int
    labelled: int
    raw: Figure
    corrected: Figure | None
    answer: Answer
    more_labelled: int | None
    reliance: float | None
    conf: float


@dataclass(frozen=True)
class Checked:
    """A spot check so far. `difference` is that of its latest check, and has no corrected figure before the first.

    While `stop` is None, labelling goes on until `next_check` pairs are labelled in all.
    """

    difference: Difference
    checks: int
    stop: Stop | None
    next_check: int | None


def difference(judge: ArrayLike, people: ArrayLike, cluster: ArrayLike | None = None, conf: float = 0.95) -> Difference:
    """Compares two systems once, on labels whose number was fixed beforehand.

    Each array has an entry for each pair. `judge` is NaN where the judge gave no answer, and `people` where nobody
    labelled. `cluster` numbers each pair's cluster from 0, as `clusters.numbered` does.
    """
    return _difference(*_arrays(judge, people, cluster), conf)


def checked(
    judge: ArrayLike, people: ArrayLike, order: ArrayLike, cluster: ArrayLike | None = None, *, budget: int
) -> Checked:
    """Replays a spot check that stops when the answer is clear. It may be called as often as one likes.

    `order` lists the places of the labelled pairs in the order of their draw, up to the first that still waits for its
    label. `budget` is the most pairs that may be labelled. If labelling ends early, pass `len(order)`: the next check
    is then made on the labels that there are, and is the last.
    """
    calls, labels, groups = _arrays(judge, people, cluster)
    drawn, budget = np.asarray(order, dtype=np.intp), min(budget, len(calls), MOST_LABELLED)
    if np.isnan(labels[drawn]).any() or len(np.unique(drawn)) < len(drawn):
        raise ValueError("The order must list labelled pairs only, and each of them once.")

    def on_the_first(count: int, conf: float) -> Difference:
        known = np.full(len(calls), np.nan)
        known[drawn[:count]] = labels[drawn[:count]]
        return _difference(calls, known, groups, conf)

    latest = None
    for made, (scheduled, conf) in enumerate(SCHEDULE):
        count = min(scheduled, budget)
        if count > len(drawn):
            return Checked(_up_to_a_check(latest or on_the_first(0, conf)), made, None, count)
        latest = on_the_first(count, conf)
        if latest.answer != "unclear" or count == budget:
            return Checked(latest, made + 1, "budget" if latest.answer == "unclear" else "clear", None)
    raise AssertionError("The last check of the schedule uses the whole budget.")


def by_segment(
    judge: ArrayLike, people: ArrayLike, segment: ArrayLike, cluster: ArrayLike | None = None, *, looked_at: int = 0
) -> list[Difference]:
    """The difference in each segment. `segment` numbers each pair's segment from 0.

    The corrected intervals hold all together, so that no segment is called worse just because many were looked at.
    `looked_at` is the number of segments in all, if there are other columns' too.
    """
    calls, labels, groups = _arrays(judge, people, cluster)
    codes = np.asarray(segment, dtype=np.intp)
    sizes = np.bincount(codes)
    conf = strict_level(0.95, max(looked_at, len(sizes)))
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1]) if len(sizes) else []
    return [_difference(calls[at], labels[at], None if groups is None else groups[at], conf) for at in members]


def whole(answers: Iterable[Answer]) -> Answer:
    """The answer for several questions: worse if any is, and better only if every one is."""
    found = set(answers)
    return "worse" if "worse" in found else "better" if found == {"better"} else "unclear"


def _arrays(judge: ArrayLike, people: ArrayLike, cluster: ArrayLike | None) -> tuple[Floats, Floats, Codes | None]:
    calls, labels = np.asarray(judge, dtype=float), np.asarray(people, dtype=float)
    groups = None if cluster is None else np.asarray(cluster, dtype=np.intp)
    if calls.ndim != 1 or labels.shape != calls.shape or (groups is not None and groups.shape != calls.shape):
        raise ValueError("The judge's differences, the people's and the clusters need one entry for each pair.")
    if any(np.fmin.reduce(each, initial=0) < -1 or np.fmax.reduce(each, initial=0) > 1 for each in (calls, labels)):
        raise ValueError("A pair's difference lies between -1 and 1.")
    return calls, labels, groups if groups is not None and clusters.are_draws(groups) else None


def _difference(judge: Floats, people: Floats, cluster: Codes | None, conf: float) -> Difference:
    unanswered, labelled = np.isnan(judge), np.flatnonzero(~np.isnan(people))
    pairs, n = len(judge), len(labelled)
    # The correction holds for any guess at a pair, so one that the judge left unanswered can count as a tie.
    calls = _Sample(np.where(unanswered, 0.0, judge) if unanswered.any() else judge, cluster)
    answered = _Sample(judge[~unanswered], _at(cluster, ~unanswered)) if unanswered.any() else calls
    raw = answered.figure(0.95) if answered.n else undefined("the judge answered no pair")
    if n == 0:
        return Difference(pairs, 0, raw, None, "unclear", _first_guess(calls, conf), None, conf)

    labels, guesses = people[labelled], calls.values[labelled]
    reliance = _reliance(labels, guesses) if LEAST_LABELLED <= n < pairs else 0.0
    errors = _Sample(labels - reliance * guesses, _at(cluster, labelled))
    estimate = min(max(reliance * calls.mean + errors.mean, -1.0), 1.0)
    # This part of the variance comes from having only so many pairs, and no label takes it away.
    lasting = reliance**2 * calls.variance * calls.effect(conf) / pairs + _overlap(calls, errors, reliance)
    # An error that the labels have not shown yet is larger where the judge seldom calls a tie.
    unseen = 1 + reliance * calls.square
    fitted = (n + 1) / (n - 1) if reliance else 1.0  # A reliance that is fitted to the labels flatters them.
    below, above = errors.arms(conf, unseen, fitted, lasting)
    lower, upper = max(estimate - below, -1.0), min(estimate + above, 1.0)

    corrected = Figure(estimate, lower, upper, n)
    if n >= LEAST_LABELLED and (lower > 0 or upper < 0):
        return Difference(pairs, n, raw, corrected, "better" if lower > 0 else "worse", None, reliance, conf)
    more = _more_labelled(estimate, below if estimate > 0 else above, z_score(conf) ** 2 * lasting, n, pairs)
    return Difference(pairs, n, raw, corrected, "unclear", more, reliance, conf)


class _Sample:
    """Some pairs' values, with their clusters."""

    def __init__(self, values: Floats, cluster: Codes | None) -> None:
        self.values, self.cluster, self.n = values, cluster, len(values)
        self.mean = float(values.sum()) / max(self.n, 1)
        self.square = float(np.einsum("i,i", values, values)) / max(self.n, 1)
        self.variance = max(self.square - self.mean**2, 0.0)
        design = None if cluster is None or not self.n else replace(Design.random(self.n), cluster=cluster)
        self._effect = clusters.effect(values - self.mean, design, imagined=1.0)

    def effect(self, conf: float) -> float:
        return self._effect.at(conf)

    def arms(self, conf: float, unseen: float = 1.0, inflation: float = 1.0, other: float = 0.0) -> tuple[float, float]:
        return arms(self.values, self.n / self.effect(conf) / inflation, conf, unseen=unseen, other_variance=other)

    def figure(self, conf: float) -> Figure:
        below, above = self.arms(conf)
        return Figure(self.mean, max(self.mean - below, -1.0), min(self.mean + above, 1.0), self.n)


def _at(cluster: Codes | None, places: ArrayLike) -> Codes | None:
    return None if cluster is None else cluster[np.asarray(places)]


def _reliance(labels: Floats, guesses: Floats) -> float:
    """The slope of the labels on the judge's calls, which leaves the least variance."""
    centred = guesses - guesses.mean()
    spread = float((centred**2).sum())
    return float(np.clip((centred * labels).sum() / spread, 0, 1)) if spread > 1e-12 else 0.0


def _overlap(calls: _Sample, errors: _Sample, reliance: float) -> float:
    """Twice the covariance of the estimate's two parts, which share clusters. It never narrows the interval."""
    if calls.cluster is None or errors.cluster is None or not reliance:
        return 0.0
    by_cluster = np.bincount(calls.cluster, calls.values - calls.mean)
    shared = float((by_cluster[errors.cluster] * (errors.values - errors.mean)).sum())
    return max(2 * reliance * shared / calls.n / errors.n, 0.0)


def _more_labelled(estimate: float, arm: float, lasting: float, n: int, pairs: int) -> int | None:
    """`arm` is the interval's towards 0. All of its square but `lasting` shrinks in proportion to the labels."""
    if estimate**2 <= lasting:
        return None
    needed = max(math.ceil(n * (arm**2 - lasting) / (estimate**2 - lasting)), n + 1, LEAST_LABELLED)
    return needed - n if needed <= pairs else None


def _first_guess(calls: _Sample, conf: float) -> int | None:
    """With no labels yet: how many would settle it by themselves, if the people differ as the judge says."""
    if not calls.mean:
        return None
    needed = max(math.ceil(z_score(conf) ** 2 * calls.square / calls.mean**2), SCHEDULE[0][0])
    return needed if needed <= calls.n else None


def _up_to_a_check(latest: Difference) -> Difference:
    """Rounds the labels that are still needed up to a check, since nothing is settled between checks."""
    if latest.more_labelled is None:
        return latest
    needed = latest.labelled + latest.more_labelled
    due = min((count for count, _ in SCHEDULE if count >= needed), default=needed)
    return replace(latest, more_labelled=min(due, latest.pairs) - latest.labelled)
