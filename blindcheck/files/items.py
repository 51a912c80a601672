"""Rows as items, each with an id of its own."""

import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.paths import pick
from blindcheck.files.table import Table
from blindcheck.files.values import Row

# The user's own id comes before the one that OpenAI's batches or Label Studio added.
ID_COLUMNS = (
    "custom_id",
    "data.id",
    "item_id",
    "itemid",
    "id",
    "_id",
    "uid",
    "uuid",
    "sample_id",
    "example_id",
)


def id_column(table: Table) -> str | None:
    names = [name for name in ID_COLUMNS if any((pick(row, name) or "").strip() for row in table.head)]
    if "data.id" in names and "annotations" not in table.head[0]:
        names.remove("data.id")
    if "id" in names and names[0].startswith("item"):
        return "id"
    return names[0] if names else None


def identified(table: Table) -> Iterator[tuple[str, int, Row]]:
    """Yields (id, line, row). Without an id column, the rows are numbered from 1."""
    column = id_column(table)
    if column is None:
        yield from ((str(number), line, row) for number, (line, row) in enumerate(table, 1))
        return
    # A temporary database spills to disk, so memory stays flat however many ids there are.
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:
        run = seen.cursor().execute
        run("CREATE TABLE ids (id TEXT PRIMARY KEY, line INTEGER) WITHOUT ROWID")
        for line, row in table:
            key = (pick(row, column) or "").strip()
            if not key:
                raise BadInput(f"{table.where(line)} has no {column!r}. Give every row one, or remove that column.")
            if len(key) > limits.ID_CHARACTERS:
                raise BadInput(f"{table.where(line)} has an id of over {limits.ID_CHARACTERS} characters. Shorten it.")
            try:
                run("INSERT INTO ids VALUES (?, ?)", (key, line))
            except sqlite3.IntegrityError:
                (first,) = run("SELECT line FROM ids WHERE id = ?", (key,)).fetchone()
                raise BadInput(
                    f"{table.where(line)} repeats the id {key!r} of {table.where(first).rpartition(', ')[2]}. "
                    f"Give each row its own {column!r}, or rename that column to number the rows."
                ) from None
            yield key, line, row


def read_items(
    path: str | os.PathLike[str], columns: Sequence[str], *, optional: Collection[str] = (), name: str | None = None
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields (id, {column: text}). A text may be empty. Only `optional` ones may be absent or null, read as ""."""
    table = Table(path, name, expect=columns)
    table.require(columns)
    for key, line, row in identified(table):
        fields = {}
        for column in columns:
            text = pick(row, column)
            if text is None and column not in optional:
                raise BadInput(f"{table.where(line)} (id {key!r}) has no {column!r}. Fill it in, or remove the row.")
            fields[column] = text or ""
        yield key, fields
