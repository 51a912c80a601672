"""Has a judge fallen below its criteria? A test over periods that stays valid however often it is read.

Each period's labels give a likelihood ratio: a judge that has fallen, against one that meets the criterion with some to
spare. For every period in which a fall may have begun, the ratios since then are multiplied, and those products are
added up (the Shiryaev-Roberts procedure). Good periods shrink only the products that began before them, so a good past
hides nothing. For a good judge the sum grows by at most 1 a period on average, which bounds the false alarms.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindcheck.stats.criteria import Criteria

FALSE_ALARMS = 0.05  # At most this chance of one in HORIZON periods, for all criteria and questions together.
HORIZON = 52
SPARE = 0.05  # That promise is for a judge that meets each criterion by this much.
# The fall that is looked for, as a share of the bound. Deeper ones are found sooner. Looking for slighter ones too made
# alarms twice as common for a judge that only just meets its criteria.
FALL = 1 / 4


@dataclass(frozen=True)
class Rate:
    """`hits` of `n` items. With clusters, each item counts as 1 / `effect` of one."""

    hits: int = 0
    n: int = 0
    effect: float = 1.0


@dataclass(frozen=True)
class Period:
    """One question in one period. `Period()` has no labels.

    `passes` are the gold passes, of which the judge passed `hits`. `fails` are the gold fails, of which it caught
    `hits`. `swaps` are the items that a pairwise judge saw in both orders, of which `hits` got the same verdict.
    """

    passes: Rate = Rate()
    fails: Rate = Rate()
    swaps: Rate = Rate()


@dataclass(frozen=True)
class Alarm:
    """Raised in period number `period`, counted from 0. The fall most likely began in period `since`.

    `figure` is the criterion's name, and `estimate` is its value over those periods. They were picked for being bad,
    so the estimate errs on the low side.
    """

    period: int
    since: int
    question: str
    figure: str
    bound: float
    estimate: float


@dataclass(frozen=True)
class Watched:
    """The first alarm, if any. `levels` says for each period how near the evidence is to one, from 0 to 1."""

    alarm: Alarm | None
    levels: tuple[float, ...]


def period(gold: ArrayLike, judge: ArrayLike, cluster: ArrayLike | None = None, swaps: Rate | None = None) -> Period:
    """Counts a period's labelled items, which must be drawn at random. Both arrays are true for a pass.

    `cluster` numbers each item's cluster. A period is too small to show how alike a cluster's items are, so they count
    as all alike.
    """
    passed, called = np.asarray(gold, dtype=bool), np.asarray(judge, dtype=bool)
    groups = None if cluster is None else np.asarray(cluster)
    if passed.shape != called.shape or (groups is not None and groups.shape != passed.shape):
        raise ValueError("The gold labels, the verdicts and the clusters need one entry for each item.")

    def among(items: NDArray[np.bool_]) -> Rate:
        return rate((passed == called)[items], None if groups is None else groups[items])

    return Period(among(passed), among(~passed), swaps or Rate())


def rate(hit: ArrayLike, cluster: ArrayLike | None = None) -> Rate:
    hits = np.asarray(hit, dtype=bool)
    if cluster is None or not hits.size:
        return Rate(int(hits.sum()), hits.size)
    sizes = np.unique(np.asarray(cluster), return_counts=True)[1]
    return Rate(int(hits.sum()), hits.size, float((sizes**2).sum() / hits.size))


def watched_bounds(criteria: Criteria) -> dict[str, float]:
    """The criteria that the alarm watches, by name. One that no judge can miss is left out."""
    return {
        name: bound
        for name, side, bound in criteria.bounds()
        if name != "ceiling" and (bound > 0 if side == "min" else bound < 1)
    }


def watch(periods: Sequence[Mapping[str, Period]], criteria: Mapping[str, Criteria]) -> Watched:
    """Replays the periods, oldest first. Both mappings are by question; a question may be missing from a period.

    It may be called after every label, also one that comes late for an earlier period. A late label can take an alarm
    back, so whoever acts on one stores it.
    """
    tests = [
        _Test(question, figure, bound)
        for question, each in criteria.items()
        for figure, bound in watched_bounds(each).items()
    ]
    if not tests:
        return Watched(None, (0.0,) * len(periods))
    threshold = math.log(HORIZON / FALSE_ALARMS)
    alarm, levels = None, []
    for number, questions in enumerate(periods):
        for test in tests:
            test.add(number, questions.get(test.question, Period()))
        evidence = float(np.logaddexp.reduce([test.log_sum for test in tests])) - math.log(len(tests))
        levels.append(min(max(evidence / threshold, 0.0), 1.0))
        if alarm is None and evidence >= threshold:
            worst = max(tests, key=lambda test: test.log_sum)
            stretch = [each.get(worst.question, Period()) for each in periods[worst.since : number + 1]]
            estimate = _estimate(worst.figure, stretch)
            alarm = Alarm(number, worst.since, worst.question, worst.figure, worst.bound, estimate)
    return Watched(alarm, tuple(levels))


@dataclass
class _Test:
    """The evidence for a fall in one figure. `log_best` is the largest product, which began in period `since`."""

    question: str
    figure: str
    bound: float
    log_sum: float = -math.inf
    log_best: float = -math.inf
    since: int = 0

    def add(self, number: int, seen: Period) -> None:
        ratio = self._log_ratio(seen)
        if ratio is None:
            return
        if self.log_best <= 0:
            self.log_best, self.since = 0.0, number
        self.log_best += ratio
        self.log_sum = max(self.log_sum, 0.0) + math.log1p(math.exp(-abs(self.log_sum))) + ratio

    def _log_ratio(self, seen: Period) -> float | None:
        """None if the period says nothing about this figure."""
        bound = 1 - self.bound if self.figure == "swap" else self.bound
        bound = min(bound, 0.999)  # No test can tell a perfect judge from a nearly perfect one.
        good, fallen = min(bound + SPARE, (1 + bound) / 2), bound * (1 - FALL)
        per_miss = math.log((1 - fallen) / (1 - good))
        if self.figure == "kappa":
            # Kappa is 1 less the misses over those that chance would make, so the misses are tested as a Poisson count.
            misses, by_chance = _misses(seen.passes, seen.fails)
            effect = seen.passes.effect + seen.fails.effect - 1
            return (misses * per_miss - (good - fallen) * by_chance) / effect if by_chance else None
        counts = _counts(self.figure, seen)
        if not counts.n:
            return None
        return ((counts.n - counts.hits) * per_miss + counts.hits * math.log(fallen / good)) / counts.effect


def _counts(figure: str, seen: Period) -> Rate:
    return {"sensitivity": seen.passes, "specificity": seen.fails, "swap": seen.swaps}[figure]


def _misses(passes: Rate, fails: Rate) -> tuple[int, float]:
    """How often the judge differs from an item's gold label, and how often it would from another item's."""
    n, misses = passes.n + fails.n, passes.n - passes.hits + fails.n - fails.hits
    called = passes.hits + fails.n - fails.hits
    return misses, (passes.n * (n - called) + fails.n * called - misses) / (n - 1) if n > 1 else 0.0


def _estimate(figure: str, stretch: list[Period]) -> float:
    if figure == "kappa":
        misses, by_chance = np.sum([_misses(each.passes, each.fails) for each in stretch], axis=0)
        return float(1 - misses / by_chance)
    counts = [_counts(figure, each) for each in stretch]
    share = sum(each.hits for each in counts) / sum(each.n for each in counts)
    return 1 - share if figure == "swap" else share
