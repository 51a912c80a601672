"""From an uploaded file to a dataset, all or nothing.

A small file is imported in the request. A large one waits in the data folder for a worker, which stores it in short
transactions so that labelling goes on meanwhile. Its items count only once the dataset is marked ready.
"""

import logging
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Protocol

import django.db
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import connections, transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import Project, User
from blindcheck import files
from blindcheck.errors import BadInput
from blindcheck.files.limits import check_size
from blindcheck.files.values import storable
from labelling import bulk
from labelling.models import Dataset, Item

log = logging.getLogger(__name__)

SMALL_BYTES = 2_000_000
BATCH_ROWS = 5_000
BATCH_CHARACTERS = 3_000_000
CLEARED_ROWS = 20_000
LEASE = timedelta(seconds=15)

Batch = list[tuple[int, str, str]]


class HasRow(Protocol):
    """An item, or what stands for one where making a model of each would be slow."""

    @property
    def row(self) -> str: ...


class LeaseLost(Exception):
    """Another worker has taken the import over, or the dataset has been deleted."""


def start_import(*, actor: User, project: Project, upload: UploadedFile) -> Dataset:
    """A dataset that is ready or still importing. A fault in a small file raises BadInput and leaves nothing."""
    file_name = storable(upload.name or "upload")[-255:]
    check_size(file_name, upload.size or 0)
    path = _keep(upload)
    dataset = Dataset(project=project, name=Path(file_name).stem, file_name=file_name)
    waits = False
    try:
        table = files.Table(path, file_name)
        rows = _rows_if_few(table) if path.stat().st_size <= SMALL_BYTES else None
        with transaction.atomic():
            if rows is None:
                dataset.upload = path.name
            else:
                dataset.state, dataset.size, dataset.percent = Dataset.State.READY, len(rows), 100
                dataset.columns = table.columns
            dataset.save()
            _insert(dataset.pk, rows or [])
            audit.log(actor, project.pk, "uploaded", file_name)
        waits = rows is None
    finally:
        if not waits:
            path.unlink()
    return dataset


def fields(item: HasRow, columns: Iterable[str]) -> dict[str, str]:
    """The item's text in these columns. An absent or null field is empty."""
    row = files.load(item.row)
    return {column: files.pick(row, column) or "" for column in columns}


def first_rows(dataset: Dataset, count: int = 50) -> list[files.Row]:
    """Rows for a preview and for guessing the columns."""
    return [files.load(row) for row in dataset.items.order_by("position").values_list("row", flat=True)[:count]]


def due() -> QuerySet[Dataset]:
    """The imports that no worker holds."""
    unheld = Q(lease_until=None) | Q(lease_until__lt=timezone.now())
    return Dataset.objects.filter(unheld, state=Dataset.State.IMPORTING)


def run_import(dataset_id: int) -> None:
    """Imports a waiting file, unless another worker holds it. What a killed worker stored is cleared first."""
    lease = _Lease(dataset_id)
    if not due().filter(pk=dataset_id).update(lease_until=lease.until):
        return
    dataset = Dataset.objects.filter(pk=dataset_id).first()
    if dataset is None:
        return
    path = uploads_folder() / dataset.upload
    try:
        with lease.kept():
            outcome = _attempt(lease, path, dataset.file_name)
            with lease.writing(lease_until=None, upload="", **outcome):
                pass
    except LeaseLost:
        log.info("The import of dataset %d was taken over or deleted", dataset_id)
        if Dataset.objects.filter(pk=dataset_id).exists():
            return
    path.unlink(missing_ok=True)


def delete(dataset: Dataset) -> None:
    """Its queues must have gone first. With its lease taken away, an import that is under way adds nothing more."""
    error = "Its deletion was cut short. Delete it again."
    Dataset.objects.filter(pk=dataset.pk).update(state=Dataset.State.FAILED, error=error, lease_until=None)
    _clear(dataset.pk, transaction.atomic)
    dataset.delete()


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


