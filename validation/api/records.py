"""Records, re-checks and the gate."""

from collections.abc import Mapping
from typing import Any, Literal

import rfc8785
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404

from accounts.access import LEADS, READERS, Request, enter
from blindcheck.errors import BadInput
from blindcheck.records import signing
from blindcheck.records.status import Status
from validation.api import answers, bodies
from validation.api.judges import settings
from validation.api.routes import PROJECT, Routes
from validation.downloads import CONTENT_TYPES, download
from validation.models import Recheck, Record
from validation.rounds import disclosure, drafts, record_status
from validation.scoring import rechecks

routes = Routes(tags=["Records"])
RECORD = f"{PROJECT}/records/{{int:record_id}}"


@routes.route("GET", f"{PROJECT}/records", READERS, list[answers.ListedRecord])
def list_records(request: Request, project_id: int) -> QuerySet[Record]:
    """The records' headline figures, newest first"""
    disclosure.note_reading(request.user, *record_status.records([project_id]))
    return record_status.records([project_id])


@routes.route("GET", RECORD, READERS, answers.Record)
def get_record(request: Request, project_id: int, record_id: int) -> dict[str, Any]:
    """All of a record's figures, and whether it still holds

    It has no rows, so reading it bars nobody from labelling.
    """
    record = find_record(request, record_id)
    summary, _, now = record_status.check(record)
    disclosure.note_reading(request.user, record)
    return {
        "id": record.pk,
        "validation_id": record.entrant.round_id,
        "judge_id": record.entrant.judge_id,
        "summary": summary if now.intact else None,
        "standing": described(now),
        "recheck": rechecks.latest(record),
    }


@routes.route("POST", f"{RECORD}/download", READERS, (CONTENT_TYPES["json"], CONTENT_TYPES["csv"]))
def download_record(
    request: Request, project_id: int, record_id: int, format: Literal["json", "csv"] = "json"
) -> StreamingHttpResponse:
    """Download the signed record, or its rows as a table

    The JSON is what `blindcheck verify`, `gate` and `score` take. It carries the record's status as of now. It
    names no item, so the round stays closed. One in format 1 does name them, and opens its round.
    """
    record = find_record(request, record_id)
    return download(disclosure.record_file(request.user, record, format), record.file_name, format)


@routes.route("POST", f"{RECORD}/confirm", LEADS, answers.Validation, 201)
def confirm_record(request: Request, project_id: int, record_id: int) -> dict[str, Any]:
    """Make a draft that validates this record's judge on items that it was not tuned on"""
    entrant = find_record(request, record_id).entrant
    return answers.validation(drafts.copy(entrant.round, only=entrant.judge))


@routes.route("POST", f"{RECORD}/recheck", LEADS, answers.Recheck, 201)
def recheck_record(request: Request, project_id: int, record_id: int) -> Recheck:
    """Ask the judge again about the record's items, with no cache

    The outcome appears in the record's `recheck`. If the judge has moved, the record no longer holds.
    """
    return rechecks.start(actor=request.user, record=find_record(request, record_id))


@routes.route("POST", f"{RECORD}/recheck/cancel", LEADS)
def cancel_recheck(request: Request, project_id: int, record_id: int) -> None:
    """Stop the re-check that is under way"""
    rechecks.cancel(actor=request.user, record=find_record(request, record_id))


@routes.route("POST", "/status", READERS, answers.FileStatus)
def get_status(request: Request, body: bodies.RecordFile) -> dict[str, str]:
    """Has the judge of a record file moved since?

    `gate`, `verify` and `score` ask this when BLINDCHECK_SERVER is set.
    """
    moved = record_status.moved(body.record_hash, body.config_hash, body.validated_at)
    return {"moved": moved, "signer": signing.own_signer()}


@routes.route("POST", "/gate", READERS, answers.Decision)
def gate(request: Request, body: bodies.GateQuestion) -> dict[str, Any]:
    """May a pipeline rely on this judge?

    The judge's newest record decides. A refusal is an answer too, with the status 200, so read `passed`.
    """
    if body.project_id is None:
        project_ids = list(request.user.memberships.filter(role__in=READERS).values_list("project", flat=True))
    else:
        project_ids = [enter(request, body.project_id, READERS).pk]
    decision = record_status.decide(project_ids, _canonical(body.config), body.questions)
    disclosure.note_reading(request.user, *record_status.records(project_ids).filter(hash=decision.record_hash or ""))
    return decision.to_dict()


def find_record(request: Request, record_id: int) -> Record:
    return get_object_or_404(record_status.records([request.project.pk]), pk=record_id)


def described(now: Status) -> dict[str, Any]:
    return vars(now) | {"holds": now.holds, "changed": [], "stale": bool(now.moved)}


def _canonical(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """A canonical form is taken as it is, since it may come from another version of Blindcheck."""
    if "layout" not in config:  # Every canonical form has one, and no judge file does.
        return settings(config, imported=True).canonical()
    try:
        rfc8785.dumps(dict(config))
    except rfc8785.CanonicalizationError as error:
        raise BadInput(f"`config` cannot be hashed: {error}.") from None
    return config
