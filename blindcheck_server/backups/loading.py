"""Loading a backup. All that can fail does so before anything is committed."""

import json
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.db import OperationalError, connections, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import CharField, Field, IntegerField, Model, TextField
from django.utils import timezone

from accounts import disk
from blindcheck import keys
from blindcheck.atomic_write import replacing
from blindcheck.errors import BadInput, Refused, UserError
from blindcheck_server import store
from blindcheck_server.backups import counters, layout
from labelling import bulk, importing, search

BATCH_BYTES = 2_000_000
FROM_A_NEWER_RELEASE = "A newer release of Blindcheck wrote this backup. Upgrade this one first."
# An installation that has been started, and no more, has rows in these alone.
HOUSEKEEPING = (*layout.FLEETING, "django_", "auth_permission", "accounts_keycheck", "accounts_link")


def load(path: Path, *, replace: bool) -> layout.Manifest:
    with ExitStack() as stack:
        with _reading(path):
            archive = stack.enter_context(ZipFile(path))
            manifest = _manifest(archive)
            models = {alias: _models(manifest.databases[name], alias) for alias, name in store.NAMES.items()}
            _check_members(archive, manifest)
            secrets = {name: archive.read(f"keys/{name}").decode() for name in keys.NAMES}
        _check_keys(secrets, path)
        for alias, name in store.NAMES.items():
            with store.opening(alias):
                stack.enter_context(_alone(alias))
                if not replace and _holds_data(alias):
                    raise Refused(f"The {name} database holds data. Add --replace to delete it and load the backup.")
                disk.allow_shrinking(alias)
        for name in manifest.uploads:
            with archive.open(f"uploads/{name}") as member, replacing(importing.uploads_folder() / name) as file:
                shutil.copyfileobj(member, file)
        with store.opening("default"), transaction.atomic("default"), transaction.atomic("judge"):
            for alias, name in store.NAMES.items():
                with store.opening(alias):
                    _load_database(archive, manifest.databases[name], alias, models[alias])
            # Two commits and the keys cannot be one step. Until all three are done, nothing else starts.
            store.UNFINISHED_RESTORE.touch(mode=0o600)
        _keep_keys(secrets)
        search.forget_all()  # It holds the text of the datasets that were here before.
        store.UNFINISHED_RESTORE.unlink()
    store.migrate()
    for alias in store.NAMES:
        disk.release(alias)
    return manifest


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise BadInput(f"There is no file {path}.")
    try:
        yield
    except (UserError, PermissionError):
        raise
    except (BadZipFile, zlib.error, EOFError, OSError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise BadInput(f"{path} is damaged, or is not a Blindcheck backup. Nothing was changed.") from error


def _manifest(archive: ZipFile) -> layout.Manifest:
    stated = json.loads(archive.read(layout.MANIFEST))
    if stated["format"] > layout.FORMAT:
        raise BadInput(FROM_A_NEWER_RELEASE)
    return layout.Manifest(**stated)


def _models(database: layout.Database, alias: str) -> dict[str, type[Model]]:
    loader = MigrationLoader(None)
    if any(key not in loader.graph.nodes for key in database.migrations):
        raise BadInput(FROM_A_NEWER_RELEASE)
    models = layout.models(loader, database.migrations, alias)
    expected = {table: set(layout.columns(model)) for table, model in models.items()}
    if expected != {name: set(table.columns) for name, table in database.tables.items()}:
        raise BadInput("This backup's tables are not those of any release up to this one. Nothing was changed.")
    return models


def _check_members(archive: ZipFile, manifest: layout.Manifest) -> None:
    """Reading a member to its end checks its CRC."""
    for name, database in manifest.databases.items():
        for table, stated in database.tables.items():
            with archive.open(f"{name}/{table}") as member:
                if _count_lines(member) != stated.rows:
                    raise ValueError(table)
    for name in manifest.uploads:
        if not re.fullmatch(r"\w+", name):
            raise ValueError(name)
        with archive.open(f"uploads/{name}") as member:
            _count_lines(member)


def _count_lines(member: IO[bytes]) -> int:
    return sum(chunk.count(b"\n") for chunk in iter(lambda: member.read(BATCH_BYTES), b""))


def _check_keys(secrets: dict[str, str], path: Path) -> None:
    for name, value in secrets.items():
        if os.environ.get(keys.variable(name)) and keys.secret(name) != value:
            raise BadInput(
                f"{keys.variable(name)} is not the key that this backup was made with. Set it, on every machine, to "
                f"what `unzip -p {path} keys/{name}` prints. Nothing was changed."
            )


def _keep_keys(secrets: dict[str, str]) -> None:
    for name, value in secrets.items():
        if os.environ.get(keys.variable(name)):
            continue
        old = keys.path(name)
        if name == "master" and old.exists() and old.read_text().strip() != value:  # It may have signed records.
            old.rename(f"{old}.until-{timezone.now():%Y%m%dT%H%M%S}")
        keys.store_secret(name, value)


@contextmanager
def _alone(alias: str) -> Iterator[None]:
    """Refuses a database that another process has open."""
    connection = connections[alias]
    with store.changing_schema(alias), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() "
                "AND usename IS NOT NULL"
            )
            in_use = cursor.fetchone() is not None
        else:
            connection.disable_constraint_checking()  # Migrations need this, and a transaction cannot change it.
            try:
                for statement in ("PRAGMA busy_timeout=500", "PRAGMA locking_mode=EXCLUSIVE", "BEGIN EXCLUSIVE", "END"):
                    cursor.execute(statement)
                in_use = False
            except OperationalError:
                in_use = True
        if in_use:
            raise Refused(f"The {store.NAMES[alias]} database is in use. Stop every web server and worker first.")
        yield
    connection.close()


