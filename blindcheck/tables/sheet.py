"""A few columns of a file or a DataFrame, as text."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from blindcheck.errors import BadInput
from blindcheck.files import Table, limits, pick
from blindcheck.files.items import id_column
from blindcheck.files.values import fold, storable

T = TypeVar("T")

ID_COLUMNS = ("item_id", "id")
EMPTY = {"", "na", "n/a", "#n/a", "nan", "null"}


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, list[str]]  # Those of the wanted columns that are there.
    size: int
    where: Callable[[int], str]  # The start of a message about the row at an index.

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def read(self, column: str, parse: Callable[[str], T]) -> list[T]:
        """Parses each distinct cell once. An absent column is empty. A ValueError says what a cell should be."""
        cells = self.columns.get(column) or [""] * self.size
        parsed: dict[str, T] = {}
        for cell in dict.fromkeys(cells):
            try:
                parsed[cell] = parse(cell)
            except ValueError as error:
                raise BadInput(f"{self.where(cells.index(cell))} has {cell[:80]!r} under {column!r}. {error}") from None
        return list(map(parsed.__getitem__, cells))

    def ids(self, *, unique: bool) -> list[str]:
        """Where every row is an item of its own and there is no id column, the rows are numbered from 1."""
        column = next((name for name in ID_COLUMNS[:: -1 if unique else 1] if name in self), None)
        if column is None and not unique:
            raise BadInput(f"{self.name} has no column 'item_id', so its rows cannot be matched to items.")
        if column is None:
            return list(map(str, range(1, self.size + 1)))
        ids = list(map(str.strip, self.columns[column]))
        if "" in ids or max(map(len, ids)) > limits.ID_CHARACTERS:
            index = next(index for index, id in enumerate(ids) if not 0 < len(id) <= limits.ID_CHARACTERS)
            raise BadInput(f"{self.where(index)} needs an {column!r} of 1 to {limits.ID_CHARACTERS} characters.")
        if unique:
            self.refuse_repeats(ids, lambda id: f"the id {id!r}")
        return ids

    def refuse_repeats(self, keys: Sequence[T], describe: Callable[[T], str]) -> None:
        if len(set(keys)) == len(keys):
            return
        first: dict[T, int] = {}
        index = next(index for index, key in enumerate(keys) if first.setdefault(key, index) != index)
        earlier = self.where(first[keys[index]]).rpartition(", ")[2]
        raise BadInput(f"{self.where(index)} repeats {describe(keys[index])} of {earlier}. Keep one of the two rows.")


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def read_sheet(source: Any, name: str, required: Sequence[str], optional: Sequence[str]) -> Sheet:
    """`source` is a path, a Table, a DataFrame, or what a DataFrame can be made from. `name` is for the last two."""
    optional = [*ID_COLUMNS, *optional]
    if is_path(source):
        source = Table(source, expect=[*required, *optional])
    if isinstance(source, Table):
        return _from_file(source, required, optional)
    return _from_frame(source, name, required, optional)


def _matching(name: str, headers: Sequence[Any], wanted: Sequence[str]) -> dict[str, Any]:
    found = {}
    for column in wanted:
        matches = [header for header in headers if fold(str(header)) == fold(column)]
        if len(matches) > 1:
            raise BadInput(
                f"{name} has {len(matches)} columns named {column!r}, letter case aside. Rename all but one."
            )
        if matches:
            found[column] = matches[0]
    return found


def _from_file(table: Table, required: Sequence[str], optional: Sequence[str]) -> Sheet:
    table.require(required)
    wanted = [*required, *optional]
    paths = {column: column for column in wanted if column in required or table.has(column)}
    paths |= _matching(table.name, table.columns, wanted)
    if not paths.keys() & set(ID_COLUMNS) and (other := id_column(table)):
        paths["id"] = other
    columns: dict[str, list[str]] = {column: [] for column in paths}
    feeds = [(columns[column].append, path) for column, path in paths.items()]
    lines, keys = [], set[str]()
    for line, row in table:
        lines.append(line)
        keys.update(row)
        for append, path in feeds:
            cell = row.get(path)
            append(cell if type(cell) is str else pick(row, path) or "")
    # JSON may leave a key out of its first rows.
    if late := [column for column in _matching(table.name, list(keys), wanted) if column not in paths]:
        return _from_file(table, [*required, *late], optional)
    columns = {column: _storable(cells) for column, cells in columns.items()}
    return Sheet(table.name, columns, len(lines), lambda index: table.where(lines[index]))


def _storable(cells: list[str]) -> list[str]:
    """One look at the whole column usually shows that no cell needs a change."""
    return cells if storable(whole := "".join(cells)) == whole else list(map(storable, cells))


def _from_frame(source: Any, name: str, required: Sequence[str], optional: Sequence[str]) -> Sheet:
    try:
        frame = import_module("pandas").DataFrame(source)
    except (ValueError, TypeError) as error:
        raise BadInput(f"{name} must be a DataFrame or the path of a file ({error}).") from error
    if frame.index.name in ID_COLUMNS and frame.index.name not in frame:
        frame = frame.reset_index()
    headers = _matching(name, list(frame.columns), [*required, *optional])
    if absent := [column for column in required if column not in headers]:
        raise BadInput(
            f"{name} has no column {absent[0]!r}. It has {', '.join(map(repr, frame.columns[:12])) or 'none'}."
        )
    if frame.empty:
        raise BadInput(f"{name} has no rows.")
    columns = {column: _texts(frame[header]) for column, header in headers.items()}
    return Sheet(name, columns, len(frame), lambda index: f"{name}, index {frame.index[index]}")


def _texts(series: Any) -> list[str]:
    """pandas turns whole numbers into floats where one is missing, so those are turned back."""
    cells = [
        "" if empty else str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
        for value, empty in zip(series.tolist(), series.isna().tolist(), strict=True)
    ]
    return _storable(cells)


def text(cell: str) -> str | None:
    return None if fold(cell) in EMPTY else cell.strip()


def flag(cell: str) -> bool | None:
    if text(cell) is None:
        return None
    if fold(cell) in ("true", "t", "yes", "y", "1", "1.0", "false", "f", "no", "n", "0", "0.0"):
        return fold(cell)[0] in "ty1"
    raise ValueError("It must be true, false or empty.")


def share(cell: str) -> float | None:
    """From 0 to 1, where a comma can only be a decimal mark."""
    if (given := text(cell)) is None:
        return None
    try:
        value = float(given.removesuffix("%").replace(",", ".")) / (100 if given.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise ValueError("It must be a number from 0 to 1, or a percentage with its sign.")
    return value
