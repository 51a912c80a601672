"""Reads that the desk, the life cycle and the lead's pages share."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Max, Min, QuerySet

from accounts.models import Role
from labelling.exposure import batches
from labelling.models import Annotator, Assignment, Entry, Label, Queue
from labelling.settling import FINAL

SEEN = "the annotator had seen a verdict on it"


class Given(NamedTuple):
    """One person's current answer on an item."""

    user_id: int
    state: str
    value: str
    note: str
    skips: int
    at: datetime | None = None


class Labelled(NamedTuple):
    """An entry, with its answers."""

    rank: int
    state: str
    wanted: int
    gold: str
    row: str  # Its item's.
    answers: list[Given]  # In order of arrival.

    @property
    def counted(self) -> list[Given]:
        """The labels that make the gold. One beyond the queue's labels per item is the tie-break."""
        return [given for given in self.answers if given.state == Assignment.State.LABELLED][: self.wanted]


def roster(queue: Queue) -> set[int]:
    """The annotators who may label now."""
    places = queue.annotators.filter(
        state=Annotator.State.ACTIVE,
        user__is_active=True,
        user__memberships__project=queue.project_id,
        user__memberships__role=Role.ANNOTATOR,
    )
    return set(places.values_list("pk", flat=True))


def stalled(queue: Queue) -> QuerySet[Entry]:
    """The entries that wait for a label, though everyone on the roster has answered them or is barred from them."""
    people, waiting = roster(queue), queue.entries.filter(state=Entry.State.OPEN)
    final = Assignment.objects.filter(entry__in=waiting, annotator__in=people, state__in=FINAL).values("entry")
    return waiting.filter(pk__in=final.annotate(count=Count("pk")).filter(count=len(people)).values("entry"))


def lost_to_exposure(queue: Queue) -> int:
    """The entries that nobody may label: those that wait, and those that the lead has dropped already."""
    dropped = queue.entries.filter(state=Entry.State.DROPPED, assignments__note=SEEN).distinct()
    return stalled(queue).filter(gold="").count() + dropped.count()


def length(queue: Queue) -> int:
    last = queue.entries.aggregate(last=Max("rank"))["last"]
    return 0 if last is None else last + 1


def settled_run(queue: Queue) -> int:
    """How many entries are settled with no gap from the start. Easy items finish first, so only these may count."""
    first_open = queue.entries.filter(state=Entry.State.OPEN).aggregate(first=Min("rank"))["first"]
    return length(queue) if first_open is None else first_open


def reached(queue: Queue) -> int:
    """How many entries there are up to the last one that has a label."""
    last = queue.entries.exclude(gold="").order_by("-rank").values_list("rank", flat=True).first()
    return 0 if last is None else last + 1


def golds(queue: Queue) -> list[tuple[int, str]]:
    """(rank, gold) in order. Beyond the settled run, these are guesses."""
    return list(queue.entries.exclude(gold="").order_by("rank").values_list("rank", "gold"))


def last_label_at(queue: Queue) -> datetime | None:
    return Label.objects.filter(assignment__annotator__queue=queue).aggregate(last=Max("at"))["last"]


def labelled(queue: Queue, ranks: Sequence[int], *, timed: bool = False) -> Iterator[Labelled]:
    """The entries with these ranks, which must be in order. Reading the answers' times takes a third longer."""
    columns = ["entry", "annotator__user", "state", "value", "note", "skips", *["at"] * timed]
    for batch in batches(ranks, 500):
        entries = queue.entries.filter(rank__in=batch).order_by("rank")
        rows = list(entries.values_list("pk", "rank", "state", "wanted", "gold", "item__row"))
        answers: dict[int, list[Given]] = {row[0]: [] for row in rows}
        assignments = Assignment.objects.filter(entry__in=answers).order_by("at", "pk")
        for entry_id, *given in assignments.values_list(*columns):
            answers[entry_id].append(Given(*given))
        yield from (Labelled._make((*entry, answers[pk])) for pk, *entry in rows)
