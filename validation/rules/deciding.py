"""What the reconciler is to do next, from a snapshot alone."""

from collections.abc import Callable, Iterable, Iterator

from validation.rules import checking, piloting, stopping
from validation.rules.history import TRANSITIONS, Act, History, State
from validation.rules.orders import (
    ApplyEvents,
    BuildRecords,
    Draw,
    Enqueue,
    Feed,
    Freeze,
    MakeChecks,
    Note,
    Order,
    Purge,
    RemoveDeparted,
    SetQueue,
    Stratify,
    Sweep,
    Wait,
)
from validation.rules.snapshot import Judge, Labels, Queue, QueueState, Snapshot

JUDGE_AHEAD = 25  # Items beyond the last one labelled.
QUEUE_AHEAD = 1000  # At least this many wait in the queue, so labelling goes on while the workers are down.
SPARE = 10  # Items handed out beyond the likely end, in case tie-breaks change some golds.


# What a queue becomes when its round enters a state. While the round runs, `_label` refines it.
QUEUE_STATES = {
    State.RUNNING: QueueState.OPEN,
    State.EXHAUSTED: QueueState.OPEN,
    State.PAUSED: QueueState.PAUSED,
    State.RECORDED: QueueState.CLOSED,
    State.FINISHED: QueueState.CLOSED,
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
    if now.goal.is_pilot:
        return list(piloting.orders(now, now.queue))
    return list(STEPS[now.history.state](now, now.queue))


def queue_state_after(acts: Iterable[str], history: History) -> QueueState | None:
    """What a queue becomes once it has had these acts, the last of the history. None if it stays as it is."""
    # A new queue waits for its first items.
    moved = any(TRANSITIONS[Act(act)][1] for act in acts if act != Act.REGISTERED)
    return QUEUE_STATES[history.state] if moved else None


def is_finished(now: Snapshot) -> bool:
    """Whether only a person's action can give the reconciler more to do."""
    if now.history.state == State.RECORDED:
        return all(judge.recorded and not judge.sweeping for judge in now.judges)
    return now.history.state not in (State.RUNNING, State.EXHAUSTED)


def enough(now: Snapshot, queue: Queue) -> int | None:
    """The number of entries to close on, or None while labelling must go on."""
    labels = queue.labels.below(queue.frozen) if queue.state == QueueState.CLOSED else queue.labels
    if not now.goal.until_clear:
        return stopping.cover(now.goal, now.sample, labels)
    if all(_review(now, labels, judge).is_over for judge in now.judges if not judge.late and not judge.retired):
        return stopping.usable(now.sample, labels.settled)
    return None


def _label(now: Snapshot, queue: Queue) -> Iterator[Order]:
    """Keeps people and judges supplied until there are enough labels, and then builds the records."""
    if queue.has_departed:
        yield RemoveDeparted()
    labels, covered = queue.labels, enough(now, queue)
    ahead = min(max(labels.reached + JUDGE_AHEAD, now.goal.least_items), labels.length)
    yield from _supply_judges(now, labels, covered or ahead)

    if covered and all(_is_ready(now, labels, judge, covered) for judge in now.judges if not judge.late):
        if queue.state == QueueState.CLOSED:
            yield _records(now, labels, covered)
            return
        if not queue.grace_left(covered):
            yield Freeze(covered, close=True)
            return
        yield Wait(queue.grace_left(covered))
    if not covered:
        yield from _supply_queue(now, queue)
        yield from _first_record(now, queue)
    yield from _set_queue(now, queue, enough=bool(covered))

    # With every check that is due still to be made, it is too early to say that the items were too few.
    checks_due = now.goal.until_clear and any(_review(now, labels, judge).due for judge in now.judges)
    ran_out = not covered and not checks_due and stopping.has_run_out(now.sample, labels)
    if ran_out != (now.history.state == State.EXHAUSTED):
        yield Note(Act.RAN_OUT if ran_out else Act.WENT_ON)


def _first_record(now: Snapshot, queue: Queue) -> Iterator[Order]:
    """Once every question has its floor there is a record, though the answer is not clear yet and labelling goes on."""
    if not now.goal.until_clear or now.history.covered:
        return
    end = stopping.likely_end(now.goal._replace(budget=None), now.sample, queue.labels.settled_golds)
    if end is None or end > queue.labels.settled:
        return
    if queue.frozen < end:
        yield Wait(queue.grace_left(end)) if queue.grace_left(end) else Freeze(end, close=False)
    elif all(_is_ready(now, queue.labels, judge, end) for judge in now.judges):
        yield _records(now, queue.labels, end, go_on=True)


def _after_the_record(now: Snapshot, queue: Queue) -> Iterator[Order]:
    """Later judges are measured on the same labels. If one of them needs more, labelling starts again."""
    covered = now.history.covered
    labels = queue.labels.below(covered)
    yield from _supply_judges(now, labels, covered)
    if (records := _records(now, labels, covered)).parts:
        yield records
    elif now.goal.until_clear:
        recorded = [judge for judge in now.judges if judge.recorded and not judge.retired]
        if not all(_review(now, labels, judge).is_over for judge in recorded):
            yield Note(Act.EXTENDED)


def _rest(now: Snapshot, queue: Queue) -> Iterator[Order]:
    yield from ()


def _supply_judges(now: Snapshot, labels: Labels, up_to: int) -> Iterator[Order]:
    for judge in now.judges:
        review = _review(now, labels, judge) if now.goal.until_clear else None
        if judge.sweeping:
            yield Sweep(judge.id)
        if review and (review.is_over or judge.retired):
            continue
        if judge.given < up_to:
            yield Feed(judge.id, up_to)
        if review and (due := [check for check in review.due if _has_judged(judge, check.covered)]):
            yield MakeChecks(judge.id, tuple(due))


def _is_ready(now: Snapshot, labels: Labels, judge: Judge, covered: int) -> bool:
    """Whether its record on the entries below `covered` could be built."""
    if not now.goal.until_clear:
        return _has_judged(judge, covered)
    return judge.retired or not _review(now, labels.below(covered), judge).due


def _records(now: Snapshot, labels: Labels, covered: int, *, go_on: bool = False) -> BuildRecords:
    parts = {}
    for judge in now.judges:
        if judge.recorded or not _is_ready(now, labels, judge, covered):
            continue
        if now.goal.until_clear:
            parts[judge.id] = _review(now, labels.below(covered), judge).parts(min(covered, judge.given))
        else:
            parts[judge.id] = tuple(checking.Part(covered) for _ in labels.golds)
    return BuildRecords(covered, parts, go_on)


def _review(now: Snapshot, labels: Labels, judge: Judge) -> checking.Review:
    return checking.review(now.goal, now.sample, labels, judge.checks)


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
    """Apart from `enough`, nothing here depends on a verdict, so annotators learn nothing of one from their desks."""
    labels = queue.labels
    if now.goal.until_clear:
        end, limit = checking.next_end(now.goal, now.sample, labels), checking.limit(now.goal, now.sample, labels)
    elif now.goal.half_will_do:
        end, limit = None, stopping.exact_end(now.goal, labels)
    else:
        end, limit = stopping.likely_end(now.goal, now.sample, labels.golds), None
    if enough or (limit and labels.settled >= limit):
        state = QueueState.FULL
    elif labels.settled == labels.length and not stopping.has_run_out(now.sample, labels):
        state = QueueState.WAITING  # Nothing is left to label, but more is on its way.
    else:
        state = QueueState.OPEN
    horizon = min(labels.length, labels.length if end is None else end + SPARE, limit or labels.length)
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
