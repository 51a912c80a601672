"""Opening the two databases: creating and migrating them, and refusing those that this process does not fit."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DatabaseError, OperationalError, connections, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from filelock import FileLock

from accounts import disk
from accounts.models import KeyCheck
from blindcheck import keys
from blindcheck.errors import BadInput
from blindcheck_server.backups import counters
from blindcheck_server.router import JUDGE_APPS

log = logging.getLogger(__name__)

NAMES = {"default": "main", "judge": "judge"}
ADVISORY_LOCK = int.from_bytes(b"blindchk")
UNFINISHED_RESTORE = settings.DATA_DIR / "restore.unfinished"


def allow(command: str) -> None:
    if settings.ANNOTATORS_ONLY and command not in ("web", "reset-password"):
        raise BadInput(f"`{command}` needs the judge database. Run it where BLINDCHECK_ANNOTATORS_ONLY is not set.")


def migrate(*, judge_may_be_down: bool = False) -> None:
    """Any number of processes may call this at once, on any number of machines."""
    check_restored()
    whole = not settings.ANNOTATORS_ONLY
    for alias in settings.DATABASES:
        try:
            check_not_lost(alias)
            with opening(alias), changing_schema(alias):
                _migrate(alias)
        except BadInput as error:
            if not (alias == "judge" and judge_may_be_down and isinstance(error.__cause__, OperationalError)):
                raise
            log.error("The judge database is down. Labelling goes on without it.", exc_info=error.__cause__)
            whole = False
    with opening("default"):
        for name in keys.NAMES[:1] if settings.ANNOTATORS_ONLY else keys.NAMES:
            # The master key's fingerprint also says that the judge database was set up.
            if whole or name == "secret" or KeyCheck.objects.filter(name=name).exists():
                check_key(name)
    if whole:
        keys.installed_mark().touch(mode=0o600)


@contextmanager
def opening(alias: str) -> Iterator[None]:
    """Keeps the files to their owner, and turns a database's fault into a message."""
    if settings.DATA_DIR.stat().st_mode & 0o077:
        settings.DATA_DIR.chmod(0o700)
    if connections[alias].vendor == "sqlite":
        with suppress(FileExistsError):  # SQLite gives its side files the same mode.
            os.close(os.open(connections[alias].settings_dict["NAME"], os.O_CREAT | os.O_EXCL, 0o600))
    try:
        yield
    except DatabaseError as error:
        raise BadInput(f"Cannot use the {NAMES[alias]} database: {str(error).splitlines()[0]}") from error


@contextmanager
def changing_schema(alias: str) -> Iterator[None]:
    connection = connections[alias]
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / f"{NAMES[alias]}.lock", mode=0o600):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
    try:
        yield
    finally:
        connection.close()  # Frees the lock, whatever state the connection is in.


def applied_migrations(loader: MigrationLoader) -> list[tuple[str, str]]:
    # A process for annotators does not load every app that the main database names.
    applied = sorted(key for key in loader.applied_migrations if key[0] in loader.migrated_apps)
    if any(key not in loader.graph.nodes and key not in loader.disk_migrations for key in applied):
        raise BadInput("A newer release of Blindcheck has migrated this database. Upgrade this one too.")
    return applied


def check_restored() -> None:
    if UNFINISHED_RESTORE.exists():
        raise BadInput("A restore was cut short. Run it again, with --replace.")


def check_not_lost(alias: str) -> None:
    """An empty database in place of one that was set up would pass for an installation that has lost nothing."""
    # It is looked at twice, since another process may have set everything up in between.
    if is_empty(alias) and _was_set_up(alias) and is_empty(alias):
        database = connections[alias].settings_dict["NAME"]
        raise BadInput(
            f"The {NAMES[alias]} database ({database}) is missing or empty, but this installation had one. Put it "
            "back, check the BLINDCHECK_ variables, or run `blindcheck restore --replace FILE`. To start afresh, set "
            "BLINDCHECK_DATA_DIR to a new folder; on PostgreSQL, also use two empty databases."
        )


def is_empty(alias: str) -> bool:
    connection = connections[alias]
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return True  # Opening it would make an empty file, and delete the log that a moved file still needs.
    with opening(alias), changing_schema(alias):
        return not MigrationRecorder(connection).applied_migrations()


def check_key(name: str) -> None:
    """With another key than the rest, a process would end their sessions, or seal records that they take for forged."""
    fingerprint = hashlib.sha256(f"fingerprint {keys.secret(name)}".encode()).hexdigest()[:16]
    known, _ = KeyCheck.objects.get_or_create(name=name, defaults={"fingerprint": fingerprint})
    if known.fingerprint == fingerprint:
        return
    if fingerprint not in os.environ.get("BLINDCHECK_ACCEPT_KEY", ""):
        cost = {"secret": "signs everyone out", "master": "voids the stored records and endpoint keys"}[name]
        raise BadInput(
            f"This process has another {name} key than the database was set up with. If {keys.path(name)} was deleted "
            "or replaced, put it back or run `blindcheck restore --replace FILE`. On several machines, set "
            f"{keys.variable(name)} to the first one's key on each. "
            f"To change the key for good, which {cost}, start once with BLINDCHECK_ACCEPT_KEY={fingerprint}."
        )
    KeyCheck.objects.filter(name=name).update(fingerprint=fingerprint)


def _was_set_up(alias: str) -> bool:
    """Setting up goes: main database, judge database, the keys' fingerprints, the mark. Each shows those before it."""
    if keys.installed_mark().exists():
        return True
    if alias == "default":
        return not (settings.ANNOTATORS_ONLY or is_empty("judge"))
    with opening("default"):
        return KeyCheck.objects.filter(name="master").exists()


class Executor(MigrationExecutor):
    """The judge database's migrations change nothing in the main one, but working them out there takes seconds."""

    def apply_migration(self, state: ProjectState, migration: Migration, *args: Any, **options: Any) -> ProjectState:
        is_foreign = self.connection.alias == "default" and migration.app_label in JUDGE_APPS
        return super().apply_migration(state, migration, fake=is_foreign)


class _WholeMigrations(Executor):
    """Django may commit a migration before noting it as applied, and an upgrade killed in between could never go on."""

    def apply_migration(self, *args: Any, **options: Any) -> ProjectState:
        connection = self.connection
        # SQLite's migrations need its foreign keys off, which a transaction cannot change. They check them at the end.
        with (
            connection.constraint_checks_disabled(),
            transaction.atomic(connection.alias),
            counters.kept(connection.alias),
        ):
            return super().apply_migration(*args, **options)


def _migrate(alias: str) -> None:
    executor = _WholeMigrations(connections[alias])
    applied_migrations(executor.loader)
    latest = executor.loader.graph.leaf_nodes()
    if executor.migration_plan(latest):
        disk.allow_shrinking(alias)
        executor.migrate(latest)
