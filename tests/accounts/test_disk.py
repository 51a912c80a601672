import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper

from accounts import disk

SECRET = b"a customer's secret"


@pytest.fixture
def file(tmp_path, db):
    """A SQLite database named "scratch", made as the first release made them, with 2 MB of text."""
    path = tmp_path / "scratch.sqlite3"
    options = {"timeout": 30, "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON"}
    database = DatabaseWrapper({**connections["default"].settings_dict, "NAME": path, "OPTIONS": options}, "scratch")
    connections["scratch"] = database
    run("CREATE TABLE notes (text BLOB)")
    disk.allow_shrinking("scratch")
    run("INSERT INTO notes VALUES (%s)", SECRET * 100_000)
    yield path
    database.close()
    del connections["scratch"]


def run(statement, *values):
    with connections["scratch"].cursor() as cursor:
        cursor.execute(statement, values)


def on_disk(file):
    return file.read_bytes() + Path(f"{file}-wal").read_bytes()


def test_deleted_text_leaves_the_disk_once_it_is_committed(file):
    with transaction.atomic("scratch"):
        run("DELETE FROM notes")
        disk.release("scratch")
    assert SECRET not in on_disk(file) and len(on_disk(file)) < 50_000
    assert not file.with_suffix(".release").exists()


def test_a_long_reader_is_not_waited_for_and_the_release_is_finished_later(file):
    with closing(sqlite3.connect(file)) as backup:
        backup.executescript("BEGIN; SELECT COUNT(*) FROM notes")
        run("DELETE FROM notes")
        started = time.monotonic()
        disk.release("scratch")
        assert time.monotonic() - started < 10
        assert SECRET in on_disk(file) and file.with_suffix(".release").exists()
    disk.carry_on("scratch", seconds=30)
    assert SECRET not in on_disk(file) and len(on_disk(file)) < 50_000
