"""When a round has enough labels, and which of them a record covers."""

from collections.abc import Iterable

from validation.rules.snapshot import Goal, Labels, Sample

LEAST_FROM_A_FILE = 50  # Each file is weighted by its size, so a few labels must not speak for a large one.


def likely_end(goal: Goal, sample: Sample, golds: Iterable[tuple[int, bool]]) -> int | None:
    """The number of entries within which these golds meet the goal, if they do."""
    passes = fails = 0
    for rank, passed in golds:
        passes += passed
        fails += not passed
        if min(passes, fails) >= goal.per_class and passes + fails >= (goal.size or 0):
            too_few = _thin_start(sample, rank + 1)
            return too_few.stop if too_few else rank + 1
    return None


def cover(goal: Goal, sample: Sample, labels: Labels) -> int | None:
    """The number of entries that a record would cover, or None while there are too few labels for one."""
    settled = [gold for gold in labels.golds if gold[0] < labels.settled]
    end = likely_end(goal, sample, settled)
    if end is not None and end <= labels.settled:
        too_few = _thin_start(sample, labels.settled)
        return too_few.start if too_few else labels.settled
    if goal.half_will_do and has_run_out(sample, labels) and 2 * len(settled) >= goal.least_items:
        return labels.settled
    return None


def has_run_out(sample: Sample, labels: Labels) -> bool:
    return sample.all_drawn and labels.settled == sample.drawn


def _thin_start(sample: Sample, end: int) -> range | None:
    """The first ranks of an added file, if a record that stopped at `end` would have some of them but not all."""
    for ranks in sample.files[1:]:
        first = ranks[:LEAST_FROM_A_FILE]
        if first.start < end < first.stop:
            return first
    return None
