"""What a sample leaves out because of pilots, or because its judges have it as an example.

People talk a pilot's items over, and write their questions and their judge beside them. So no later validation or
pilot draws those items, or any other item of their clusters, whichever judge and question it is for.
"""

from collections.abc import Iterator, Sequence

from django.db.models import Q, QuerySet

from blindcheck.stats import sampling
from blindcheck.stats.clusters import LEAST_CLUSTERS
from labelling import importing, items
from labelling import queries as labelling
from labelling.exposure import Fingerprint, Fingerprints
from labelling.items import StoredItem
from labelling.models import Queue
from validation.models import Event, Round, Sampled
from validation.rounds import versions
from validation.rules.history import Act, State

LOOKED_AT = 500  # Items by which to tell whether a file has many clusters.


class Reserved:
    """The items that one round may not draw, beyond those of the openings that it passes over."""

    def __init__(self, round: Round) -> None:
        piloted = _of_earlier_pilots(round)
        reserved = list(piloted.values_list("candidates", "context"))
        self._columns = round.design.cluster_columns if reserved and _has_many_clusters(round) else ()
        self._clusters = set(_clusters(piloted, self._columns)) - {None}
        if round.is_pilot:
            reserved += _in_closed_rounds(round)
        for entrant in round.entrants.select_related("judge"):
            reserved += versions.examples(entrant.judge.settings)
        self._items, self.is_empty = Fingerprints(reserved), not reserved

    def has(self, item: StoredItem, fingerprint: Fingerprint) -> bool:
        return fingerprint in self._items or _cluster(item, self._columns) in self._clusters


def _of_earlier_pilots(round: Round) -> QuerySet[Sampled]:
    """A pilot that was ended early gives back the items that nobody came to."""
    if round.kind == Round.Kind.SPOT_CHECK:  # Its rate is of all the scored items.
        return Sampled.objects.none()
    started = Event.objects.filter(act=Act.REGISTERED, round__in=Round.objects.pilots(round.project_id))
    if own := round.events.filter(act=Act.REGISTERED).first():
        started = started.filter(pk__lt=own.pk)
    pilots = Round.objects.filter(pk__in=started.values("round"))
    finished = pilots.filter(state=State.FINISHED).values_list("queue_id", flat=True)
    ends = dict(Queue.objects.filter(pk__in=list(finished), state=Queue.State.CLOSED).values_list("pk", "frozen"))
    used = Q(pk__in=[])
    for pk, queue_id in pilots.values_list("pk", "queue_id"):
        used |= Q(round=pk, rank__lt=ends[queue_id]) if queue_id in ends else Q(round=pk)
    return Sampled.objects.filter(used)


def _in_closed_rounds(pilot: Round) -> Iterator[tuple[str, str]]:
    """A pilot opens its items. With these among them, a closed round could certify no judge that is written later."""
    others = Round.objects.of_project(pilot.project_id).exclude(events__act=Act.OPENED)
    for round in others.exclude(state__in=[State.DRAFT, State.CANCELLED]):
        queue = Queue.objects.filter(pk=round.queue_id).first()
        if queue and not set(round.design.known_as).isdisjoint(pilot.design.known_as):
            yield from round.sample.filter(rank__lt=labelling.reached(queue)).values_list("candidates", "context")


def _has_many_clusters(round: Round) -> bool:
    """A few contexts, such as one system prompt, are segments. Leaving those out would leave nothing."""
    columns = round.design.cluster_columns
    found: set[int] = set()
    positions = sampling.random_order(round.dataset.size, 0)[:LOOKED_AT].tolist() if columns else []
    for chunk in items.at_positions(round.dataset_id, positions):
        found.update(_cluster(item, columns) or item.pk for item in chunk)
        if len(found) >= LEAST_CLUSTERS:
            return True
    return False


def _clusters(sample: QuerySet[Sampled], columns: Sequence[str]) -> Iterator[int | None]:
    for chunk in items.with_ids(sample.values_list("item_id", flat=True) if columns else ()):
        yield from (_cluster(item, columns) for item in chunk)


def _cluster(item: StoredItem, columns: Sequence[str]) -> int | None:
    """A hash, so that long contexts are not held in memory. None for an item that stands alone."""
    texts = tuple(text.strip() for text in importing.fields(item, columns).values()) if columns else ()
    return hash(texts) if any(texts) else None
