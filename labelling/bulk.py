"""Inserting plain rows: several times faster than bulk_create, which makes a model instance of each."""

from collections.abc import Sequence
from typing import Any

from django.db import connections


def insert(alias: str, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    connection = connections[alias]
    target = f"{connection.ops.quote_name(table)} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)
