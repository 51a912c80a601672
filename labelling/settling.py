"""What an entry's labels come to: a gold answer, one more label to ask for, or a dropped item."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from blindcheck import gold
from labelling.models import Assignment, Entry, Queue

# Once this many people have said that an item cannot be labelled, nobody else is asked.
GIVE_UP = 3
FINAL = (Assignment.State.LABELLED, Assignment.State.LATE, Assignment.State.CANNOT, Assignment.State.BARRED)


class Answer(NamedTuple):
    annotator_id: int
    state: str
    value: str


class Settlement(NamedTuple):
    """The first `wanted` labels to arrive count; any more are only kept."""

    state: str
    wanted: int
    gold: str


def settle(queue: Queue, rank: int, answers: Sequence[Answer], roster: Callable[[], Collection[int]]) -> Settlement:
    """`answers` are in order of arrival. `roster` gives the active annotators, and is called only if needed."""
    scale = queue.classes if queue.ordinal else None
    labels = [answer.value for answer in answers if answer.state == Assignment.State.LABELLED]
    wanted = queue.labels_per_item
    if len(labels) >= wanted and gold.agreed(labels[:wanted], scale) is None:
        wanted += 1
    labels = labels[:wanted]

    if len(labels) < wanted and _waits(queue, answers, len(labels), roster()):
        return Settlement(Entry.State.OPEN, wanted, labels[0] if labels else "")
    if not labels:
        return Settlement(Entry.State.DROPPED, wanted, "")
    if agreed := gold.agreed(labels, scale):
        return Settlement(Entry.State.AGREED, wanted, agreed)
    return Settlement(Entry.State.DRAWN, wanted, gold.drawn(labels, seed=queue.seed, item_id=str(rank)))


def _waits(queue: Queue, answers: Sequence[Answer], labels: int, roster: Collection[int]) -> bool:
    """For another label, from someone on the roster or from an annotator whom the lead has yet to add."""
    cannot = sum(answer.state == Assignment.State.CANNOT for answer in answers)
    if cannot >= GIVE_UP:
        return False
    if not roster or set(roster) - {answer.annotator_id for answer in answers if answer.state in FINAL}:
        return True
    if not labels:
        # People are barred from the items that they have read, which are the judge's mistakes. Those must not drop out.
        return not cannot
    able = set(roster) - {answer.annotator_id for answer in answers if answer.state == Assignment.State.BARRED}
    return max(labels, len(able)) < queue.labels_per_item and not queue.short_handed
