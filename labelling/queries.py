"""Reads that the desk, the life cycle and the lead's pages share."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import Count, Max, Min, QuerySet, TextField
from django.db.models.functions import Cast

from accounts.lookups import Among
from accounts.models import Role
from blindcheck import gold
from labelling import items
from labelling.exposure import batches
from labelling.models import Annotator, Assignment, Entry, Label, Queue
from labelling.settling import FINAL, wanted_for

SEEN = "the annotator had seen a verdict on it"
# Few lists of answers differ, so they are read as text, and `_parsed` parses each once.
GOLDS, VALUES = Cast("golds", TextField()), Cast("values", TextField())


class Given(NamedTuple):
    """One person's current answer on an item."""

    user_id: int
    state: str
    values: Sequence[str]  # One for each question, or none.
    note: str
    skips: int
    at: datetime | None = None
    shown: Sequence[int] = ()  # The order in which this person saw the candidates.


class Labelled(NamedTuple):
    """An entry, with its answers."""

    rank: int
    state: str
    wanted: int
    golds: tuple[str, ...]  # One for each question. They are all "" if it has no label.
    row: str  # Its item's.
    answers: list[Given]  # In order of arrival.
    queue: Queue

    def counted(self, index: int) -> list[Given]:
        """The labels that make one question's gold. One beyond the queue's labels per item is its tie-break."""
        labels = [given for given in self.answers if given.state == Assignment.State.LABELLED][: self.wanted]
        if len(labels) <= self.queue.labels_per_item:
            return labels
        values = [given.values[index] for given in labels]
        return labels[: wanted_for(self.queue.asked[index], values, self.queue.labels_per_item)]

    @property
    def drawn(self) -> tuple[bool, ...]:
        """For each question, whether people stayed split, so that its gold was drawn from their labels."""
        if self.state != Entry.State.DRAWN:
            return (False,) * len(self.golds)
        return tuple(
            gold.agreed([given.values[index] for given in self.counted(index)], question.scale) is None
            for index, question in enumerate(self.queue.asked)
        )


def roster(queue: Queue) -> set[int]:
    """The annotators who may label now."""
    places = queue.annotators.filter(
        state=Annotator.State.ACTIVE,
        user__is_active=True,
        user__memberships__project=queue.project_id,
        user__memberships__role=Role.ANNOTATOR,
    )
    return set(places.values_list("pk", flat=True))


def departed(queue: Queue) -> QuerySet[Annotator]:
    """Those on the roster who have lost their role or their account."""
    return queue.annotators.filter(state=Annotator.State.ACTIVE).exclude(pk__in=roster(queue))


def kept_on(queue: Queue) -> list[int]:
    """The user ids of all who have not been removed."""
    return list(queue.annotators.exclude(state=Annotator.State.REMOVED).values_list("user", flat=True))


def with_work_left(queue: Queue) -> list[Annotator]:
    """Those on the roster who could still answer an entry that is being handed out."""
    waiting = queue.entries.filter(state=Entry.State.OPEN, rank__lt=queue.horizon)
    final = Assignment.objects.filter(entry__in=waiting, state__in=FINAL)
    answered, total = dict(final.values_list("annotator").annotate(Count("pk"))), waiting.count()
    places = queue.annotators.filter(pk__in=roster(queue)).select_related("user").order_by("user__username")
    return [place for place in places if answered.get(place.pk, 0) < total]


def stalled(queue: Queue) -> QuerySet[Entry]:
    """The entries that wait for a label, though everyone on the roster has answered them or is barred from them."""
    people, waiting = roster(queue), queue.entries.filter(state=Entry.State.OPEN)
    final = Assignment.objects.filter(entry__in=waiting, annotator__in=people, state__in=FINAL).values("entry")
    return waiting.filter(pk__in=final.annotate(count=Count("pk")).filter(count=len(people)).values("entry"))


def first_pending(queue: Queue) -> Entry | None:
    """The first entry that waits for a label which someone on the roster can give."""
    waiting = queue.entries.filter(state=Entry.State.OPEN)
    return waiting.exclude(pk__in=stalled(queue).values("pk")).order_by("rank").first()


def would_drop(queue: Queue) -> int:
    """If some entries wait that nobody may label: how many those are, with any that the lead has dropped already."""
    waiting = stalled(queue).filter(golds=[]).count()
    dropped = queue.entries.filter(state=Entry.State.DROPPED, assignments__note=SEEN).distinct()
    return waiting and waiting + dropped.count()


def length(queue: Queue) -> int:
    last = queue.entries.aggregate(last=Max("rank"))["last"]
    return 0 if last is None else last + 1


def settled_run(queue: Queue) -> int:
    """How many entries are settled with no gap from the start. Easy items finish first, so only these may count."""
    first_open = queue.entries.filter(state=Entry.State.OPEN).aggregate(first=Min("rank"))["first"]
    return length(queue) if first_open is None else first_open


def reached(queue: Queue) -> int:
    """How many entries there are up to the last one that has a label."""
    last = queue.entries.exclude(golds=[]).order_by("-rank").values_list("rank", flat=True).first()
    return 0 if last is None else last + 1


def golds(queue: Queue) -> list[tuple[int, tuple[str, ...]]]:
    """(rank, a gold for each question) in order. Beyond the settled run, these are guesses."""
    rows = queue.entries.exclude(golds=[]).order_by("rank").values_list("rank", GOLDS)
    return [(rank, _parsed(found)) for rank, found in rows]


def labelled_since(queue: Queue, since: datetime) -> list[tuple[int, datetime]]:
    """The rank and the time of each answer or change since then. Only someone at the desk can have made one."""
    at_work = queue.annotators.filter(lease_until__gt=since)
    recent = Label.objects.filter(assignment__annotator__in=at_work, at__gt=since)
    return list(recent.values_list("assignment__entry__rank", "at"))


def labelled(queue: Queue, ranks: Sequence[int], *, detailed: bool = False) -> Iterator[Labelled]:
    """The entries with these ranks, which must be in order. The answers' times and orders take half as long again."""
    columns = ["note", "skips", *["at", "shown"] * detailed]
    no_golds = ("",) * len(queue.asked)

    def new_given(row: tuple[Any, ...]) -> Given:
        user_id, state, values, *rest = row
        return Given(user_id, state, _parsed(values), *rest)

    given = new_given if detailed else lru_cache(4096)(new_given)  # Without their times, most answers are alike.
    for batch in batches(ranks):
        entries = queue.entries.filter(Among("rank", map(int, batch))).order_by("rank")
        rows = list(entries.values_list("pk", "item", "rank", "state", "wanted", GOLDS))
        answers: dict[int, list[Given]] = {row[0]: [] for row in rows}
        assignments = Assignment.objects.filter(Among("entry", answers)).order_by("at", "pk")
        for row in assignments.values_list("entry", "annotator__user", "state", VALUES, *columns):
            answers[row[0]].append(given(row[1:]))
        stored = chain.from_iterable(items.with_ids(row[1] for row in rows))
        for (pk, _, rank, state, wanted, found), item in zip(rows, stored, strict=True):
            yield Labelled(rank, state, wanted, _parsed(found) or no_golds, item.row, answers[pk], queue)


@lru_cache(4096)
def _parsed(answers: str) -> tuple[str, ...]:
    return tuple(json.loads(answers))
