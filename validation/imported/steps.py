"""The worker's side of an import: reading the columns, and then measuring. No lock is held while files are read."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import django.db
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from blindcheck.errors import BadInput, Refused
from blindcheck.files.values import storable
from blindcheck.result import NoRecord, make_record
from blindcheck.tables.options import Unclear
from blindcheck.tables.preview import preview
from judging.models import DATABASE, Judge
from labelling import exposure
from validation.imported import seen, storage
from validation.imported.choices import Choices
from validation.models import Entrant, LabelImport, Round
from validation.rounds import events, jobs, recording
from validation.rules.history import Act

log = logging.getLogger(__name__)

State = LabelImport.State
EXPIRED = "The columns were not confirmed within an hour, so the files were deleted. Upload them again."
MISSING = (
    "The worker cannot find the files. Upload them again. If that fails too, ask an admin to check that the web "
    "server and the workers share one data folder."
)


def advance(job: LabelImport) -> jobs.Next:
    seconds_left = storage.KEPT_SECONDS - (timezone.now() - job.created_at).total_seconds()
    if job.state == State.CONFIRMING and seconds_left <= 0:
        _move(job, State.FAILED, error=EXPIRED)
    elif job.state in (State.READING, State.MEASURING):
        _attempt(job)
    if job.state in (State.READING, State.CONFIRMING, State.MEASURING):
        return max(seconds_left, jobs.NOW)
    storage.remove(job)
    LabelImport.objects.filter(pk=job.pk).update(preview=None)
    return jobs.Rest.FINISHED


def _attempt(job: LabelImport) -> None:
    """A database's fault is raised, so that the step is tried again. Any other would only happen again."""
    try:
        if not storage.is_kept(job):
            _move(job, State.FAILED, error=MISSING)
        elif job.state == State.READING:
            _read(job)
        else:
            _measure(job)
    except django.db.Error:
        raise
    except (BadInput, Refused) as fault:
        cause, likely = (fault.cause, fault.likely) if isinstance(fault, Unclear) else (str(fault), ())
        # Other choices may cure a fault in the values, but not a file whose columns cannot be read.
        _move(job, State.CONFIRMING if job.preview else State.FAILED, error=storable(cause), likely=likely)
    except Exception:
        log.exception("The import %d of labels failed", job.pk)
        _move(job, State.FAILED, error="The files could not be read, for a reason that the worker's log gives.")


def _read(job: LabelImport) -> None:
    files, options = storage.files(job), Choices().options(job.config)
    found = asdict(preview(files, options))
    fingerprints = seen.fingerprints(files, options)
    exposure.expose(User.objects.get(pk=job.user_id), fingerprints)
    _move(job, State.CONFIRMING, preview=_storable(found), fingerprints=json.dumps(fingerprints))


def _measure(job: LabelImport) -> None:
    options = Choices.model_validate(job.choices).options(job.config)
    try:
        record = make_record(storage.files(job), options, issuer="server")
    except NoRecord as short:
        _move(job, State.PROVISIONAL, error=str(short), figures=short.figures, notes=short.notes)
        return
    _store(job, record, record.notes)


def _store(job: LabelImport, record: Mapping[str, Any], notes: tuple[str, ...]) -> None:
    """An imported record has a round and a judge like any other, so that one path says whether it holds."""
    actor = User.objects.get(pk=job.user_id)
    judge = Judge(name=record["judge"][:200], config=record["config"] or {}, hash=record["config_hash"] or "")
    round = Round(project_id=job.project_id, kind=Round.Kind.IMPORTED, name=record["title"][:200], dataset_id=0)
    entrant = Entrant(round=round, judge=judge)
    row = recording.stored(entrant, 0, record)
    with transaction.atomic(DATABASE):
        if not _move(job, State.RECORDED, notes=notes):
            return
        round.registered_at = timezone.now()
        round.save()
        judge.save()
        entrant.joined = events.add(round, Act.IMPORTED, actor, **events.about_judge(judge))
        entrant.save()
        row.save()
        LabelImport.objects.filter(pk=job.pk).update(round=round)


def _move(job: LabelImport, state: str, **changes: Any) -> bool:
    """False if the lead has confirmed or discarded it since the step began."""
    moved = LabelImport.objects.filter(pk=job.pk, state=job.state).update(state=state, **changes)
    if moved:
        job.state = state
    return bool(moved)


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _storable(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_storable, value))
    return storable(value) if isinstance(value, str) else value
