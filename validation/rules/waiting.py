"""What a round that is under way waits for. There is always an answer, and each has a cure."""

from enum import StrEnum
from typing import NamedTuple

from validation.rules import deciding
from validation.rules.history import State
from validation.rules.snapshot import QueueState, Snapshot


class Reason(StrEnum):
    RESUMING = "resuming"  # The lead has paused it.
    ITEMS = "items"
    ANNOTATOR = "annotator"  # One more than it has.
    LABELS = "labels"
    PAUSED_JUDGE = "paused judge"
    JUDGE = "judge"
    WORKER = "worker"  # To draw items or to build the record.


class Staffing(NamedTuple):
    can_label: int  # People on the roster who have an entry left that they may label.
    stalled: int  # Entries that want a label which nobody on the roster can give.


def reason(now: Snapshot, staffing: Staffing) -> Reason | None:
    """None if it has ended, and every judge has its record."""
    state = now.history.state
    if state == State.PAUSED:
        return Reason.RESUMING
    if deciding.is_finished(now):
        return None
    if now.queue is None:
        return Reason.WORKER
    labels = now.queue.labels
    if state == State.RECORDED:
        behind = [judge for judge in now.judges if not judge.recorded or judge.sweeping]
    elif state == State.EXHAUSTED:
        return Reason.ITEMS
    elif now.queue.state == QueueState.OPEN and labels.settled < now.queue.horizon:
        return Reason.LABELS if staffing.can_label and not staffing.stalled else Reason.ANNOTATOR
    else:
        behind = [judge for judge in now.judges if not judge.late and judge.judged < judge.given]
    if any(judge.paused for judge in behind):
        return Reason.PAUSED_JUDGE
    return Reason.JUDGE if behind else Reason.WORKER
