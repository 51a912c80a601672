"""What a lead does with labels that exist. Each action only stores a wish, and a worker reads the files."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from blindcheck.errors import BadInput, Refused
from blindcheck.files.limits import check_size
from blindcheck.files.values import storable
from blindcheck.judges import MAX_FILE_BYTES, read_judge_file
from validation.imported import storage
from validation.imported.choices import Choices
from validation.models import LabelImport
from validation.rounds import jobs

State = LabelImport.State
MOST_FILES = 20


def own(user: User, project_id: int) -> QuerySet[LabelImport]:
    """An import shows verdicts and raters' names, so it is for its uploader alone. Its record is for every reader."""
    return LabelImport.objects.filter(project_id=project_id, user_id=user.pk).defer("fingerprints").order_by("-pk")


def upload(
    *,
    actor: User,
    project_id: int,
    labels: UploadedFile,
    verdicts: Sequence[UploadedFile] = (),
    items: UploadedFile | None = None,
    judge: UploadedFile | None = None,
) -> LabelImport:
    """With no `verdicts`, `labels` is a table that holds both."""
    if len(verdicts) > MOST_FILES:
        raise BadInput(f"Upload at most {MOST_FILES} files of verdicts.")
    uploads = [("labels" if verdicts else "table", labels), *(("verdicts", each) for each in verdicts)]
    uploads += [("items", items)] if items else []
    files = [{"kind": kind, "name": storable(file.name or kind)} for kind, file in uploads]
    for _, file in uploads:
        check_size(file.name or "The file", file.size or 0)
    config = read_judge_file(judge.read(MAX_FILE_BYTES + 1), imported=True).config.canonical() if judge else None
    # It is due from the start, so that a worker clears up if this process dies while it writes the files.
    later = timezone.now() + timedelta(seconds=storage.KEPT_SECONDS)
    job = LabelImport.objects.create(project_id=project_id, user_id=actor.pk, files=files, config=config, due_at=later)
    try:
        storage.keep(job, [file for _, file in uploads])
    except OSError:
        storage.discard(job)
        raise
    audit.log(actor, project_id, "uploaded the labels and verdicts in", job.name[:200])
    jobs.wake(job)
    return job


def confirm(job: LabelImport, choices: Choices) -> None:
    """Of two requests at once, only the first finds the import waiting."""
    if _has_nul(chosen := choices.model_dump()):
        raise BadInput("A choice holds a NUL character. Remove it.")
    waiting = LabelImport.objects.filter(pk=job.pk, state=State.CONFIRMING)
    if not waiting.update(state=State.MEASURING, choices=chosen, error="", likely=[], due_at=timezone.now()):
        job.refresh_from_db()
        raise Refused(f"This import is {job.state}, so it does not wait for its columns to be confirmed.")
    job.refresh_from_db()


def _has_nul(value: Any) -> bool:
    if isinstance(value, Mapping):
        return _has_nul([*value, *value.values()])
    return any(map(_has_nul, value)) if isinstance(value, list) else isinstance(value, str) and "\0" in value
