"""The lead's side of a queue: filling it, staffing it, opening and closing it. Each step can be repeated."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Max, Q

from accounts import audit
from accounts.models import Role, User
from blindcheck.errors import BadInput, Refused
from labelling import claims, queries
from labelling.models import Annotator, Assignment, Entry, Queue
from labelling.settling import Answer, settle


@contextmanager
def locked(queue_id: UUID) -> Iterator[Queue]:
    with transaction.atomic():
        yield Queue.objects.select_for_update().get(pk=queue_id)


def add_entries(queue_id: UUID, items: Iterable[tuple[int, int]]) -> None:
    """Takes (rank, item's row id) pairs."""
    with locked(queue_id) as queue:
        entries = [Entry(queue=queue, rank=rank, item_id=item, wanted=queue.labels_per_item) for rank, item in items]
        Entry.objects.bulk_create(entries, ignore_conflicts=True, batch_size=1000)


def set_annotators(*, actor: User, queue_id: UUID, user_ids: Collection[int]) -> None:
    with locked(queue_id) as queue:
        members = User.objects.filter(memberships__project=queue.project_id, memberships__role=Role.ANNOTATOR)
        people = list(members.filter(pk__in=user_ids, is_active=True).order_by("username"))
        if len(people) != len(set(user_ids)):
            raise BadInput("Only active people with the annotator role in this project can label.")
        Annotator.objects.bulk_create([Annotator(queue=queue, user=user) for user in people], ignore_conflicts=True)
        places = queue.annotators.exclude(state=Annotator.State.UNSEALED)
        places.filter(user__in=people).update(state=Annotator.State.ACTIVE)
        places.exclude(user__in=people).update(state=Annotator.State.REMOVED, lease_until=None)
        _settle_all(queue)
        names = ", ".join(user.username for user in people) or "nobody"
        audit.log(actor, queue.project_id, "set the annotators of", f"{queue.name}: {names}")


def remove_departed(queue: Queue) -> None:
    """Someone who has lost their role or their account must not hold up the items that wait for them."""
    departed = queue.annotators.filter(state=Annotator.State.ACTIVE).exclude(pk__in=queries.roster(queue))
    if departed.exists():
        with locked(queue.pk) as queue:
            departed.update(state=Annotator.State.REMOVED, lease_until=None)
            _settle_all(queue)


def carry_on(queue_id: UUID, drop_at_most: int) -> None:
    """Settles what waits for one more annotator: on fewer labels or, for a very few items, by dropping them."""
    with locked(queue_id) as queue:
        stalled = dict(queries.stalled(queue).values_list("pk", "gold"))
        if not all(stalled.values()) and (lost := queries.lost_to_exposure(queue)) > drop_at_most:
            raise Refused(f"Dropping {lost:,} items would bias the result. Add an annotator, or start afresh.")
        # This holds for the entries that wait now. For any that come to wait later, the lead is asked again.
        barred = Assignment.objects.filter(entry__in=stalled, state=Assignment.State.BARRED)
        barred.update(state=Assignment.State.CANNOT, value="", note=queries.SEEN)
        queue.short_handed |= 0 < len(queries.roster(queue)) < queue.labels_per_item
        queue.save(update_fields=["short_handed"])
        _settle_all(queue)


def bar_unsealer(queue_id: UUID, user: User) -> None:
    with locked(queue_id) as queue:
        barred = {"state": Annotator.State.UNSEALED, "lease_until": None}
        Annotator.objects.update_or_create(queue=queue, user=user, defaults=barred)
        _settle_all(queue)


def _settle_all(queue: Queue) -> None:
    """Who is on the roster decides whether an entry that lacks labels can still get them."""
    roster = queries.roster(queue)
    begun = Assignment.objects.filter(entry__queue=queue, entry__rank__gte=queue.frozen).values("entry")
    labels = Count("pk", filter=Q(state=Assignment.State.LABELLED))
    lacking = begun.annotate(labels=labels).filter(labels__lt=Max("entry__wanted")).values("entry")
    answers: dict[tuple[Any, ...], list[Answer]] = defaultdict(list)
    columns = ("entry", "entry__rank", "entry__state", "entry__wanted", "entry__gold", *Answer._fields)
    for row in Assignment.objects.filter(entry__in=lacking).order_by("at", "pk").values_list(*columns):
        answers[row[:5]].append(Answer(*row[5:]))
    for (pk, rank, *before), given in answers.items():
        settlement = settle(queue, rank, given, lambda: roster)
        if settlement != tuple(before):
            claims.store(pk, settlement)
