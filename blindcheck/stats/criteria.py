"""Whether intervals clear the bounds that were set for them."""

import math
from dataclasses import dataclass
from typing import Literal

from blindcheck.stats.intervals import Figure

LOOK_LEVELS = (0.95, 0.97, 0.98)
MOST_GROWTH = 100

Result = Literal["met", "not_met", "inconclusive"]


@dataclass(frozen=True)
class Criteria:
    """A bound of None is not set. `ceiling_margin` is how far the judge's kappa may fall below the people's own."""

    min_kappa: float | None = None
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    max_swap: float | None = None
    ceiling_margin: float | None = None
    no_failing_segment: bool = False

    @property
    def any_set(self) -> bool:
        return self.no_failing_segment or bool(self.bounds())

    def bounds(self) -> list[tuple[str, Literal["min", "max"], float]]:
        """The name of each figure that has a bound, the bound's side, and the bound."""
        every: list[tuple[str, Literal["min", "max"], float | None]] = [
            ("kappa", "min", self.min_kappa),
            ("sensitivity", "min", self.min_sensitivity),
            ("specificity", "min", self.min_specificity),
            ("swap", "max", self.max_swap),
            ("ceiling", "min", None if self.ceiling_margin is None else 0.0 - self.ceiling_margin),
        ]
        return [(name, side, bound) for name, side, bound in every if bound is not None]


OFFERED = Criteria(min_kappa=0.6, min_sensitivity=0.8, min_specificity=0.8, max_swap=0.1)


@dataclass(frozen=True)
class Check:
    """One bound. `items_needed` is the sample size in all that would likely settle it, if it is inconclusive."""

    name: str
    side: Literal["min", "max"]
    bound: float
    figure: Figure | None
    result: Result
    items_needed: int | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Decision:
    """`result` is None without criteria. `items_needed` counts labelled items in all, those so far included."""

    result: Result | None
    checks: tuple[Check, ...]
    items_needed: int | None


def look_level(look: int) -> float:
    """The level of the intervals that decide at the first, second or third look."""
    if not 1 <= look <= len(LOOK_LEVELS):
        raise ValueError(f"A validation has {len(LOOK_LEVELS)} looks, so there is no look {look}.")
    return LOOK_LEVELS[look - 1]


def decide(
    criteria: Criteria,
    *,
    n: int,
    kappa: Figure | None = None,
    sensitivity: Figure | None = None,
    specificity: Figure | None = None,
    swap: Figure | None = None,
    ceiling: Figure | None = None,
    failing_segments: int | None = None,
) -> Decision:
    """Decides on figures drawn at `look_level`, from `n` labelled items. `ceiling` is the ceiling's difference.

    `failing_segments` counts those that clearly fail, and is None if there are no segments.
    A bound on a figure that was not measured is not met: more labels of the same kind would not measure it.
    """
    figures = {"kappa": kappa, "sensitivity": sensitivity, "specificity": specificity, "swap": swap, "ceiling": ceiling}
    checks = tuple(_check(name, side, bound, figures[name], n) for name, side, bound in criteria.bounds())
    if criteria.no_failing_segment:
        checks += (_segments_check(failing_segments),)
    results = {check.result for check in checks}
    if "not_met" in results:
        return Decision("not_met", checks, None)
    if "inconclusive" not in results:
        return Decision("met" if checks else None, checks, None)

    # One failed bound settles the whole, while meeting the criteria takes every bound.
    open_checks = [check for check in checks if check.result == "inconclusive"]
    failing = [check.items_needed for check in open_checks if check.items_needed and _leans_wrong(check)]
    needs = [check.items_needed for check in open_checks if check.items_needed]
    needed = min(failing) if failing else max(needs) if len(needs) == len(open_checks) else None
    return Decision("inconclusive", checks, needed)


def _segments_check(failing: int | None) -> Check:
    if failing is None:
        return Check("segments", "max", 0, None, "not_met", reason="it was not measured")
    return Check("segments", "max", 0, None, "not_met" if failing else "met")


def _leans_wrong(check: Check) -> bool:
    estimate = check.figure.estimate if check.figure else None
    return estimate is not None and (estimate < check.bound) == (check.side == "min")


def _check(name: str, side: Literal["min", "max"], bound: float, figure: Figure | None, n: int) -> Check:
    if figure is None or figure.estimate is None or figure.lower is None or figure.upper is None:
        return Check(name, side, bound, figure, "not_met", reason="it was not measured")
    if figure.lower >= bound if side == "min" else figure.upper <= bound:
        return Check(name, side, bound, figure, "met")
    if figure.upper < bound if side == "min" else figure.lower > bound:
        return Check(name, side, bound, figure, "not_met")

    # If the estimate stays put, the interval's arm towards the bound shrinks with the square root of the sample.
    # A lopsided interval evens out as it shrinks, so the arm counts as no less than half the width.
    gap = abs(figure.estimate - bound)
    arm = figure.estimate - figure.lower if figure.estimate > bound else figure.upper - figure.estimate
    arm = max(arm, (figure.upper - figure.lower) / 2)
    if arm >= gap * math.sqrt(MOST_GROWTH):
        reason = "the estimate is so near the bound that no practical number of labels would settle it"
        return Check(name, side, bound, figure, "inconclusive", reason=reason)
    return Check(name, side, bound, figure, "inconclusive", max(math.ceil(n * (arm / gap) ** 2), n + 1))
