"""Whether a stored record is intact, still holds, and lets a judge through the gate."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import rfc8785
from django.db.models import QuerySet

from blindcheck import keys
from blindcheck.errors import Refused
from blindcheck.judges import hash_of
from blindcheck.records import gate, words
from blindcheck.records.verify import changed_parts
from blindcheck.records.words import Standing
from validation.models import Drift, Record
from validation.rounds import versions


class Opened(NamedTuple):
    record: dict[str, Any]  # Without its rows.
    plots: dict[str, str]
    standing: Standing


def records(project_ids: Iterable[int]) -> QuerySet[Record]:
    """Newest first. The large columns load only when they are used."""
    found = Record.objects.filter(entrant__validation__project_id__in=project_ids).defer("page", "body")
    return found.select_related("entrant__judge", "entrant__run", "entrant__validation").order_by("-pk")


def stamp(record: Record) -> str:
    """Signs the row as stored, so that a page can check it without recomputing the figures, as `verify` does."""
    headline = rfc8785.dumps(record.headline).decode()  # PostgreSQL gives -0.0 back as 0.0.
    parts = (record.hash, headline, record.page, record.body)
    digests = b"".join(hashlib.sha256(part.encode()).digest() for part in parts)
    return keys.signing_key().sign(b"stored record " + digests).hex()


def open_record(record: Record, config: Mapping[str, Any] | None = None) -> Opened:
    """Holds the record against `config` or, by default, against the latest version of its judge."""
    if stamp(record) != record.stamp:
        return Opened({"title": record.entrant.validation.name}, {}, Standing(intact=False))
    page = json.loads(record.page)
    changed = changed_parts(page["record"], config or versions.family(record.entrant.judge)[-1].config)
    return Opened(page["record"], page["plots"], Standing(changed=changed, stale=is_stale(record)))


def is_stale(record: Record) -> bool:
    """A failed re-check is about the judge. Only a later run with no cache is free of its old replies."""
    judge, run = record.entrant.judge, record.entrant.run
    failed = Drift.objects.filter(judge_hash=judge.hash, project_id=judge.project_id or 0)
    return (failed.filter(at__gt=run.created_at) if run.fresh or judge.imported else failed).exists()


def file_is_stale(record: Mapping[str, Any]) -> bool:
    """A file cannot know of a later re-check, but the installation that issued it does."""
    if stored := Record.objects.filter(hash=record["hash"]).defer("page", "body").first():
        return is_stale(stored)
    return Drift.objects.filter(judge_hash=record["config_hash"], at__gte=record["validated_at"]).exists()


def lapsed(project_id: int, shown: Iterable[Record]) -> dict[int, str]:
    """For lists, which must not show a bare "met": "void" or "stale", by the id of each record that is."""
    current = {judge.pk: family[-1].hash for family in versions.families(project_id) for judge in family}
    any_moved = Drift.objects.filter(project_id=project_id).exists()
    found = {}
    for record in shown:
        if current[record.entrant.judge_id] != record.entrant.judge.hash:
            found[record.pk] = "void"
        elif any_moved and is_stale(record):
            found[record.pk] = "stale"
    return found


def require_holds(record: Record) -> dict[str, Any]:
    summary, _, standing = open_record(record)
    if not standing.holds:
        answer = words.holding(summary, standing)
        raise Refused(f"This record does not hold. {answer.detail}")
    return summary


def decide(project_ids: Iterable[int], config: Mapping[str, Any]) -> gate.Decision:
    """The gate, on the judge's newest record. A tuned one decides only if it has no other."""
    record = records(project_ids).filter(entrant__judge__hash=hash_of(config)).order_by("entrant__tuned", "-pk").first()
    if record is None:
        return gate.NO_RECORD
    summary, _, standing = open_record(record, config)
    return gate.gate(summary, standing)