def _own_tables(alias: str) -> list[str]:
    prefixes = ("django_", *(f"{config.label}_" for config in apps.get_app_configs()))
    return [table for table in connections[alias].introspection.table_names() if table.startswith(prefixes)]


def _holds_data(alias: str) -> bool:
    connection = connections[alias]
    with connection.cursor() as cursor:
        for table in _own_tables(alias):
            if not table.startswith(HOUSEKEEPING):
                cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
                if cursor.fetchone():
                    return True
    return False


def _load_database(archive: ZipFile, database: layout.Database, alias: str, models: dict[str, type[Model]]) -> None:
    connection = connections[alias]
    with connection.schema_editor() as editor:
        for table in _own_tables(alias):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    executor = store.Executor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    recorded = [step for step in plan if (step[0].app_label, step[0].name) in database.migrations]
    executor.migrate(database.migrations, plan=recorded)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")  # Migrations leave some immediate for the transaction.
        for table in models:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")  # A migration may have added rows.
        for table, model in models.items():
            with archive.open(f"{store.NAMES[alias]}/{table}") as member:
                _load_table(member, model, database.tables[table].columns, alias)
            counters.restore(alias, table, database.tables[table].last_id)
        connection.check_constraints()


def _load_table(member: IO[bytes], model: type[Model], columns: list[str], alias: str) -> None:
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[column] for column in columns]
    converters = [(index, convert) for index, field in enumerate(fields) if (convert := _converter(field, alias))]
    while lines := member.readlines(BATCH_BYTES):
        rows = [json.loads(line) for line in lines]
        for index, convert in converters:
            for row in rows:
                row[index] = convert(row[index])
        bulk.insert(alias, model._meta.db_table, [str(field.column) for field in fields], rows)


def _converter(field: "Field[Any, Any]", alias: str) -> Callable[[Any], Any] | None:
    """From JSON to what the database takes. None where they are the same, as for most values."""
    if isinstance(getattr(field, "target_field", field), IntegerField | CharField | TextField):
        return None
    connection = connections[alias]
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
