"""When a round has enough labels for a look, and which of them a record covers."""

from bisect import bisect_left
from collections.abc import Sequence

from validation.rules.snapshot import FAIL, NEITHER, PASS, Goal, Labels, Sample

LEAST_FROM_A_FILE = 50  # Each file is weighted by its size, so a few labels must not speak for a large one.


def end_of(golds: str, per_class: int, size: int | None, sample: Sample) -> int | None:
    """The number of entries within which one question has so many of each class, if it has."""

    def has_enough(end: int) -> bool:
        passes, fails = golds.count(PASS, 0, end), golds.count(FAIL, 0, end)
        return min(passes, fails) >= per_class and passes + fails >= (size or 0)

    if not has_enough(len(golds)):
        return None
    return reachable(sample, bisect_left(range(len(golds)), True, key=has_enough))


def likely_end(goal: Goal, sample: Sample, golds: Sequence[str]) -> int | None:
    """Where every question meets the goal or, if that is past the budget, where the budget and any one question do."""
    ends = [end for each in golds if (end := end_of(each, goal.per_class, goal.size, sample)) is not None]
    options = [max(ends)] if len(ends) == len(golds) else []
    if ends and goal.budget:
        options.append(max(reachable(sample, goal.budget), min(ends)))
    return min(options, default=None)


def exact_end(goal: Goal, labels: Labels) -> int:
    """A spot check hands out its size and no more, but for one more in place of each that could not be labelled."""
    return goal.least_items + min(golds.count(NEITHER) for golds in labels.settled_golds)


def cover(goal: Goal, sample: Sample, labels: Labels) -> int | None:
    """The number of entries that a record would cover, or None while there are too few labels for one."""
    golds = labels.settled_golds
    if has_run_out(sample, labels):
        goal = goal._replace(budget=labels.settled)
        if goal.half_will_do:
            goal = goal._replace(size=(goal.least_items + 1) // 2)
    end = likely_end(goal, sample, golds)
    return usable(sample, labels.settled) if end is not None and end <= labels.settled else None


def has_run_out(sample: Sample, labels: Labels) -> bool:
    return sample.all_drawn and labels.settled == sample.drawn


def reachable(sample: Sample, end: int) -> int:
    """The first place from `end` on at which a record may stop."""
    thin = _thin_start(sample, end)
    return thin.stop if thin else end


def usable(sample: Sample, settled: int) -> int:
    """The last place up to `settled` at which a record may stop."""
    thin = _thin_start(sample, settled)
    return thin.start if thin else settled


def _thin_start(sample: Sample, end: int) -> range | None:
    """The first ranks of an added file, if a record that stopped at `end` would have some of them but not all."""
    for ranks in sample.files[1:]:
        may_grow = ranks.stop == sample.drawn and not sample.all_drawn
        first = range(ranks.start, ranks.start + LEAST_FROM_A_FILE) if may_grow else ranks[:LEAST_FROM_A_FILE]
        if first.start < end < first.stop:
            return first
    return None
