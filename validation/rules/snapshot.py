"""A round as it is at one moment, in both databases."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from validation.rules.history import History


class QueueState(StrEnum):
    WAITING = "waiting"
    OPEN = "open"
    PAUSED = "paused"
    FULL = "full"
    CLOSED = "closed"
    CANCELLED = "cancelled"


class Goal(NamedTuple):
    """The gold labels that the present look needs."""

    per_class: int
    size: int | None = None
    half_will_do: bool = False  # Once the items have run out, as a spot check can take no more.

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
    golds: Sequence[tuple[int, bool]] = ()  # Rank, and whether it passes. Beyond the settled ones, these are guesses.


class Queue(NamedTuple):
    applied: int  # The last event that it has been brought in line with.
    state: QueueState
    horizon: int  # Entries are handed out below this rank.
    frozen: int  # The labels below this rank are final.
    labels: Labels
    has_departed: bool = False  # Someone on its roster has lost their role or their account.
    grace_left: float = 0  # Seconds in which the last label may still be changed.


class Judge(NamedTuple):
    id: int
    given: int  # Sampled items that it has been handed.
    judged: int  # Items that it has finished.
    paused: bool = False
    late: bool = False  # Added after a record. It holds up no other judge, and gets its record when it is ready.
    recorded: bool = False  # At the present look.
    sweeping: bool = False  # It is to judge the whole dataset, and has not been handed all of it.


class Snapshot(NamedTuple):
    history: History
    goal: Goal
    sample: Sample
    queue: Queue | None
    judges: Sequence[Judge]  # The first one's verdicts make the strata.
