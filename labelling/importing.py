"""From an uploaded file to a dataset, all or nothing.

A small file is imported in the request. A large one waits in the data folder for a worker, which stores it in short
transactions so that labelling goes on meanwhile. Its items count only once the dataset is marked ready.
"""

import hashlib
import logging
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Protocol

import django.db
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from accounts import audit, disk, leases
from accounts.leases import Lease, LeaseLost
from accounts.models import Project, User
from blindcheck import files
from blindcheck.content_hash import content_hash
from blindcheck.errors import BadInput
from blindcheck.files import items as file_items
from blindcheck.files.limits import check_size
from blindcheck.files.values import storable
from labelling import bulk, ids, items
from labelling.models import Dataset, Item

log = logging.getLogger(__name__)

SMALL_BYTES = 2_000_000
BATCH_ROWS = 5_000
BATCH_CHARACTERS = 3_000_000
CLEARED_ROWS = 20_000
CLEARED_CHARACTERS = 20_000_000

Batch = list[tuple[int, str, str]]  # Position, key and row.
Changes = dict[str, Any]  # Values for a dataset's fields.


class HasRow(Protocol):
    """An item, or what stands for one where making a model of each would be slow."""

    @property
    def row(self) -> str: ...


class _TooManyRows(Exception):
    """A small file may still be packed tightly, or have very many short rows."""


def start_import(
    *,
    actor: User,
    project: Project,
    upload: UploadedFile,
    id_column: str | None = None,
    for_watch: bool = False,
    needs: Iterable[str] = (),
) -> Dataset:
    """A dataset that is ready or still importing. A fault in a small file raises BadInput and leaves nothing.

    So does a file of any size that lacks a column of `needs`.
    If the project has this file already, the result is that dataset. An empty `id_column` numbers the rows.
    """
    file_name = storable(upload.name or "upload")[-255:]
    check_size(file_name, upload.size or 0)
    path, file_hash = _keep(upload)
    waits = False
    try:
        table = files.Table(path, file_name)
        table.require(needs)
        rows, found = _read_if_small(table, id_column)
        dataset = Dataset(project=project, name=Path(file_name).stem, file_name=file_name, file_hash=file_hash, **found)
        dataset.pushed_at = timezone.now() if for_watch else None
        with transaction.atomic():
            Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # A double click waits here.
            if same := _same_as(dataset, id_column):
                if same.pushed_at:  # Uploading a watch's file as an ordinary dataset makes it one.
                    _update(same.pk, pushed_at=dataset.pushed_at)
                return same
            dataset.save()
            _insert(dataset.pk, rows)
            audit.log(actor, project.pk, "uploaded", file_name)
        waits = bool(dataset.upload)
    finally:
        if not waits:
            path.unlink()
    return dataset


def fields(item: HasRow, columns: Iterable[str]) -> dict[str, str]:
    """The item's text in these columns. An absent or null field is empty."""
    row = files.load(item.row)
    return {column: files.pick(row, column) or "" for column in columns}


def first_rows(dataset: Dataset, count: int = 50) -> list[files.Row]:
    """Rows for a preview and for guessing the columns. There are fewer if they are very long."""
    return [files.load(item.row) for item in next(items.at_positions(dataset.pk, range(count)), [])]


def due() -> QuerySet[Dataset]:
    """The imports that no worker holds."""
    return Dataset.objects.filter(leases.unheld(), state=Dataset.State.IMPORTING)


def run_import(dataset_id: int) -> None:
    """Imports a waiting file, or rewrites a dataset's ids, unless another worker is at it."""
    lease = Lease.take(due(), dataset_id)
    dataset = Dataset.objects.filter(pk=dataset_id).first()
    if lease is None or dataset is None:
        return
    try:
        with lease.kept():
            outcome = _attempt(lease, dataset) if dataset.upload else _rewrite_ids(lease, dataset)
            with lease.writing():
                _update(dataset_id, upload="", **outcome)
                lease.end()
    except LeaseLost:
        log.info("The import of dataset %d was taken over or deleted", dataset_id)
        if Dataset.objects.filter(pk=dataset_id).exists():
            return
    if dataset.upload:
        (uploads_folder() / dataset.upload).unlink(missing_ok=True)


def withdraw(dataset: Dataset) -> None:
    """The first step of deleting: nothing new can use the dataset, and an import that is under way adds no more."""
    _update(dataset.pk, state=Dataset.State.FAILED, error="Its deletion was cut short. Delete it again.", holder="")


def delete(dataset: Dataset) -> None:
    """Its queues must have gone first."""
    withdraw(dataset)
    _clear(dataset.pk, transaction.atomic)
    dataset.delete()
    disk.release("default")


def uploads_folder() -> Path:
    return settings.DATA_DIR / "uploads"


def remove_stray_uploads() -> None:
    """Deletes files that no import waits for: their dataset was deleted, or their process was killed."""
    settled = time.time() - 60  # A newer file may belong to a request that has not saved its dataset yet.
    old = []
    for path in uploads_folder().glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < settled:
                old.append(path)
    wanted = set(Dataset.objects.filter(state=Dataset.State.IMPORTING).values_list("upload", flat=True)) if old else ()
    for path in old:
        if path.name not in wanted:
            path.unlink(missing_ok=True)


def _keep(upload: UploadedFile) -> tuple[Path, str]:
    """Where the file now waits, and its hash."""
    uploads_folder().mkdir(mode=0o700, exist_ok=True)
    path, digest = uploads_folder() / uuid.uuid4().hex, hashlib.sha256()
    try:
        with path.open("xb") as file:
            for chunk in upload.chunks():
                file.write(chunk)
                digest.update(chunk)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return path, digest.hexdigest()


