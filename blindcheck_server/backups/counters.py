"""The last id that each table has given out. Spent samples name rows that were deleted, so no id may come again."""

from django.db import connections, transaction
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


def note(alias: str) -> None:
    """Before migrating. On SQLite that copies tables, and a copy counts on from its highest row."""
    connection = connections[alias]
    if connection.vendor == "sqlite" and connection.introspection.table_names():
        with connection.cursor() as cursor:  # They are noted in the database, to outlast an upgrade that is killed.
            cursor.execute("CREATE TABLE IF NOT EXISTS counters_before_upgrade AS SELECT * FROM sqlite_sequence")


def put_back(alias: str) -> None:
    connection = connections[alias]
    if "counters_before_upgrade" not in connection.introspection.table_names():
        return
    with transaction.atomic(alias), connection.cursor() as cursor:
        cursor.execute(
            "SELECT name, MAX(seq) FROM (SELECT * FROM counters_before_upgrade UNION SELECT * FROM sqlite_sequence) "
            "WHERE name IN (SELECT name FROM sqlite_master) GROUP BY name"
        )
        for table, last_id in cursor.fetchall():
            restore(alias, table, last_id)
        cursor.execute("DROP TABLE counters_before_upgrade")
