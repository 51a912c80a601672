"""What the reconciler is to do next for a pilot: hand out a fixed number of items, finish, and open."""

from collections.abc import Iterator

from validation.rules.history import Act, State
from validation.rules.orders import Draw, Enqueue, Note, Open, Order, RemoveDeparted, SetQueue, Wait
from validation.rules.snapshot import Queue, QueueState, Snapshot


def orders(now: Snapshot, queue: Queue) -> Iterator[Order]:
    if now.history.state == State.RUNNING:
        yield from _label(now, queue)
    elif now.history.state == State.FINISHED and queue.frozen and not now.history.opened:
        yield Open()


def _label(now: Snapshot, queue: Queue) -> Iterator[Order]:
    sample, labels, size = now.sample, queue.labels, now.goal.least_items
    if queue.has_departed:
        yield RemoveDeparted()
    if sample.drawn < size and not sample.all_drawn:
        yield Draw(size)
    elif labels.length < sample.drawn:
        yield Enqueue(sample.drawn)
    elif labels.settled == labels.length:
        grace = queue.grace_left(labels.length)
        yield Wait(grace) if grace else Note(Act.FINISHED)
    elif (queue.state, queue.horizon) != (QueueState.OPEN, labels.length):
        yield SetQueue(QueueState.OPEN, labels.length)
