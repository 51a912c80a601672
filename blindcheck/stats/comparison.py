"""Is the other system better than the baseline? From a judge's calls on every pair, and people's labels on some.

A pair's difference is the other system's pass less the baseline's: 1, 0 or -1. A pairwise judge gives 1 where it
prefers the other system, -1 where it prefers the baseline, and 0 for a tie. Values in between are allowed.

The corrected difference is PPI++ (Angelopoulos, Duchi and Zrnic 2023) on those differences, so it never assumes that
the judge errs alike on both systems. The labelled pairs must be drawn at random.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats import clusters
from blindcheck.stats.intervals import Codes, Figure, Floats, z_score
from blindcheck.stats.score_limits import Sample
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

    `raw` is the judge's own, with a 95% interval. `corrected` is None with no labels, and its interval has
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


def difference(
    judge: ArrayLike,
    people: ArrayLike,
    cluster: ArrayLike | None = None,
    conf: float = 0.95,
    *,
    doubt: ArrayLike | None = None,
) -> Difference:
    """Compares two systems once, on labels whose number was fixed beforehand.

    Each array has an entry for each pair. `people` is NaN where nobody labelled, and a NaN of the judge's counts as a
    tie. `cluster` numbers each pair's cluster from 0, as `clusters.numbered` does.

    Leaving out a drawn pair that could not be labelled would bias the answer. For such a pair, `people` has the middle
    of what its difference may be, and `doubt` says how far it may lie to either side. Each limit takes the worst case.
    """
    return _difference(_Pairs.of(judge, people, cluster, doubt), conf)


def checked(
    judge: ArrayLike,
    people: ArrayLike,
    order: ArrayLike,
    cluster: ArrayLike | None = None,
    *,
    budget: int,
    doubt: ArrayLike | None = None,
) -> Checked:
    """Replays a spot check that stops when the answer is clear. It may be called as often as one likes.

    `order` lists the places of the labelled pairs in the order of their draw, up to the first that still waits for its
    label. `budget` is the most pairs that may be labelled. If labelling ends early, pass `len(order)`: the next check
    is then made on the labels that there are, and is the last.
    """
    pairs, drawn = _Pairs.of(judge, people, cluster, doubt), np.asarray(order, dtype=np.intp)
    budget = min(budget, len(pairs.judge), MOST_LABELLED)
    if np.isnan(pairs.people[drawn]).any() or len(np.unique(drawn)) < len(drawn):
        raise ValueError("The order must list labelled pairs only, and each of them once.")
    calls = Sample(pairs.judge, pairs.cluster)

    latest = _on_labels(pairs, calls, drawn[:0], SCHEDULE[0][1])
    for made, (scheduled, conf) in enumerate(SCHEDULE):
        count = min(scheduled, budget)
        if count > len(drawn):
            return Checked(_up_to_a_check(latest), made, None, count)
        latest = _on_labels(pairs, calls, drawn[:count], conf)
        if latest.answer != "unclear" or count == budget:
            break
    return Checked(latest, made + 1, "budget" if latest.answer == "unclear" else "clear", None)


def by_segment(
    judge: ArrayLike,
    people: ArrayLike,
    segment: ArrayLike,
    cluster: ArrayLike | None = None,
    *,
    looked_at: int = 0,
    doubt: ArrayLike | None = None,
) -> list[Difference]:
    """The difference in each segment. `segment` numbers each pair's segment from 0.

    The corrected intervals hold all together, so that no segment is called worse just because many were looked at.
    `looked_at` is the number of segments in all, if there are other columns' too.
    """
    pairs, codes = _Pairs.of(judge, people, cluster, doubt), np.asarray(segment, dtype=np.intp)
    count = int(codes.max(initial=-1)) + 1
    conf = strict_level(0.95, max(looked_at, count))
    return [_difference(pairs.at(np.flatnonzero(codes == code)), conf) for code in range(count)]


def whole(answers: Iterable[Answer]) -> Answer:
    """The answer for several questions: worse if any is, and better only if every one is."""
    found = set(answers)
    return "worse" if "worse" in found else "better" if found == {"better"} else "unclear"


class _Pairs(NamedTuple):
    judge: Floats
    people: Floats
    cluster: Codes | None
    doubt: Floats | None

    @classmethod
    def of(cls, judge: ArrayLike, people: ArrayLike, cluster: ArrayLike | None, doubt: ArrayLike | None) -> "_Pairs":
        calls, labels = np.asarray(judge, dtype=float), np.asarray(people, dtype=float)
        groups = None if cluster is None else np.asarray(cluster, dtype=np.intp)
        doubts = None if doubt is None else np.nan_to_num(np.asarray(doubt, dtype=float))
        if calls.ndim != 1 or any(each is not None and each.shape != calls.shape for each in (labels, groups, doubts)):
            raise ValueError("The judge's differences, the people's and the clusters need one entry for each pair.")
        for each in (calls, labels):
            if np.fmin.reduce(each, initial=0) < -1 or np.fmax.reduce(each, initial=0) > 1:
                raise ValueError("A pair's difference lies between -1 and 1.")
        if (unanswered := np.isnan(calls)).any():
            calls = np.where(unanswered, 0.0, calls)  # The correction holds for any guess at a pair.
        return cls(calls, labels, groups if groups is not None and clusters.are_draws(groups) else None, doubts)

    def at(self, places: Codes) -> "_Pairs":
        cluster, doubt = self.cluster, self.doubt
        return _Pairs(
            self.judge[places],
            self.people[places],
            None if cluster is None else cluster[places],
            None if doubt is None else doubt[places],
        )


def _difference(pairs: _Pairs, conf: float) -> Difference:
    return _on_labels(pairs, Sample(pairs.judge, pairs.cluster), np.flatnonzero(~np.isnan(pairs.people)), conf)


def _on_labels(pairs: _Pairs, calls: Sample, places: Codes, conf: float) -> Difference:
    """`calls` are the judge's on all the pairs, and `places` are those of the labels to use."""
    total, n, labelled = calls.n, len(places), pairs.at(places)
    if n == 0:
        return Difference(total, 0, calls.figure, None, "unclear", _first_guess(calls, conf), None, conf)

    reliance = _reliance(labelled.people, labelled.judge) if LEAST_LABELLED <= n < total else 0.0
    middle = lowest = highest = _corrected(calls, labelled, labelled.people, reliance, conf)
    if labelled.doubt is not None and labelled.doubt.any():
        lowest = _corrected(calls, labelled, labelled.people - labelled.doubt, reliance, conf)
        highest = _corrected(calls, labelled, labelled.people + labelled.doubt, reliance, conf)
    lower, upper = max(lowest.estimate - lowest.below, -1.0), min(highest.estimate + highest.above, 1.0)

    corrected = Figure(middle.estimate, lower, upper, n)
    if n >= LEAST_LABELLED and (lower > 0 or upper < 0):
        return Difference(total, n, calls.figure, corrected, "better" if lower > 0 else "worse", None, reliance, conf)
    if middle.estimate > 0:
        more = _more_labelled(lowest.estimate, lowest.below, lowest.lasting, n, total)
    else:
        more = _more_labelled(-highest.estimate, highest.above, highest.lasting, n, total)
    return Difference(total, n, calls.figure, corrected, "unclear", more, reliance, conf)


