"""How far a pilot has come. It holds counts, and never a label."""

from typing import NamedTuple

from django.db.models import Count

from labelling.models import Annotator, Assignment, Entry
from labelling.settling import FINAL
from validation.models import Round


class Person(NamedTuple):
    id: int
    name: str
    done: int  # With the items that they may not label, having seen a verdict on them.


class Progress(NamedTuple):
    items: int  # Zero until the worker has drawn them.
    people: list[Person]


def of(round: Round) -> Progress:
    final = Assignment.objects.filter(entry__queue=round.queue_id, state__in=FINAL)
    done = dict(final.values_list("annotator").annotate(Count("pk")))
    places = Annotator.objects.filter(queue=round.queue_id, state=Annotator.State.ACTIVE).order_by("user__username")
    rows = places.values_list("pk", "user", "user__username")
    people = [Person(user_id, name, done.get(pk, 0)) for pk, user_id, name in rows]
    return Progress(Entry.objects.filter(queue=round.queue_id).count(), people)
