"""The one answer to whether a stored record holds, and whether it lets its judge through the gate."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import rfc8785
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from blindcheck import keys
from blindcheck.errors import Refused
from blindcheck.judges import hash_of
from blindcheck.records import gate, words
from blindcheck.records.status import Status
from validation.models import Event, Movement, Record, Round
from validation.rounds import events, movements
from validation.rules.history import Act, State


class Checked(NamedTuple):
    record: dict[str, Any]  # Without its rows.
    plots: dict[str, str]
    status: Status


def records(project_ids: Iterable[int]) -> QuerySet[Record]:
    """Newest first. The large columns load only when they are used."""
    found = Record.objects.filter(entrant__round__project_id__in=project_ids).defer("page", "body", "row_ids")
    found = found.exclude(entrant__round__state=State.DELETING)
    return found.select_related("entrant__judge", "entrant__round").order_by("-pk")


def strongest_first(found: QuerySet[Record]) -> QuerySet[Record]:
    """Records of labels that were given blind here come before imported ones. Then the untuned, and then the newest."""
    imported = Q(entrant__round__kind=Round.Kind.IMPORTED)
    return found.alias(imported=imported).order_by("imported", "tuned", "-pk")


def stamp(record: Record) -> str:
    """Signs the row as stored, so that a page can check it without recomputing the figures, as `verify` does."""
    headline = rfc8785.dumps(record.headline).decode()  # PostgreSQL gives -0.0 back as 0.0.
    parts = (record.hash, headline, record.page, record.body)
    digests = b"".join(hashlib.sha256(part.encode()).digest() for part in parts)
    return keys.signing_key().sign(b"stored record " + digests).hex()


def check(record: Record) -> Checked:
    """A record is about its own judge, so a later version of that judge changes nothing here."""
    if stamp(record) != record.stamp:
        return Checked({"title": record.entrant.round.name}, {}, Status(intact=False))
    page = json.loads(record.page)
    moved = why_moved(record)
    confirmed_on = None if moved else record.watches.aggregate(on=Max("confirmed_on"))["on"]
    status = Status(changed=[], moved=moved, known_at=timezone.now(), source="this server", confirmed_on=confirmed_on)
    return Checked(page["record"], page["plots"], status)


def why_moved(record: Record) -> str:
    return movements.reasons([record]).get(record.pk, "")


def moved(record_hash: str, config_hash: str, validated_at: str | datetime) -> str:
    """For a record file. One that was made elsewhere has no place in our sequence, so only its date can place it."""
    if stored := Record.objects.filter(hash=record_hash).defer("page", "body", "row_ids").first():
        return why_moved(stored)
    since = Movement.objects.filter(judge_hash=config_hash, event__at__gte=validated_at).first()
    return since.reason if since else ""


def require_holds(record: Record) -> dict[str, Any]:
    summary, _, status = check(record)
    if not status.holds:
        raise Refused(f"This record does not hold. {words.holding(summary, status).detail}")
    return summary


def decide(
    project_ids: Iterable[int], config: Mapping[str, Any], questions: Sequence[str] | None = None
) -> gate.Decision:
    """The gate, on the judge's strongest record."""
    project_ids, judge_hash = list(project_ids), hash_of(config)
    if not (record := _strongest(project_ids, judge_hash)):
        return gate.NO_RECORD
    recorded = record.entrant.round.events.filter(act__in=[Act.RECORDED, Act.IMPORTED]).latest("pk")
    since = Event.objects.filter(project_id__in=project_ids, judge_hash=judge_hash, pk__gt=recorded.pk)
    if since.filter(act=Act.FAILURE_DELETED).exists():
        return gate.FAILURE_DELETED
    summary, _, status = check(record)
    return gate.gate(summary, status, questions=questions)


def keep_failures(round: Round) -> None:
    """Call it before the round is deleted, so that no earlier pass comes back in place of a record that was not met."""
    for entrant in round.entrants.select_related("judge"):
        record = _strongest([round.project_id], entrant.judge.hash)
        if record and record.entrant == entrant and record.headline["result"] == "not_met":
            about = events.about_judge(entrant.judge)  # An imported round's judge belongs to no project.
            Event.objects.create(project_id=round.project_id, act=Act.FAILURE_DELETED, **about)


def _strongest(project_ids: Iterable[int], judge_hash: str) -> Record | None:
    return strongest_first(records(project_ids).filter(entrant__judge__hash=judge_hash)).first()
