"""Giving people items to practise on, and keeping the agreed answers current. Call each with the queue locked."""

import random
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from accounts.models import User
from labelling.models import Exercise, Practice, Queue


class Settled(NamedTuple):
    """An item with an agreed answer, and perhaps a reason, for each question."""

    rank: int
    agreed: Sequence[str]
    reasons: Sequence[str]


def offer(queue: Queue, user: User, settled: Sequence[Settled], size: int, guidelines: str) -> bool:
    """Tops this person's practice up to `size` items, from the start of `settled`. Returns whether it added any."""
    practice, _ = Practice.objects.update_or_create(queue=queue, user=user, defaults={"guidelines": guidelines})
    given = set(practice.exercises.values_list("entry__rank", flat=True))
    new = [each for each in settled if each.rank not in given][: max(size - len(given), 0)]
    entry_ids = dict(queue.entries.filter(rank__in=[each.rank for each in new]).values_list("rank", "pk"))
    Exercise.objects.bulk_create(
        Exercise(
            practice=practice,
            entry_id=entry_ids[each.rank],
            token=secrets.token_hex(12),
            shown=_order(queue, each),
            agreed=list(each.agreed),
            reasons=list(each.reasons),
        )
        for each in new
    )
    return bool(new)


def resettle(queue: Queue, rank: int, question: str, value: str, reason: str) -> None:
    """A gold label was settled anew. Whoever has answered that item keeps what they were shown."""
    index = [asked.name for asked in queue.asked].index(question)
    for exercise in Exercise.objects.filter(entry__queue=queue, entry__rank=rank, turn=None):
        exercise.agreed[index], exercise.reasons[index] = value, reason
        exercise.save(update_fields=["agreed", "reasons"])


def set_guidelines(queue: Queue, guidelines: str) -> None:
    queue.practices.update(guidelines=guidelines)


def _order(queue: Queue, item: Settled) -> list[int]:
    """A reason may speak of A and B, so its item keeps the order in which it was talked over."""
    order = list(range(len(queue.candidates)))
    if not any(item.reasons):
        random.shuffle(order)
    return order
