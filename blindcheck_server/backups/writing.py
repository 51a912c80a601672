"""Writing a backup of a running installation."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.db import OperationalError, connections
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from blindcheck import keys
from blindcheck.atomic_write import replacing
from blindcheck.errors import BadInput, Refused
from blindcheck_server import store
from blindcheck_server.backups import counters, layout
from labelling import importing

PATIENCE_SECONDS = 120
ROWS_AT_ONCE = 10  # Few, since one row can be an item of 4 MB or a whole record.


def write(path: Path) -> layout.Manifest:
    if not path.parent.is_dir() or path.is_dir():
        raise BadInput(f"Cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and not (path.is_file() and (_is_backup(path) or not path.stat().st_size)):
        raise BadInput(f"{path} exists and is not a backup, so it is not replaced. Choose another name.")
    _check_installation()
    with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        return _fill(archive)


def _is_backup(path: Path) -> bool:
    """Workbooks and many other documents are zip files too."""
    try:
        with ZipFile(path) as archive:
            return {layout.MANIFEST, *(f"keys/{name}" for name in keys.NAMES)} <= set(archive.namelist())
    except BadZipFile:
        return False


def _check_installation() -> None:
    """Nothing is migrated here, so that a backup can be taken on the way to an upgrade."""
    store.check_restored()
    for alias, name in store.NAMES.items():
        store.check_not_lost(alias)
        if store.is_empty(alias):
            raise BadInput(
                f"There is nothing to back up: the {name} database is empty. Run this with the server's own "
                f"BLINDCHECK_ variables; the data folder is now {settings.DATA_DIR}."
            )
    for name in keys.NAMES:
        store.check_key(name)


def _fill(archive: ZipFile) -> layout.Manifest:
    with ExitStack() as stack:
        # A file that the snapshot waits for may be imported and deleted a moment later. An open one stays readable.
        uploads = _open_uploads(stack)
        stack.enter_context(snapshot())
        uploads |= _open_uploads(stack)
        manifest = layout.Manifest(format=layout.FORMAT, made_at=timezone.now(), databases={}, uploads=[])
        for alias, name in store.NAMES.items():
            with store.opening(alias):
                loader = MigrationLoader(connections[alias])
                migrations = store.applied_migrations(loader)
                models = layout.models(loader, migrations, alias)
                tables = {table: _write_table(archive, alias, model) for table, model in models.items()}
                manifest.databases[name] = layout.Database(migrations=migrations, tables=tables)
                if datasets := models.get("labelling_dataset"):
                    waiting = datasets._default_manager.values_list("upload", flat=True)
                    manifest.uploads = sorted(uploads.keys() & waiting)
        for name in manifest.uploads:
            with archive.open(f"uploads/{name}", "w", force_zip64=True) as member:
                shutil.copyfileobj(uploads[name], member)
    for name in keys.NAMES:
        archive.writestr(f"keys/{name}", keys.secret(name))
    archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _open_uploads(stack: ExitStack) -> dict[str, IO[bytes]]:
    opened: dict[str, IO[bytes]] = {}
    for path in importing.uploads_folder().iterdir():
        with suppress(FileNotFoundError):
            opened[path.name] = stack.enter_context(path.open("rb"))
    return opened


def _write_table(archive: ZipFile, alias: str, model: type[Model]) -> layout.Table:
    columns, encode, count = layout.columns(model), json.JSONEncoder(default=str).encode, 0
    with archive.open(f"{store.NAMES[alias]}/{model._meta.db_table}", "w", force_zip64=True) as member:
        for row in model._default_manager.order_by("pk").values_list(*columns).iterator(ROWS_AT_ONCE):
            member.write(f"{encode(row)}\n".encode())
            count += 1
    return layout.Table(columns=columns, rows=count, last_id=counters.read(alias, model))


@contextmanager
def snapshot() -> Iterator[None]:
    """Within it, this thread reads both databases as they stood at one instant.

    Neither may be older than the other. An older judge database would lack the ranks of queue entries, and an older
    main one the labels in a record and the exposures to it. So the judge database is held still while both snapshots
    begin. An action that writes to both first locks or writes a row of the judge database, and commits there last, so
    none is caught half way. Labelling never waits.
    """
    with ExitStack() as stack:
        with store.opening("judge"), _judge_database_held_still():
            for alias in store.NAMES:
                stack.callback(connections[alias].close)
                isolation = "ISOLATION LEVEL REPEATABLE READ" if connections[alias].vendor == "postgresql" else ""
                with store.opening(alias), connections[alias].cursor() as cursor:
                    cursor.execute(f"BEGIN {isolation}")  # atomic() would take SQLite's write lock.
                    cursor.execute("SELECT COUNT(*) FROM django_migrations")  # A snapshot dates from its first read.
        yield


@contextmanager
def _judge_database_held_still() -> Iterator[None]:
    """Waits for the transactions that write to it, and keeps new ones waiting."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with closing(connections.create_connection("judge")) as other, other.cursor() as cursor:
            try:
                if other.vendor == "postgresql":
                    # In the models' order, which is the order in which the run loop locks them.
                    names = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
                    present = other.introspection.table_names()
                    tables = ", ".join(name for name in names if name in present)
                    # Give way before PostgreSQL looks for deadlocks, or it might end a worker's transaction instead.
                    cursor.execute("SET statement_timeout = 200")
                    cursor.execute(f"BEGIN; LOCK TABLE {tables} IN EXCLUSIVE MODE")
                else:
                    cursor.execute("BEGIN IMMEDIATE")
            except OperationalError:
                pass
            else:
                yield
                return
        time.sleep(0.2)
    raise Refused(f"The judge database was busy for {PATIENCE_SECONDS} seconds on end. Try again.")
