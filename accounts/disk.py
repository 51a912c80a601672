"""After a delete: getting the text out of SQLite's log, and giving the disk back, while labelling goes on.

PostgreSQL needs none of this. Its autovacuum frees the space of deleted rows.
"""

import logging
import sqlite3
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from django.db import connections, transaction

log = logging.getLogger(__name__)

LOCK_SECONDS = 0.1  # The longest that anyone waits for one step.
PAGES_AT_ONCE = 64
INCREMENTAL = 2  # SQLite's number for the kind of `auto_vacuum` in which a file can shrink in steps.


def release(alias: str) -> None:
    """Call this after deleting rows, inside the transaction or after it. A worker finishes what cannot be done now."""
    if connections[alias].vendor == "sqlite":
        _reminder(alias).touch(mode=0o600)
        transaction.on_commit(partial(carry_on, alias, seconds=1), using=alias)


def unfinished() -> list[str]:
    """The databases whose release had to wait, as it does during a backup."""
    return [alias for alias in connections if connections[alias].vendor == "sqlite" and _reminder(alias).exists()]


def carry_on(alias: str, *, seconds: float) -> None:
    """Works on a release for about this long."""
    # Removed first, so that the reminder of a delete that comes meanwhile is not removed with it.
    _reminder(alias).unlink(missing_ok=True)
    done = False
    try:
        with suppress(sqlite3.OperationalError), closing(_connect(alias)) as database:  # It is busy, or the disk full.
            done = _empty_log(database) and _shrink(database, seconds) and _empty_log(database)
    finally:
        if not done:
            _reminder(alias).touch(mode=0o600)


def allow_shrinking(alias: str) -> None:
    """Rewrites a file that cannot shrink in steps yet. That locks it, so it is for a first start or an upgrade."""
    connection = connections[alias]
    if connection.vendor != "sqlite":
        return
    connection.ensure_connection()
    database = connection.connection
    try:
        if _pragma(database, "auto_vacuum") != INCREMENTAL:
            database.executescript("PRAGMA auto_vacuum=INCREMENTAL; VACUUM")
            _empty_log(database)
    except sqlite3.OperationalError as error:
        log.warning("%s will reuse the space of what is deleted, but not shrink: %s", _file(alias), error)


def _empty_log(database: sqlite3.Connection) -> bool:
    """False while someone still reads an older state of the database."""
    # This copies the log without keeping writers out, which leaves next to nothing for the step that does.
    busy, pages, copied = database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    return not busy and copied == pages and not _pragma(database, "wal_checkpoint(TRUNCATE)")


def _shrink(database: sqlite3.Connection, seconds: float) -> bool:
    """Cuts free pages off the file, in short transactions. False if some are left."""
    if _pragma(database, "auto_vacuum") != INCREMENTAL:
        return True
    deadline = time.monotonic() + seconds
    while _pragma(database, "freelist_count"):
        if time.monotonic() > deadline:
            return False
        started = time.monotonic()
        database.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
        time.sleep((time.monotonic() - started) / 2)  # SQLite keeps no queue of writers, so leave them a gap.
    return True


def _connect(alias: str) -> sqlite3.Connection:
    """A connection of its own, since Django's would wait half a minute for a reader while it keeps writers out."""
    existing = f"{_file(alias).absolute().as_uri()}?mode=rw"  # A lost database must not come back empty.
    database = sqlite3.connect(existing, uri=True, timeout=LOCK_SECONDS, isolation_level=None)
    database.executescript("PRAGMA secure_delete=ON; PRAGMA synchronous=NORMAL")
    return database


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return database.execute(f"PRAGMA {name}").fetchone()[0]


def _file(alias: str) -> Path:
    return Path(connections[alias].settings_dict["NAME"])


def _reminder(alias: str) -> Path:
    return _file(alias).with_suffix(".release")
