"""A round as it is at one moment, in both databases."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from blindcheck.stats.criteria import Result
from validation.rules.history import History

PASS, FAIL, NEITHER = "P", "F", "-"


class QueueState(StrEnum):
    WAITING = "waiting"
    OPEN = "open"
    PAUSED = "paused"
    FULL = "full"
    CLOSED = "closed"
    CANCELLED = "cancelled"


class Goal(NamedTuple):
    """The gold labels that each question needs for the present look, or for its first check."""

    per_class: int
    size: int | None = None
    budget: int | None = None  # Items. Once they are settled, a question that is short holds up no other.
    until_clear: bool = False  # Labelling goes on from check to check by itself.
    half_will_do: bool = False  # Once the items have run out, as a spot check can take no more.
    is_pilot: bool = False  # It wants `size` items whatever their labels, and then opens with no record.

    @property
    def least_items(self) -> int:
        return max(2 * self.per_class, self.size or 0)


class Sample(NamedTuple):
    drawn: int
    ranked: int  # Fewer than were drawn only while a stratified sample's pool is being judged.
    all_drawn: bool
    files: Sequence[range] = ()  # The ranks of each file that has any.
    pool_size: int = 0  # Zero for a random sample.
    pool_is_drawn: bool = False  # The pool that has no ranks yet is full, or its file has ended.


class Labels(NamedTuple):
    length: int  # The entries in the queue.
    settled: int  # How many are settled with no gap from the start. Easy items finish first, so only these may count.
    reached: int  # How many there are up to the last one that has a label.
    # For each question, a letter for each entry: PASS, FAIL or NEITHER. Beyond the settled ones, these are guesses.
    golds: Sequence[str]

    def below(self, rank: int) -> "Labels":
        """As if no entry from this rank on were settled."""
        return self._replace(settled=min(self.settled, rank))

    @property
    def settled_golds(self) -> list[str]:
        return [golds[: self.settled] for golds in self.golds]


class Queue(NamedTuple):
    applied: int  # The last event that it has been brought in line with.
    state: QueueState
    horizon: int  # Entries are handed out below this rank.
    frozen: int  # The labels below this rank are final.
    labels: Labels
    has_departed: bool = False  # Someone on its roster has lost their role or their account.
    just_labelled: Sequence[tuple[int, float]] = ()  # Ranks, each with the seconds in which it may still be changed.

    def grace_left(self, below: int) -> float:
        return max((seconds for rank, seconds in self.just_labelled if rank < below), default=0)


class Check(NamedTuple):
    """One question, held against its criteria on the entries below `covered`."""

    question: int
    number: int
    covered: int
    digest: int  # Of their golds. If one of those is changed, the check no longer counts.
    result: Result | None = None


class Judge(NamedTuple):
    id: int
    given: int  # Sampled items that it has been handed.
    judged: int  # Items that it has finished.
    paused: bool = False
    late: bool = False  # Added after a record. It holds up no other judge, and gets its record when it is ready.
    recorded: bool = False  # At the present look, or on the checks that it has now.
    retired: bool = False  # It asks for no more labels: its record is tuned or stale, or a lead has stopped there.
    checks: Sequence[Check] = ()  # In the order in which they were made.
    sweeping: bool = False  # It is to judge the whole dataset, and has not been handed all of it.


class Snapshot(NamedTuple):
    history: History
    goal: Goal
    sample: Sample
    queue: Queue | None
    judges: Sequence[Judge]  # The first one's verdicts make the strata.
