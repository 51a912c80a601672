"""Where uploaded labels wait. They stay only until they are measured, or are left unconfirmed for an hour."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from blindcheck.files import Table
from blindcheck.tables.options import Files
from validation.models import LabelImport

KEPT_SECONDS = 3600


def keep(job: LabelImport, uploads: Sequence[UploadedFile]) -> None:
    """`uploads` are in the order of `job.files`."""
    _folder(job).mkdir(mode=0o700, parents=True)
    for number, upload in enumerate(uploads):
        with (_folder(job) / str(number)).open("xb") as file:
            file.writelines(upload.chunks())


def is_kept(job: LabelImport) -> bool:
    return all((_folder(job) / str(number)).is_file() for number in range(len(job.files)))


def files(job: LabelImport) -> Files:
    tables = [(file["kind"], Table(_folder(job) / str(number), file["name"])) for number, file in enumerate(job.files)]
    one = dict(tables)
    verdicts = [table for kind, table in tables if kind == "verdicts"]
    return Files(table=one.get("table"), labels=one.get("labels"), verdicts=verdicts, items=one.get("items"))


def remove(job: LabelImport) -> None:
    shutil.rmtree(_folder(job), ignore_errors=True)


def discard(job: LabelImport) -> None:
    """The files go first, so that a crash leaves none that no row knows of."""
    remove(job)
    LabelImport.objects.filter(pk=job.pk, round=None).delete()


def _folder(job: LabelImport) -> Path:
    return settings.DATA_DIR / "label-imports" / job.folder.hex
