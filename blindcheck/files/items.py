"""Rows as items, each with an id of its own."""

import os
import re
import sqlite3
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.paths import pick
from blindcheck.files.table import Table
from blindcheck.files.values import Row
from blindcheck.files.writing import unescaped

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
NUMBERED = ""  # In place of an id column: the rows are numbered from 1.

_NAMED_LIKE_AN_ID = re.compile(r".+([ _-](?i:id)|[a-z](Id|ID))")


class BadIds(BadInput):
    """A column does not give every row an id of its own."""

    def __init__(self, fault: str, cure: str = "Choose another id column, or number the rows.") -> None:
        super().__init__(f"{fault} {cure}")
        self.fault = fault


class Ids:
    """Gives each row in turn its id, and raises BadIds if that is missing, too long or repeated."""

    def __init__(self, column: str, where: Callable[[int], str]) -> None:
        self.column, self.where, self.count = column, where, 0
        # A temporary database spills to disk, so memory stays flat however many ids there are.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._run = self._seen.cursor().execute
        self._run("CREATE TABLE ids (id TEXT PRIMARY KEY, line INTEGER) WITHOUT ROWID")

    def next(self, line: int, row: Row) -> str:
        self.count += 1
        if self.column == NUMBERED:
            return str(self.count)
        key = unescaped((pick(row, self.column) or "").strip())
        if not key:
            raise BadIds(f"{self.where(line)} has no {self.column!r}.")
        if len(key) > limits.ID_CHARACTERS:
            raise BadIds(f"{self.where(line)} has an id of over {limits.ID_CHARACTERS} characters.")
        try:
            self._run("INSERT INTO ids VALUES (?, ?)", (key, line))
        except sqlite3.IntegrityError:
            (first,) = self._run("SELECT line FROM ids WHERE id = ?", (key,)).fetchone()
            earlier = self.where(first).rpartition(", ")[2]
            raise BadIds(f"{self.where(line)} repeats the id {key!r} of {earlier}.") from None
        return key

    def close(self) -> None:
        self._seen.close()


def id_column(table: Table) -> str | None:
    """The column that has one of the usual names of an id."""
    names = [name for name in ID_COLUMNS if any((pick(row, name) or "").strip() for row in table.head)]
    if "data.id" in names and "annotations" not in table.head[0]:
        names.remove("data.id")
    if "id" in names and names[0].startswith("item"):
        return "id"
    return names[0] if names else None


def likely_id_column(table: Table) -> str | None:
    """The only column with a name such as `ticket_id` that differs in each of the first rows. Later ones may repeat."""
    likely = []
    for name in filter(_NAMED_LIKE_AN_ID.fullmatch, table.head[0]):
        keys = {(pick(row, name) or "").strip() for row in table.head}
        if len(keys - {""}) == len(table.head):
            likely.append(name)
    return likely[0] if len(likely) == 1 else None


def identified(table: Table, column: str | None = None) -> Iterator[tuple[str, int, Row]]:
    """Yields (id, line, row). The ids are those of `column`, which may be NUMBERED, or else of the plain id column."""
    if column is None:
        column = id_column(table) or _confirmed(table, likely_id_column(table))
    elif column != NUMBERED:
        table.require([column])
    with closing(Ids(column, table.where)) as ids:
        for line, row in table:
            yield ids.next(line, row), line, row


def _confirmed(table: Table, likely: str | None) -> str:
    """Reads the file through, since an id cannot be taken back once it has been given out."""
    if likely:
        with suppress(BadIds):
            deque(identified(table, likely), maxlen=0)
            return likely
    return NUMBERED


def read_items(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    *,
    optional: Collection[str] = (),
    name: str | None = None,
    id_column: str | None = None,
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields (id, {column: text}). A text may be empty. Only `optional` ones may be absent or null, read as ""."""
    table = Table(path, name, expect=columns)
    table.require(columns)
    try:
        for key, line, row in identified(table, id_column):
            fields = {}
            for column in columns:
                text = pick(row, column)
                if text is None and column not in optional:
                    where = table.where(line)
                    raise BadInput(f"{where} (id {key!r}) has no {column!r}. Fill it in, or remove the row.")
                fields[column] = text or ""
            yield key, fields
    except BadIds as error:
        cure = "Give each row an id of its own, name another column with --id-column, or add --number-rows."
        raise BadIds(error.fault, cure) from None
