"""Opening a round, and what follows from it for later judges and later samples. `rules.certifying` has the rule."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from django.db import connections
from django.db.models import Max, QuerySet

from accounts.models import User
from judging.models import DATABASE, Judge
from labelling import exposure
from labelling import queries as labelling
from labelling.exposure import Fingerprint, Fingerprints, batches
from labelling.items import walk
from validation.models import Event, OpenedItem, Opening, Round
from validation.rounds import events, piloted, queue_sync, versions
from validation.rules import certifying
from validation.rules.history import Act

# Plain SQL, because a stratified sample's pool can have a hundred thousand rows.
COPY_ITEMS = """
    INSERT INTO validation_openeditem (event_id, position, candidates, context)
    SELECT %s, position, candidates, context FROM validation_sampled
    WHERE round_id = %s AND position >= %s AND position < %s
"""


def open_round(round: Round, actor: User | None, *, up_to: int = 0) -> int:
    """Call it before any of a round's items is shown beside its labels or its verdicts. It can be repeated.

    It opens every item that has a label, and any others that are ranked below `up_to`. Returns the rank below
    which all are now open.
    """
    up_to = max(up_to, round.history.covered, labelling.reached(round.queue))
    if _end(round, up_to) > _opened(round):
        with events.locked(round):
            add_items(round, up_to, None if round.history.opened else actor)
        queue_sync.apply_events(round)
    return up_to


def open_finished(pilot: Round, actor: User | None) -> None:
    """Closes a finished pilot's queue first, so that no answer can arrive on an item that stays closed."""
    queue_sync.apply_events(pilot)
    pilot.reload()
    open_round(pilot, actor, up_to=pilot.queue.frozen)


def add_items(round: Round, up_to: int, actor: User | None = None) -> None:
    """Call it with the round locked."""
    start, end = _opened(round), _end(round, up_to)
    if end <= start:
        return
    event = events.add(round, Act.OPENED, actor)
    for question in round.design.known_as:
        Opening.objects.create(event=event, question=question, data_hash=round.dataset.content_hash)
    with connections[DATABASE].cursor() as cursor:
        cursor.execute(COPY_ITEMS, [event.pk, round.pk, start, end])


def size(round: Round) -> int:
    """How many items opening it would use up."""
    return _end(round, max(round.history.covered, labelling.reached(round.queue)))


def savings(judge: Judge, round: Round) -> QuerySet[Event]:
    """The one from which it counts as existing comes first. An uploaded judge is as new as its newest verdicts."""
    same = Event.objects.filter(project_id=round.project_id, judge_hash=judge.hash)
    if judge.imported:
        return same.filter(act=Act.VERDICTS_UPLOADED, dataset_id__in=round.dataset_ids).order_by("-pk")
    return same.filter(act=Act.JUDGE_SAVED).order_by("pk")


def first_existed(judge: Judge, round: Round) -> int:
    """Its place in the sequence of events."""
    return savings(judge, round).values_list("pk", flat=True).first() or sys.maxsize


def is_tuned(round: Round, judge: Judge, attempt: int, sample: Iterable[Fingerprint]) -> bool:
    """Whether a record of this judge on these items of the round may not certify it."""
    if examples := versions.examples(judge.settings):
        sample, shown = list(sample), Fingerprints(examples)
        if any(each in shown for each in sample):
            return True
    return certifying.is_tuned(
        _of_project(round.project_id),
        questions=round.design.known_as,
        first_existed=first_existed(judge, round),
        attempt=attempt,
        shares_items=lambda opening_ids: any(_any_opened(opening_ids, batch) for batch in batches(sample)),
    )


def to_pass_over(draft: Round, questions: Sequence[str], judges: Sequence[Judge]) -> list[int]:
    """The openings whose items a new sample leaves out, whole.

    Beside those that may have shaped a judge, these are the ones in which each of the annotators has read some items.
    What people read is the judge's mistakes, so leaving out only those would flatter it.
    """
    found = [each for each in _of_project(draft.project_id) if each.question in questions]
    newest = max((first_existed(judge, draft) for judge in judges), default=0)
    shaping = certifying.could_have_shaped(found, questions, newest)
    return [each.id for each in found if each.id in shaping or _all_have_read(each, draft.design.annotator_ids)]


def items(opening_ids: Iterable[int]) -> QuerySet[OpenedItem]:
    return OpenedItem.objects.filter(event__in=Opening.objects.filter(pk__in=opening_ids).values("event"))


def opened_among(opening_ids: Iterable[int], fingerprints: Iterable[Fingerprint]) -> Fingerprints:
    alike = items(opening_ids).filter(candidates__in={each.candidates for each in fingerprints})
    return Fingerprints(alike.values_list("candidates", "context"))


def fresh_count(round: Round, opening_ids: Iterable[int]) -> int:
    """At most this many items of the round's first file are outside these openings."""
    same_data = Opening.objects.filter(pk__in=opening_ids, data_hash=round.dataset.content_hash)
    used = items(same_data.values_list("pk", flat=True)).values("candidates", "context").distinct().count()
    return max(round.dataset.size - used, 0)


def count_fresh(round: Round, opening_ids: Sequence[int], up_to: int) -> int:
    """The items of its first file that are outside these openings and not reserved. It stops once it has enough."""
    reserved = piloted.Reserved(round)
    if not opening_ids and reserved.is_empty:
        return round.dataset.size
    count = 0
    for chunk in walk(round.dataset):
        fingerprints = [Fingerprint.of_item(item, round.fields) for item in chunk]
        opened = opened_among(opening_ids, fingerprints)
        for item, fingerprint in zip(chunk, fingerprints, strict=True):
            count += fingerprint not in opened and not reserved.has(item, fingerprint)
        if count >= up_to:
            break
    return count


def _of_project(project_id: int) -> list[certifying.Opening]:
    rows = Opening.objects.filter(event__project_id=project_id).values_list("pk", "event", "question")
    return list(map(certifying.Opening._make, rows))


def _opened(round: Round) -> int:
    """The positions below this are open."""
    return OpenedItem.objects.filter(event__round=round).aggregate(count=Max("position", default=-1) + 1)["count"]


def _end(round: Round, up_to: int) -> int:
    """What a stratified sample leaves of its pool is no fair sample, so all of the pool is opened with it."""
    sample = (
        round.sample.exclude(rank=None) if round.design.stratified and up_to else round.sample.filter(rank__lt=up_to)
    )
    return sample.aggregate(count=Max("position", default=-1) + 1)["count"]


def _any_opened(opening_ids: list[int], fingerprints: list[Fingerprint]) -> bool:
    opened = opened_among(opening_ids, fingerprints)
    return any(each in opened for each in fingerprints)


def _all_have_read(opening: certifying.Opening, people: Sequence[int]) -> bool:
    def fingerprints() -> Iterator[Fingerprint]:  # Lazy, since most people have seen nothing at all.
        yield from map(Fingerprint._make, items([opening.id]).values_list("candidates", "context"))

    return bool(people) and all(exposure.has_seen_any(each, fingerprints(), [opening.question]) for each in people)
