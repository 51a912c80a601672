"""The last id that each table has given out. Spent samples name rows that were deleted, so no id may come again."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connections
from django.db.models import AutoField, Model


def read(alias: str, model: type[Model]) -> int:
    if not isinstance(model._meta.pk, AutoField):
        return 0
    with connections[alias].cursor() as cursor:
        if connections[alias].vendor == "postgresql":
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [model._meta.db_table])
        else:
            cursor.execute("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        return cursor.fetchone()[0] or 0


def restore(alias: str, table: str, last_id: int) -> None:
    if not last_id:
        return
    with connections[alias].cursor() as cursor:
        if connections[alias].vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])


@contextmanager
def kept(alias: str) -> Iterator[None]:
    """For a migration. On SQLite that copies tables, and a copy would count on from its highest row."""
    before = _sqlite_counters(alias)
    yield
    after = _sqlite_counters(alias)
    for table, last_id in before.items():
        if last_id > after.get(table, 0) and table in connections[alias].introspection.table_names():
            restore(alias, table, last_id)


def _sqlite_counters(alias: str) -> dict[str, int]:
    connection = connections[alias]
    if connection.vendor != "sqlite" or not connection.introspection.table_names():
        return {}
    with connection.cursor() as cursor:
        cursor.execute("SELECT name, seq FROM sqlite_sequence")
        return dict(cursor.fetchall())
