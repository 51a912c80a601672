"""All that the reconciler can be told to do.

Each order is safe to repeat, and safe to stop after. So a crash loses nothing: the next snapshot shows what is lacking.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from validation.rules.checking import Part
from validation.rules.history import Act
from validation.rules.snapshot import Check, QueueState


class Order:
    pass


@dataclass(frozen=True)
class ApplyEvents(Order):
    """Makes the queue if there is none, and brings it in line with what people have done to the round."""


@dataclass(frozen=True)
class RemoveDeparted(Order):
    """Takes those who have lost their role or their account off the roster."""


@dataclass(frozen=True)
class Draw(Order):
    up_to: int


@dataclass(frozen=True)
class Stratify(Order):
    """Gives the judged pool its strata and its ranks."""


@dataclass(frozen=True)
class Enqueue(Order):
    up_to: int


@dataclass(frozen=True)
class Feed(Order):
    """Hands a judge the sample below this rank or, for a pool, below this position."""

    judge_id: int
    up_to: int
    pool: bool = False


@dataclass(frozen=True)
class Sweep(Order):
    """Hands a judge more of the whole dataset."""

    judge_id: int


@dataclass(frozen=True)
class SetQueue(Order):
    state: QueueState
    horizon: int


@dataclass(frozen=True)
class MakeChecks(Order):
    """Makes them in turn. Those of a question that has come out clear are left unmade."""

    judge_id: int
    due: tuple[Check, ...]


@dataclass(frozen=True)
class Freeze(Order):
    """Makes the labels below this rank final, if under the queue's lock their golds are still the snapshot's."""

    up_to: int
    close: bool


@dataclass(frozen=True)
class BuildRecords(Order):
    """Ends the look. With `go_on`, the next one starts in the same step."""

    covered: int
    parts: Mapping[int, tuple[Part, ...]]  # For each judge that gets a record, what each question rests on.
    go_on: bool = False


@dataclass(frozen=True)
class Open(Order):
    """Opens the items that a finished pilot has answers on."""


@dataclass(frozen=True)
class Note(Order):
    act: Act


@dataclass(frozen=True)
class Wait(Order):
    seconds: float


@dataclass(frozen=True)
class Purge(Order):
    """Removes the queue, the runs and at last the round."""