class _Corrected(NamedTuple):
    """An estimate and its interval's two arms. `lasting` is the part of an arm that no label takes away."""

    estimate: float
    below: float
    above: float
    lasting: float


def _corrected(calls: Sample, labelled: _Pairs, labels: Floats, reliance: float, conf: float) -> _Corrected:
    errors = Sample(labels - reliance * labelled.judge, labelled.cluster)
    estimate = min(max(reliance * calls.mean + errors.mean, -1.0), 1.0)
    # The pairs are a sample too. Where they share clusters with the labels, the two may also stray together.
    of_pairs = reliance**2 * calls.variance * calls.effect.at(conf) / calls.n
    of_pairs += max(2 * reliance * calls.covariance(errors), 0.0)
    # An error that the labels have not shown yet is larger where the judge seldom calls a tie.
    unseen = 1 + reliance * calls.square
    fitted = (errors.n + 1) / (errors.n - 1) if reliance else 1.0  # A reliance that is fitted to labels flatters them.
    below, above = errors.arms(conf, unseen=unseen, inflation=fitted, other_variance=of_pairs)
    return _Corrected(estimate, below, above, z_score(conf) * math.sqrt(of_pairs))


def _reliance(labels: Floats, guesses: Floats) -> float:
    """The slope of the labels on the judge's calls, which leaves the least variance."""
    centred = guesses - guesses.mean()
    spread = float((centred**2).sum())
    return float(np.clip((centred * labels).sum() / spread, 0, 1)) if spread > 1e-12 else 0.0


def _more_labelled(gap: float, arm: float, lasting: float, n: int, pairs: int) -> int | None:
    """How many more labels bring the interval's arm within `gap` of its estimate. Variance falls as 1 / labels."""
    if gap <= lasting:
        return None
    needed = max(math.ceil(n * (arm**2 - lasting**2) / (gap**2 - lasting**2)), n + 1, LEAST_LABELLED)
    return needed - n if needed <= pairs else None


def _first_guess(calls: Sample, conf: float) -> int | None:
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