class _Lease:
    """A worker's hold on an import. The expiry that it last wrote is also its proof that the hold is still its own."""

    def __init__(self, dataset_id: int) -> None:
        self.dataset_id = dataset_id
        self.until = timezone.now() + LEASE
        self._turn = threading.Lock()

    @contextmanager
    def writing(self, **changes: object) -> Iterator[None]:
        """A transaction that renews the lease. It locks the dataset's row, so nobody takes over before the commit."""
        with self._turn:
            until = timezone.now() + LEASE
            with transaction.atomic():
                held = Dataset.objects.filter(pk=self.dataset_id, lease_until=self.until)
                if not held.update(**{"lease_until": until, **changes}):
                    raise LeaseLost
                yield
            self.until = until

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Renews the lease from a thread, because opening a large workbook can take longer than a lease lasts."""
        done = threading.Event()

        def renew() -> None:
            with closing(connections["default"]), suppress(LeaseLost, django.db.Error):
                while not done.wait(LEASE.total_seconds() / 3):
                    with self.writing():
                        pass

        threading.Thread(target=renew, name="import lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()


def _keep(upload: UploadedFile) -> Path:
    uploads_folder().mkdir(mode=0o700, exist_ok=True)
    path = uploads_folder() / uuid.uuid4().hex
    try:
        with path.open("xb") as file:
            file.writelines(upload.chunks())
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return path


def _rows_if_few(table: files.Table) -> Batch | None:
    """All rows, if they make one batch. A small file may still be packed tightly, or have very many short rows."""
    batches = _batches(table)
    first = next(batches)
    return None if next(batches, None) else first


def _batches(table: files.Table) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for position, (key, _, row) in enumerate(files.identified(table)):
        text = files.dump(row)
        batch.append((position, key, text))
        size += len(text)
        if len(batch) == BATCH_ROWS or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _attempt(lease: _Lease, path: Path, file_name: str) -> dict[str, object]:
    """What the dataset is to become. A database's fault is raised, so the import starts again when the lease ends."""
    clear = partial(_clear, lease.dataset_id, partial(lease.writing, percent=0))
    clear()
    try:
        return _store(lease, path, file_name)
    except (LeaseLost, django.db.Error):
        raise
    except BadInput as fault:
        error = storable(str(fault))
    except Exception:
        log.exception("Dataset %d could not be imported", lease.dataset_id)
        error = f"{file_name} could not be read, for a reason that the worker's log gives. Try saving it as CSV."
    clear()
    return {"state": Dataset.State.FAILED, "error": error}


def _store(lease: _Lease, path: Path, file_name: str) -> dict[str, object]:
    if not path.is_file():
        raise BadInput(
            f"The worker cannot find the upload of {file_name}. Upload it again. If that fails too, ask an admin to "
            "check that the web server and the workers share one data folder."
        )
    table = files.Table(path, file_name)
    size = 0
    for batch in _batches(table):
        with lease.writing(percent=min(99, int(100 * table.fraction))):
            _insert(lease.dataset_id, batch)
        size += len(batch)
    return {"state": Dataset.State.READY, "percent": 100, "size": size, "columns": table.columns}


def _insert(dataset_id: int, batch: Batch) -> None:
    rows = [(dataset_id, *row) for row in batch]
    bulk.insert("default", Item._meta.db_table, ["dataset_id", "position", "key", "row"], rows)


def _clear(dataset_id: int, writing: Callable[[], AbstractContextManager[None]]) -> None:
    """In short transactions, so that labelling goes on meanwhile."""
    items = Item.objects.filter(dataset_id=dataset_id)
    for start in reversed(range(0, items.aggregate(count=Max("position", default=-1) + 1)["count"], CLEARED_ROWS)):
        with writing():
            items.filter(position__gte=start).delete()
        if start:
            time.sleep(0.05)  # SQLite keeps no queue of writers, so leave a gap for those who wait.
