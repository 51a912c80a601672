"""Records from labels that exist already."""

from typing import Any, Literal

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, File, UploadedFile

from accounts.access import LEADS, Request
from blindcheck.errors import Refused
from validation import deleting
from validation.api.answers import Answer
from validation.api.records import find_record
from validation.api.routes import PROJECT, Routes
from validation.imported import actions, storage
from validation.imported.choices import Choices, reworded
from validation.models import LabelImport, Record

routes = Routes(tags=["Imported labels"])
IMPORTS = f"{PROJECT}/label-imports"
IMPORT = f"{IMPORTS}/{{int:import_id}}"
FIELDS = {name: f"`{name}`" for name in (*Choices.model_fields, "labels", "verdicts", "items", "judge")}
FIELDS["no_failing_segment"] = "`criteria.no_failing_segment`"


class ImportedLabels(Answer):
    id: int
    name: str
    state: Literal["reading", "confirming", "measuring", "recorded", "provisional", "failed"]
    preview: dict[str, Any] | None = Field(description="Each file's columns, their roles, and what is `unclear`.")
    error: str = Field(description="Why there is no record. While it is `confirming`, other choices may cure it.")
    suggested: dict[str, Any] | None = Field(description="Choices that would probably cure the error.")
    notes: list[str] = Field(description="How the files were read.")
    figures: dict[str, Any] | None = Field(description="The provisional figures of too few labels.")
    record_id: int | None

    @staticmethod
    def resolve_error(job: LabelImport) -> str:
        return reworded(job.error, FIELDS)

    @staticmethod
    def resolve_notes(job: LabelImport) -> list[str]:
        return [reworded(note, FIELDS) for note in job.notes]

    @staticmethod
    def resolve_suggested(job: LabelImport) -> dict[str, Any] | None:
        return Choices.model_validate(job.choices).with_likely(job.likely).model_dump() if job.likely else None

    @staticmethod
    def resolve_record_id(job: LabelImport) -> int | None:
        return job.round_id and Record.objects.filter(entrant__round=job.round_id).values_list("pk", flat=True).first()


@routes.route("POST", IMPORTS, LEADS, ImportedLabels, 201)
def upload_labels(
    request: Request,
    project_id: int,
    labels: File[UploadedFile],
    verdicts: File[list[UploadedFile] | None] = None,
    items: File[UploadedFile | None] = None,
    judge: File[UploadedFile | None] = None,
) -> LabelImport:
    """Upload labels that exist, with a judge's verdicts

    With no `verdicts`, `labels` is a table or an export that holds both. `judge` is a judge file, by which the gate
    finds the record. Ask again until the state is `confirming` or `failed`. You will not be asked to label the items
    whose text is in these files.
    """
    return actions.upload(
        actor=request.user, project_id=project_id, labels=labels, verdicts=verdicts or (), items=items, judge=judge
    )


@routes.route("GET", IMPORTS, LEADS, list[ImportedLabels])
def list_label_imports(request: Request, project_id: int) -> QuerySet[LabelImport]:
    """Your own imports of labels, newest first"""
    return actions.own(request.user, project_id)


@routes.route("GET", IMPORT, LEADS, ImportedLabels)
def get_label_import(request: Request, project_id: int, import_id: int) -> LabelImport:
    """One of your imports, and how far it has come"""
    return _find(request, import_id)


@routes.route("POST", f"{IMPORT}/confirm", LEADS, ImportedLabels)
def confirm_label_import(request: Request, project_id: int, import_id: int, body: Choices) -> LabelImport:
    """Say how the files are to be read, and have them measured

    {} accepts the preview, with no criteria. Ask again until the state is no longer `measuring`. The files are deleted
    once they are measured, or an hour after the upload.
    """
    job = _find(request, import_id)
    actions.confirm(job, body)
    return job


@routes.route("DELETE", IMPORT, LEADS)
def discard_label_import(request: Request, project_id: int, import_id: int) -> None:
    """Delete an import that has no record, with its files"""
    job = _find(request, import_id)
    if job.round_id:
        raise Refused("This import has a record. Delete that, and the import goes with it.")
    storage.discard(job)


@routes.route("DELETE", f"{PROJECT}/imported-records/{{int:imported_id}}", LEADS)
def delete_imported_record(request: Request, project_id: int, imported_id: int) -> None:
    """Delete an imported record, by the record's id"""
    round = find_record(request, imported_id).entrant.round
    if not round.is_imported:
        raise Refused("This record is not imported. It goes only with its validation.")
    deleting.delete_round(actor=request.user, round=round)


def _find(request: Request, import_id: int) -> LabelImport:
    return get_object_or_404(actions.own(request.user, request.project.pk), pk=import_id)
