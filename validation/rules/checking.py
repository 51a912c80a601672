"""Labelling until the answer is clear: which of a judge's checks count, which are due, and whether it needs more.

`stats.sequential` has the schedule. A later judge goes through the very same checks, on the labels that exist.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blindcheck.stats import sequential
from validation.rules import stopping
from validation.rules.snapshot import FAIL, PASS, Check, Goal, Labels, Sample


class Part(NamedTuple):
    """What a record has of one question: the entries below `covered`, at the level of a check if it had one."""

    covered: int
    check: int | None = None


class Review(NamedTuple):
    standing: Sequence[Check | None]  # For each question: its first clear check or, with none, its latest.
    due: Sequence[Check]
    needs_labels: bool

    @property
    def is_over(self) -> bool:
        return not self.due and not self.needs_labels

    def parts(self, covered: int) -> tuple[Part, ...]:
        """A question that is under its floor has provisional figures, on all the labels."""
        return tuple(Part(check.covered, check.number) if check else Part(covered) for check in self.standing)


def review(goal: Goal, sample: Sample, labels: Labels, checks: Sequence[Check]) -> Review:
    items, most = stopping.usable(sample, labels.settled), limit(goal, sample, labels)
    ended = stopping.has_run_out(sample, labels) or (most is not None and items >= most)
    golds = [each[: min(items, most or items)] for each in labels.golds]
    standing = [_standing(question, each, checks) for question, each in enumerate(golds)]
    due: list[Check] = []
    progress = []
    for question, (each, last) in enumerate(zip(golds, standing, strict=True)):
        so_far = sequential.Progress(each.count(PASS), each.count(FAIL), *((last.number, last.result) if last else ()))
        progress.append(so_far)
        if so_far.is_open:
            due += _due(question, each, last, goal, sample, ended=ended)
    if any(each.result == "not_met" for each in progress):
        # The judge is handed no more items, so the other questions are checked only as far as this one was.
        failed_at = min(check.covered for check in standing if check and check.result == "not_met")
        return Review(standing, [check for check in due if check.covered <= failed_at], needs_labels=False)
    if not any(standing):
        return Review(standing, due, needs_labels=True)  # There is no record under the floor, whatever the budget.
    step = sequential.next_step(progress, items, items if ended else most or items, goal.per_class)
    return Review(standing, due, step.goes_on)


def limit(goal: Goal, sample: Sample, labels: Labels) -> int | None:
    """The most entries to label: the budget or, if no question has its floor by then, as far as one has."""
    ends = [stopping.end_of(each, goal.per_class, goal.size, sample) for each in labels.settled_golds]
    first = min((end for end in ends if end is not None), default=None)
    return first and max(first, stopping.reachable(sample, goal.budget or 0))


def next_end(goal: Goal, sample: Sample, labels: Labels) -> int | None:
    """Where every question will likely have reached its next check, whether or not it still needs one."""
    ends = []
    for guessed, settled in zip(labels.golds, labels.settled_golds, strict=True):
        count = next_count(goal, settled)
        ends.append(count and stopping.end_of(guessed, count, goal.size, sample))
    return None if None in ends else max(filter(None, ends))


def next_count(goal: Goal, settled_golds: str) -> int | None:
    """How many of each class a question needs for its next record or check. None if it has had every check."""
    if not goal.until_clear:
        return goal.per_class
    rarer = min(settled_golds.count(PASS), settled_golds.count(FAIL))
    counts = (sequential.per_class(number, goal.per_class) for number in range(1, sequential.MOST_CHECKS + 1))
    return next((count for count in counts if count > rarer), None)


def digest(golds: str) -> int:
    return zlib.crc32(golds.encode())


def _standing(question: int, golds: str, checks: Sequence[Check]) -> Check | None:
    found = None
    for check in checks:
        counts = check.question == question and check.covered <= len(golds)
        if counts and check.digest == digest(golds[: check.covered]):
            found = check
            if check.result != "inconclusive":
                break
    return found


def _due(question: int, golds: str, last: Check | None, goal: Goal, sample: Sample, *, ended: bool) -> Iterator[Check]:
    made, covered = (last.number, last.covered) if last else (0, 0)
    for number in range(made + 1, sequential.MOST_CHECKS + 1):
        end = stopping.end_of(golds, sequential.per_class(number, goal.per_class), goal.size, sample)
        if end is None or end > len(golds):
            # Where labelling ends between two checks, the next one is made early, on all the labels.
            if ended and covered and golds[covered:].strip("-"):
                yield Check(question, number, len(golds), digest(golds))
            return
        if end > covered:
            covered = end
            yield Check(question, number, end, digest(golds[:end]))