def _same_as(new: Dataset, id_column: str | None) -> Dataset | None:
    """A large file's rows are not known yet, so it is recognised by its bytes alone."""
    same = Q(file_hash=new.file_hash)
    if new.content_hash:
        same |= Q(content_hash=new.content_hash)
    if id_column is not None:
        same &= Q(id_column=id_column)
    return new.project.datasets.filter(same).exclude(state=Dataset.State.FAILED).order_by("pk").first()


def _read_if_small(table: files.Table, id_column: str | None) -> tuple[Batch, Changes]:
    """All rows, if they make one batch, and the dataset's fields. Otherwise the file is left to a worker."""
    rows: Batch = []

    def take(batch: Batch) -> None:
        if rows:
            raise _TooManyRows
        rows.extend(batch)

    if table.path.stat().st_size <= SMALL_BYTES:
        with suppress(_TooManyRows):
            return rows, _read(table, id_column, take, rows.clear)
    return [], {"upload": table.path.name, "id_column": id_column}


def _read(table: files.Table, chosen: str | None, take: Callable[[Batch], None], undo: Callable[[], None]) -> Changes:
    """Hands every batch to `take`. If a column that nobody chose fails as the id, it starts again with numbers."""
    if chosen is not None:
        return _read_with(table, chosen, take)
    usual = file_items.id_column(table)
    try:
        return _read_with(table, usual or file_items.likely_id_column(table) or file_items.NUMBERED, take)
    except file_items.BadIds as error:
        note = storable(f"The rows are numbered, because {error.fault}") if usual else ""
    undo()
    return _read_with(table, file_items.NUMBERED, take) | {"id_note": note}


def _read_with(table: files.Table, id_column: str, take: Callable[[Batch], None]) -> Changes:
    size = 0

    def taken_rows() -> Iterator[str]:
        nonlocal size
        for batch in _batches(table, id_column):
            take(batch)
            size += len(batch)
            yield from (row for _, _, row in batch)
            batch.clear()  # Or it would stay in memory until the next one is full.

    digest = content_hash(taken_rows())
    found = {"size": size, "columns": table.columns, "id_column": id_column, "content_hash": digest}
    return {"state": Dataset.State.READY, "percent": 100, **found}


def _batches(table: files.Table, id_column: str) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for position, (key, _, row) in enumerate(files.identified(table, id_column)):
        text = files.dump(row)
        batch.append((position, key, text))
        size += len(text)
        if len(batch) == BATCH_ROWS or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _attempt(lease: Lease, dataset: Dataset) -> Changes:
    """What the dataset is to become. A database's fault is raised, so the import starts again when the lease ends."""
    _clear(dataset.pk, lease.writing)  # A killed worker may have stored some items.
    try:
        return _store(lease, dataset)
    except (LeaseLost, django.db.Error):
        raise
    except BadInput as fault:
        error = storable(str(fault))
    except Exception:
        log.exception("Dataset %d could not be imported", dataset.pk)
        error = f"{dataset.file_name} could not be read, for a reason that the worker's log gives. Try it as CSV."
    _clear(dataset.pk, lease.writing)
    disk.release("default")
    return {"state": Dataset.State.FAILED, "percent": 0, "error": error}


def _store(lease: Lease, dataset: Dataset) -> Changes:
    path = uploads_folder() / dataset.upload
    if not path.is_file():
        raise BadInput(
            f"The worker cannot find the upload of {dataset.file_name}. Upload it again. If that fails too, ask an "
            "admin to check that the web server and the workers share one data folder."
        )
    table = files.Table(path, dataset.file_name)

    def take(batch: Batch) -> None:
        with lease.writing():
            _update(dataset.pk, percent=min(99, int(100 * table.fraction)))
            _insert(dataset.pk, batch)

    return _read(table, dataset.id_column, take, lambda: _clear(dataset.pk, lease.writing))


def _rewrite_ids(lease: Lease, dataset: Dataset) -> Changes:
    """`ids.set_id_column` has checked them all."""
    done = 0
    for keys in ids.new_keys(dataset, dataset.id_column or file_items.NUMBERED):
        with lease.writing():
            _update(dataset.pk, percent=100 * done // dataset.size)
            ids.write(keys)
        done += len(keys)
    return {"state": Dataset.State.READY, "percent": 100}


def _update(dataset_id: int, **changes: Any) -> None:
    Dataset.objects.filter(pk=dataset_id).update(**changes)


def _insert(dataset_id: int, batch: Batch) -> None:
    rows = [(dataset_id, *row) for row in batch]
    bulk.insert("default", Item._meta.db_table, ["dataset_id", "position", "key", "row"], rows)


def _clear(dataset_id: int, writing: Callable[[], AbstractContextManager[None]]) -> None:
    """In short transactions, so that labelling goes on meanwhile."""
    stored = Item.objects.filter(dataset_id=dataset_id)
    positions = range(stored.aggregate(count=Max("position", default=-1) + 1)["count"])
    for number, group in enumerate(items.groups(stored, "position", positions, CLEARED_ROWS, CLEARED_CHARACTERS)):
        if number:
            time.sleep(0.05)  # SQLite keeps no queue of writers, so leave a gap for those who wait.
        with writing():
            stored.filter(position__range=(group[0], group[-1])).delete()
