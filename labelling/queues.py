"""The lead's side of a queue: filling it, staffing it, opening and closing it. Each step can be repeated."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Max, Q

from accounts.models import Role, User
from labelling import claims, queries
from labelling.models import Annotator, Assignment, Entry, Queue
from labelling.settling import Answer, Settlement, settle


@contextmanager
def locked(queue_id: UUID) -> Iterator[Queue]:
    with transaction.atomic():
        yield Queue.objects.select_for_update(no_key=True).get(pk=queue_id)


def add_entries(queue_id: UUID, items: Iterable[tuple[int, int]]) -> None:
    """Takes (rank, item's row id) pairs."""
    with locked(queue_id) as queue:
        entries = [Entry(queue=queue, rank=rank, item_id=item, wanted=queue.labels_per_item) for rank, item in items]
        Entry.objects.bulk_create(entries, ignore_conflicts=True, batch_size=1000)


def set_annotators(queue: Queue, user_ids: Collection[int]) -> list[User]:
    """Call it with the queue locked. Returns those of these people who may label in its project."""
    members = User.objects.filter(memberships__project=queue.project_id, memberships__role=Role.ANNOTATOR)
    people = list(members.filter(pk__in=user_ids, is_active=True).order_by("username"))
    Annotator.objects.bulk_create([Annotator(queue=queue, user=user) for user in people], ignore_conflicts=True)
    places = queue.annotators.exclude(state=Annotator.State.UNSEALED)
    places.filter(user__in=people).update(state=Annotator.State.ACTIVE)
    places.exclude(user__in=people).update(state=Annotator.State.REMOVED, lease_until=None)
    _settle_all(queue)
    return people


def remove_departed(queue_id: UUID) -> None:
    """Someone who has lost their role or their account must not hold up the items that wait for them."""
    with locked(queue_id) as queue:
        queries.departed(queue).update(state=Annotator.State.REMOVED, lease_until=None)
        _settle_all(queue)


def carry_on(queue: Queue, drop_at_most: int) -> None:
    """Settles what waits for one more annotator: on fewer labels or, for a very few items, by dropping them.

    Call it with the queue locked. It holds for the entries that wait now; for later ones, the lead is asked again.
    """
    if queries.would_drop(queue) > drop_at_most:
        return
    stalled = list(queries.stalled(queue).values_list("pk", flat=True))
    barred = Assignment.objects.filter(entry__in=stalled, state=Assignment.State.BARRED)
    barred.update(state=Assignment.State.CANNOT, values=[], note=queries.SEEN)
    queue.short_handed |= 0 < len(queries.roster(queue)) < queue.labels_per_item
    queue.save(update_fields=["short_handed"])
    _settle_all(queue)


def draw_ties(queue_id: UUID) -> None:
    """Settles the splits that wait for a tie-break as if nobody were left to give one, for when time is up."""
    with locked(queue_id) as queue:
        for entry in queue.entries.filter(state=Entry.State.OPEN, wanted__gt=queue.labels_per_item):
            answers = [Answer(*row) for row in entry.assignments.order_by("at", "pk").values_list(*Answer._fields)]
            answered = {answer.annotator_id for answer in answers if answer.state == Assignment.State.LABELLED}
            claims.store(entry.pk, settle(queue, entry.rank, answers, answered.copy))


def freeze_answered(queue: Queue) -> None:
    """Makes all entries final, up to the last one that has an answer. Call it with the queue locked."""
    answered = Assignment.objects.filter(entry__queue=queue, state__in=Assignment.ANSWERED)
    queue.frozen = answered.aggregate(end=Max("entry__rank", default=-1) + 1)["end"]
    queue.save(update_fields=["frozen"])


def bar_unsealer(queue: Queue, user_id: int) -> None:
    """Call it with the queue locked."""
    barred = {"state": Annotator.State.UNSEALED, "lease_until": None}
    Annotator.objects.update_or_create(queue=queue, user_id=user_id, defaults=barred)
    _settle_all(queue)


def delete(queue_id: UUID) -> bool:
    """False if it had gone already. Its lock keeps any label from arriving between the rows that are deleted."""
    with transaction.atomic():
        queue = Queue.objects.select_for_update().filter(pk=queue_id).first()
        if queue:
            queue.delete()
    return queue is not None


def _settle_all(queue: Queue) -> None:
    """Who is on the roster decides whether an entry that lacks labels can still get them."""
    roster = queries.roster(queue)
    begun = Assignment.objects.filter(entry__queue=queue, entry__rank__gte=queue.frozen).values("entry")
    labels = Count("pk", filter=Q(state=Assignment.State.LABELLED))
    lacking = begun.annotate(labels=labels).filter(labels__lt=Max("entry__wanted")).values("entry")
    answers: dict[int, list[Answer]] = defaultdict(list)
    assignments = Assignment.objects.filter(entry__in=lacking).order_by("at", "pk")
    for entry_id, *answer in assignments.values_list("entry", *Answer._fields):
        answers[entry_id].append(Answer(*answer))
    for pk, rank, *before in list(Entry.objects.filter(pk__in=lacking).values_list("pk", "rank", *Settlement._fields)):
        settlement = settle(queue, rank, answers[pk], lambda: roster)
        if settlement != tuple(before):
            claims.store(pk, settlement)
