"""What an entry's labels come to: a gold answer to each question, one more label to ask for, or a dropped item."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from blindcheck import gold
from labelling.asking import Asked
from labelling.models import Assignment, Entry, Queue

# Once this many people have said that an item cannot be labelled, nobody else is asked.
GIVE_UP = 3
FINAL = (Assignment.State.LABELLED, Assignment.State.LATE, Assignment.State.CANNOT, Assignment.State.BARRED)


class Answer(NamedTuple):
    annotator_id: int
    state: str
    values: Sequence[str]


class Settlement(NamedTuple):
    """Only the first `wanted` labels to arrive can count; any more are only kept."""

    state: str
    wanted: int
    golds: list[str]


def settle(queue: Queue, rank: int, answers: Sequence[Answer], roster: Callable[[], Collection[int]]) -> Settlement:
    """`answers` are in order of arrival. `roster` gives the active annotators, and is called only if needed."""
    given = [answer.values for answer in answers if answer.state == Assignment.State.LABELLED]
    if not given:
        state = Entry.State.OPEN if _waits(queue, answers, 0, roster()) else Entry.State.DROPPED
        return Settlement(state, queue.labels_per_item, [])

    by_question = list(zip(queue.asked, zip(*given, strict=True), strict=True))
    counts = [wanted_for(question, labels, queue.labels_per_item) for question, labels in by_question]
    wanted = max(counts)  # A split on any question asks one more person the whole item.
    if len(given) < wanted and _waits(queue, answers, len(given), roster()):
        return Settlement(Entry.State.OPEN, wanted, list(given[0]))

    state, golds = Entry.State.AGREED, []
    for index, (question, labels) in enumerate(by_question):
        counted = labels[: counts[index]]
        settled = gold.agreed(counted, question.scale)
        if settled is None:
            # Each question has a draw of its own.
            settled = gold.drawn(counted, seed=queue.seed, item_id=f"{rank}:{index}" if index else str(rank))
            state = Entry.State.DRAWN
        golds.append(settled)
    return Settlement(state, wanted, golds)


def wanted_for(question: Asked, labels: Sequence[str], labels_per_item: int) -> int:
    """How many labels count for one question. A tie-break counts only for the questions that were split."""
    is_split = len(labels) >= labels_per_item and gold.agreed(labels[:labels_per_item], question.scale) is None
    return labels_per_item + is_split


def _waits(queue: Queue, answers: Sequence[Answer], labels: int, roster: Collection[int]) -> bool:
    """For another label, from someone on the roster or from an annotator whom the lead has yet to add."""
    has_more_to_ask = not roster or not {each.annotator_id for each in answers if each.state in FINAL} >= set(roster)
    if queue.is_for_everyone:
        return has_more_to_ask
    cannot = sum(answer.state == Assignment.State.CANNOT for answer in answers)
    if cannot >= GIVE_UP:
        return False
    if has_more_to_ask:
        return True
    if not labels:
        # People are barred from the items that they have read, which are the judge's mistakes. Those must not drop out.
        return not cannot
    able = set(roster) - {answer.annotator_id for answer in answers if answer.state == Assignment.State.BARRED}
    return max(labels, len(able)) < queue.labels_per_item and not queue.short_handed
