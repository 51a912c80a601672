"""What the reconciler is to do next, from a snapshot alone.

Each order is safe to repeat, and safe to stop after. So a crash loses nothing: the next snapshot shows what is lacking.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from validation.rules import stopping
from validation.rules.history import Act, State
from validation.rules.snapshot import Judge, Queue, QueueState, Snapshot

JUDGE_AHEAD = 25  # Items beyond the last one labelled.
QUEUE_AHEAD = 1000  # At least this many wait in the queue, so labelling goes on while the workers are down.
SPARE = 10  # Items handed out beyond the likely end, in case tie-breaks change some golds.


@dataclass(frozen=True)
class ApplyEvents:
    """Makes the queue if there is none, and brings it in line with what people have done to the round."""


@dataclass(frozen=True)
class RemoveDeparted:
    """Takes those who have lost their role or their account off the roster."""


@dataclass(frozen=True)
class Draw:
    up_to: int


@dataclass(frozen=True)
class Stratify:
    """Gives the judged pool its strata and its ranks."""


@dataclass(frozen=True)
class Enqueue:
    up_to: int


@dataclass(frozen=True)
class Feed:
    """Hands a judge the sample below this rank or, for a pool, below this position."""

    judge_id: int
    up_to: int
    pool: bool = False


@dataclass(frozen=True)
class Sweep:
    """Hands a judge more of the whole dataset."""

    judge_id: int


@dataclass(frozen=True)
class SetQueue:
    state: QueueState
    horizon: int


@dataclass(frozen=True)
class Close:
    """Counts again under the queue's lock and, if the labels are still enough, makes them final."""


@dataclass(frozen=True)
class BuildRecords:
    covered: int


@dataclass(frozen=True)
class Note:
    act: Act


@dataclass(frozen=True)
class Wait:
    seconds: float


@dataclass(frozen=True)
class Purge:
    """Removes the queue, the runs and at last the round."""


Supply = Draw | Stratify | Enqueue | Feed | Sweep
Order = ApplyEvents | RemoveDeparted | Supply | SetQueue | Close | BuildRecords | Note | Wait | Purge

# What a queue becomes when its round enters a state. While the round runs, `_label` refines it.
QUEUE_STATES = {
    State.RUNNING: QueueState.OPEN,
    State.EXHAUSTED: QueueState.OPEN,
    State.PAUSED: QueueState.PAUSED,
    State.RECORDED: QueueState.CLOSED,
    State.CANCELLED: QueueState.CANCELLED,
}


def decide(now: Snapshot) -> list[Order]:
    """No orders means that nothing can be done until a person acts, a label arrives or a judge answers."""
    if now.history.state == State.DRAFT:
        return []
    if now.history.state == State.DELETING:
        return [Purge()]
    if now.queue is None or now.queue.applied < now.history.last_event:
        return [ApplyEvents()]
    return list(STEPS[now.history.state](now, now.queue))


def is_finished(now: Snapshot) -> bool:
    """Whether only a person's action can give the reconciler more to do."""
    if now.history.state == State.RECORDED:
        return all(judge.recorded and not judge.sweeping for judge in now.judges)
    return now.history.state not in (State.RUNNING, State.EXHAUSTED)


def _label(now: Snapshot, queue: Queue) -> Iterator[Order]:
    """Keeps people and judges supplied until there are enough labels, and then builds the records."""
    if queue.has_departed:
        yield RemoveDeparted()
    labels = queue.labels
    if queue.state == QueueState.CLOSED:
        labels = labels._replace(settled=min(labels.settled, queue.frozen))  # Only these can no longer change.
    covered = stopping.cover(now.goal, now.sample, labels)
    ahead = min(max(labels.reached + JUDGE_AHEAD, now.goal.least_items), labels.length)
    yield from _supply_judges(now, covered or ahead)

    if covered and all(_has_judged(judge, covered) for judge in now.judges if not judge.late):
        if queue.state == QueueState.CLOSED:
            yield BuildRecords(covered)
            return
        if not queue.grace_left:
            yield Close()
            return
        yield Wait(queue.grace_left)
    if not covered:
        yield from _supply_queue(now, queue)
    yield from _set_queue(now, queue, enough=bool(covered))

    ran_out = not covered and stopping.has_run_out(now.sample, labels)
    if ran_out != (now.history.state == State.EXHAUSTED):
        yield Note(Act.RAN_OUT if ran_out else Act.WENT_ON)


def _after_the_record(now: Snapshot, queue: Queue) -> Iterator[Order]:
    """Judges that were added later are measured on the same labels, and a whole dataset is judged to its end."""
    covered = now.history.covered
    yield from _supply_judges(now, covered)
    if any(_has_judged(judge, covered) for judge in now.judges if not judge.recorded):
        yield BuildRecords(covered)


def _rest(now: Snapshot, queue: Queue) -> Iterator[Order]:
    yield from ()


def _supply_judges(now: Snapshot, up_to: int) -> Iterator[Order]:
    for judge in now.judges:
        if judge.given < up_to:
            yield Feed(judge.id, up_to)
        if judge.sweeping:
            yield Sweep(judge.id)


def _supply_queue(now: Snapshot, queue: Queue) -> Iterator[Order]:
    sample, labels = now.sample, queue.labels
    wanted = labels.reached + 2 * QUEUE_AHEAD
    if labels.length - labels.reached >= QUEUE_AHEAD:
        return
    if labels.length < sample.ranked:
        yield Enqueue(min(wanted, sample.ranked))
    elif sample.pool_size:
        yield from _supply_pool(now, queue)
    elif not sample.all_drawn:
        yield Draw(wanted)


def _supply_pool(now: Snapshot, queue: Queue) -> Iterator[Order]:
    """The first pool or, once all of one has been labelled, one more."""
    sample, first = now.sample, now.judges[0]
    if sample.ranked == sample.drawn:
        if queue.labels.settled == sample.ranked and not sample.all_drawn:
            yield Draw(sample.ranked + sample.pool_size)
        return
    if not sample.pool_is_drawn:
        yield Draw(sample.ranked + sample.pool_size)
    if first.given < sample.drawn:
        yield Feed(first.id, sample.drawn, pool=True)
    elif sample.pool_is_drawn and _has_judged(first, sample.drawn):
        yield Stratify()


def _set_queue(now: Snapshot, queue: Queue, *, enough: bool) -> Iterator[Order]:
    labels = queue.labels
    if enough:
        state = QueueState.FULL
    elif labels.settled == labels.length and not stopping.has_run_out(now.sample, labels):
        state = QueueState.WAITING  # Nothing is left to label, but more is on its way.
    else:
        state = QueueState.OPEN
    end = stopping.likely_end(now.goal, now.sample, labels.golds)
    horizon = labels.length if end is None else min(end + SPARE, labels.length)
    if (state, horizon) != (queue.state, queue.horizon):
        yield SetQueue(state, horizon)


def _has_judged(judge: Judge, count: int) -> bool:
    return judge.given >= count and judge.judged >= count


STEPS: dict[State, Callable[[Snapshot, Queue], Iterator[Order]]] = {
    State.RUNNING: _label,
    State.EXHAUSTED: _label,
    State.RECORDED: _after_the_record,
    State.PAUSED: _rest,
    State.CANCELLED: _rest,
}
