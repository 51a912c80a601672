"""The lead's side of practice: offering a finished pilot's settled items, and seeing how people did."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput, Refused
from labelling import exposure, importing, queues, showing
from labelling.exposure import Fingerprint
from labelling.models import Exercise, Practice, Queue
from labelling.practice import cards, offers, results
from labelling.practice.offers import Settled
from validation.models import Round
from validation.pilots import answers, starting
from validation.rounds import drafts, events

DEFAULT_SIZE = 10
MAX_SIZE = 100
LOOKED_AT = 200  # Of a larger pilot, practice draws on this many first items, and as many that were talked over.


class Miss(NamedTuple):
    """An item on which someone differed, as they saw it: the letters are those that their note means."""

    key: str  # The item's own id.
    html: str
    differences: list[cards.Comparison]
    note: str


def settled(pilot: Round) -> list[Settled]:
    """The items that have an agreed answer to every question, in the order in which practice takes them.

    Those that were talked over teach the most, and the rest show what is usual. So it takes one of each in turn.
    """
    if starting.takes_notes_only(pilot):
        return []
    decided = pilot.decisions.order_by("rank").values_list("rank", flat=True).distinct()[:LOOKED_AT]
    found = []
    for item in answers.of(pilot, sorted({*range(LOOKED_AT), *decided})):
        agreed = [gold.value for gold in item.golds.values() if gold.value is not None]
        if len(agreed) == len(item.golds):
            found.append(Settled(item.rank, agreed, [gold.reason for gold in item.golds.values()]))
    talked_over = [each for each in found if any(each.reasons)]
    plain = [each for each in found if not any(each.reasons)]
    return [each for each in chain.from_iterable(zip_longest(talked_over, plain)) if each]


def offer(*, actor: User, pilot: Round, annotator_ids: Sequence[int], size: int = DEFAULT_SIZE) -> None:
    """Each gets `size` items, or all that are settled. Someone who has practice from this pilot is topped up."""
    if not annotator_ids:
        raise BadInput("Choose at least one annotator.")
    if not 1 <= size <= MAX_SIZE:
        raise BadInput(f"Practice takes from 1 to {MAX_SIZE} items.")
    drafts.require_annotators(pilot.project_id, annotator_ids)
    answers.require_open(pilot)
    with events.locked(pilot):  # A decision is then either read here, or reaches the practice afterwards.
        if not (items := settled(pilot)):
            raise Refused("No item of this pilot has an agreed answer to every question, so there is none to practise.")
        revision = pilot.revisions.last()
        guidelines = revision.guidelines if revision else pilot.design.guidelines
        people = User.objects.filter(pk__in=annotator_ids).order_by("username")
        with queues.locked(pilot.queue_id) as queue:
            if names := [user.username for user in people if offers.offer(queue, user, items, size, guidelines)]:
                audit.log(actor, pilot.project_id, "offered practice on", f"{pilot.name}: {', '.join(names)}")


def withdraw(*, actor: User, pilot: Round, annotator_id: int) -> None:
    """Their answers go with it. They still may not label the items whose agreed answers they saw."""
    if practice := Practice.objects.filter(queue=pilot.queue_id, user=annotator_id).first():
        with queues.locked(pilot.queue_id):
            practice.delete()
            audit.log(actor, pilot.project_id, "took back practice on", f"{pilot.name}: {practice.user.username}")


def results_of(pilot: Round) -> list[results.Result]:
    return results.of(Practice.objects.filter(queue=pilot.queue_id).order_by("user__username"))


def misses(reader: User, queue: Queue, exercises: Iterable[Exercise]) -> list[Miss]:
    """They hold agreed answers, so it is first noted that `reader` has seen those."""
    found, fingerprints = [], []
    for exercise in exercises:
        item = exercise.entry.item
        fingerprints.append(Fingerprint.of_item(item, queue))
        differing = [each for each in cards.comparisons(queue, exercise) if not each.matches]
        html = showing.item_html(queue, importing.fields(item, queue.columns), exercise.shown)
        found.append(Miss(item.key, html, differing, exercise.note))
    exposure.expose(reader, fingerprints)
    return found
