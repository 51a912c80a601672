"""Stopping when the answer is clear: when each question is checked, at what level, and whether labelling goes on.

A question is checked on the shortest settled start of the sample that holds `per_class(check)` gold labels of each
class, and keeps the result of its first clear check. If the budget ends between two checks, the next one is made early,
on all the labels, and is the last.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from blindcheck.stats.criteria import Result
from blindcheck.stats.intervals import Draws, score_interval
from blindcheck.stats.sampling import MIN_PER_CLASS

# Each check's count in each class when the floor is 50, and its level. Every check is a further chance to be wrongly
# met, so checks come often where most judges are settled, and then grow rare and strict. Chosen by simulation.
SCHEDULE = (
    (50, 0.95),
    *((count, 0.985) for count in (60, 70, 80, 90, 100, 120, 140, 160, 180, 200)),
    *((count, 0.995) for count in (250, 300, 400)),
    *((count, 0.999) for count in (600, 800, 1200, 1600, 3200)),
)
MOST_CHECKS = len(SCHEDULE)
STRICTER_FROM_ATTEMPT = 3
IN_EACH_TAIL = 15
HOPE = 0.999  # A floor is out of reach if even the upper limit of a class's share, at this level, would miss it.

Stop = Literal["not_met", "met", "no_criteria", "budget", "floor", "checks"]


class Progress(NamedTuple):
    """One question. The counts are gold labels in the settled start of the sample, without those that are "n/a"."""

    passes: int
    fails: int
    checks: int = 0  # How many have been made.
    result: Result | None = None  # Of the latest. None before the first, and for a question with no criteria.

    @property
    def is_open(self) -> bool:
        return self.checks == 0 or self.result == "inconclusive"


class Step(NamedTuple):
    """`stop` says why labelling ends, and is None while it goes on. Both numbers count all items, within the budget."""

    stop: Stop | None
    items: int  # About where every open question will have had its next check, which is the soonest that all are met.
    next_check: int  # About where the first of those checks falls, which is the soonest that one is not met.

    @property
    def goes_on(self) -> bool:
        return self.stop is None


def per_class(check: int, min_per_class: int = MIN_PER_CLASS) -> int:
    """The gold labels of each class at which check number 1, 2, ... is made."""
    return math.ceil(_scheduled(check)[0] * min_per_class / MIN_PER_CLASS)


def level(check: int, attempt: int = 1) -> float:
    """The level of the intervals that decide at that check.

    From the third judge on the same labels, its author can build on whichever earlier one was lucky there. A stricter
    first check takes that gain away.
    """
    return _scheduled(max(check, 2) if attempt >= STRICTER_FROM_ATTEMPT else check)[1]


def draws_at(check: int, asked: Draws, attempt: int = 1) -> Draws:
    """The draws for that check: at its level, and enough of them that a limit does not rest on a handful."""
    conf = max(asked.conf, level(check, attempt))
    return Draws(max(asked.count, round(2 * IN_EACH_TAIL / (1 - conf))), asked.seed, conf)


def _scheduled(check: int) -> tuple[int, float]:
    if not 1 <= check <= MOST_CHECKS:
        raise ValueError(f"A question has at most {MOST_CHECKS} checks, so there is no check {check}.")
    return SCHEDULE[check - 1]


def whole(results: Iterable[Result | None]) -> Result:
    """Met only if every question is, and not met if any is. None is a question that has no result yet."""
    found = set(results)
    return "not_met" if "not_met" in found else "met" if found == {"met"} else "inconclusive"


def is_due(question: Progress, min_per_class: int = MIN_PER_CLASS, *, last: bool = False) -> bool:
    """Whether the question's next check can be made.

    `last` asks about the early check at the budget's end, which needs only the floor. Make it once, and not on the
    very items of the check before.
    """
    if not question.is_open or question.checks >= MOST_CHECKS:
        return False
    return min(question.passes, question.fails) >= per_class(1 if last else question.checks + 1, min_per_class)


def next_step(questions: Sequence[Progress], items: int, budget: int, min_per_class: int = MIN_PER_CLASS) -> Step:
    """Whether labelling goes on, once `items` are settled and every check that is due has been made."""
    if any(question.result == "not_met" for question in questions):
        return Step("not_met", items, items)
    still_open = [question for question in questions if question.is_open]
    if not still_open:
        return Step("met" if whole(each.result for each in questions) == "met" else "no_criteria", items, items)
    if items >= budget:
        return Step("budget", items, items)
    with_checks_left = [question for question in still_open if question.checks < MOST_CHECKS]
    if not with_checks_left:
        return Step("checks", items, items)
    hopeful = [question for question in with_checks_left if _can_reach(question, min_per_class, items, budget)]
    if not hopeful:
        return Step("floor", items, items)
    ends = [min(_items_at_next_check(question, min_per_class, items), budget) for question in hopeful]
    return Step(None, max(ends), min(ends))


def _can_reach(question: Progress, floor: int, items: int, budget: int) -> bool:
    rarer = min(question.passes, question.fails)
    best_share = float(score_interval(rarer, items, HOPE)[1]) if items else 1.0
    return rarer + best_share * (budget - items) >= floor


def _items_at_next_check(question: Progress, min_per_class: int, items: int) -> int:
    rarer = min(question.passes, question.fails)
    missing = per_class(question.checks + 1, min_per_class) - rarer
    share = (rarer + 2) / (items + 4)  # Two imagined items of each class steady the first few labels.
    return items + max(math.ceil(missing / share), 1)
