"""A file or a DataFrame, behind one face: its columns, their first values, and a Sheet of those that are wanted."""

import hashlib
import os
from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.files import Row, Table, offered, pick
from blindcheck.files.items import id_column
from blindcheck.files.paths import first_step, present
from blindcheck.files.table import HEAD_ROWS
from blindcheck.files.values import as_text, fold, storable
from blindcheck.tables.sheet import Sheet

BATCH_ROWS = 100  # Few enough that long rows do not add up, and that the garbage collector seldom meets them.
FEW_VALUES = 1_000


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def open_input(source: Any, name: str, expect: Iterable[str]) -> "Input":
    """`source` is a path, a Table, a DataFrame, or what a DataFrame can be made from. `name` is for the last two."""
    if isinstance(source, Table):
        return FileInput(Table(source.path, source.name, expect))
    return FileInput(Table(source, expect=expect)) if is_path(source) else FrameInput(source, name)


class Input(ABC):
    name: str
    file_name: str | None = None
    head: list[Row]
    top: list[str]  # The columns, without the paths into them.

    @cached_property
    def columns(self) -> list[str]:
        """The columns, and the paths into the first rows."""
        return list(dict.fromkeys([*self.top, *offered(self.head)]))

    def sample(self, path: str) -> list[str]:
        """The first rows' values, without the empty ones."""
        return [text for row in self.head if (text := (pick(row, path) or "").strip())]

    def find(self, name: str) -> str | None:
        """The file's own spelling of a column or path, or None if it has no such thing."""
        matches = [column for column in self.top if fold(column) == fold(name)]
        if len(matches) > 1:
            raise BadInput(
                f"{self.name} has {len(matches)} columns named {name!r}, letter case aside. Rename all but one."
            )
        return matches[0] if matches else name if self.has(name) else None

    @abstractmethod
    def has(self, path: str) -> bool: ...

    def usual_id(self) -> str | None:
        """The column that an import of this file as items would take its ids from."""
        return None

    @abstractmethod
    def rows(self) -> Iterator[tuple[int, Row]]:
        """Each row, after the number that `where` takes."""

    @abstractmethod
    def where(self, number: int) -> str: ...

    def content_hash(self) -> str | None:
        return None

    def sheet(self, paths: Mapping[str, str], rows: Iterator[tuple[int, Row]] | None = None) -> Sheet:
        """A column for each key of `paths`, from the input's own rows or from others that were made of them."""
        rows = rows or self.rows()
        columns: dict[str, list[str]] = {key: [] for key in paths}
        # Equal cells share one string, so a column of verdicts costs a pointer a row.
        seen: dict[str, dict[str, str]] = {key: {} for key in paths}
        numbers = array("q")
        while batch := list(islice(rows, BATCH_ROWS)):
            numbers.extend([number for number, _ in batch])
            for key, path in paths.items():
                cells = [cell if type(cell := row.get(path)) is str else pick(row, path) or "" for _, row in batch]
                columns[key] += map(seen[key].setdefault, cells, cells) if len(seen[key]) < FEW_VALUES else cells
        columns = {key: _storable(cells) for key, cells in columns.items()}
        return Sheet(self.name, columns, len(numbers), lambda index: self.where(numbers[index]), paths)


class FileInput(Input):
    def __init__(self, table: Table) -> None:
        self.table, self.name, self.head = table, table.name, table.head
        self.file_name = storable(Path(table.name).name)
        self.top = table.keys()

    def has(self, path: str) -> bool:
        return self.table.has(path)

    def usual_id(self) -> str | None:
        return id_column(self.table)

    def rows(self) -> Iterator[tuple[int, Row]]:
        return iter(self.table)

    def where(self, number: int) -> str:
        return self.table.where(number)

    def content_hash(self) -> str:
        with self.table.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


class FrameInput(Input):
    def __init__(self, source: Any, name: str) -> None:
        try:
            frame = import_module("pandas").DataFrame(source)
        except (ValueError, TypeError) as error:
            raise BadInput(f"{name} must be a DataFrame or the path of a file ({error}).") from error
        if frame.index.name in ("item_id", "id") and frame.index.name not in frame:
            frame = frame.reset_index()
        if frame.empty:
            raise BadInput(f"{name} has no rows.")
        self.name, self.top = name, list(map(str, frame.columns))
        self.frame = frame.set_axis(self.top, axis="columns")
        self.head = [row for _, row in self._rows(self.frame.head(HEAD_ROWS))]

    def has(self, path: str) -> bool:
        inside = any(fold(column) == fold(first_step(path)) for column in self.top)
        return inside and any(present(row, path) for _, row in self.rows())

    def rows(self) -> Iterator[tuple[int, Row]]:
        for start in range(0, len(self.frame), FEW_VALUES):
            yield from self._rows(self.frame.iloc[start : start + FEW_VALUES], start)

    def where(self, number: int) -> str:
        return f"{self.name}, index {self.frame.index[number]}"

    def sheet(self, paths: Mapping[str, str], rows: Iterator[tuple[int, Row]] | None = None) -> Sheet:
        if rows or any(self.top.count(path) != 1 for path in paths.values()):
            return super().sheet(paths, rows)
        columns = {key: _texts(self.frame[path]) for key, path in paths.items()}
        return Sheet(self.name, columns, len(self.frame), self.where, paths)

    def _rows(self, frame: Any, start: int = 0) -> Iterator[tuple[int, Row]]:
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        return enumerate((dict(zip(self.top, map(_plain, row), strict=True)) for row in cells), start)


def _plain(value: Any) -> Any:
    """A cell as a file would give it. pandas turns whole numbers into floats where one is missing."""
    if value is None or type(value) is str:
        return value
    if isinstance(value, dict):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple) or getattr(value, "ndim", None):
        return list(map(_plain, value))
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _texts(series: Any) -> list[str]:
    cells = series.tolist()
    with suppress(TypeError):  # Most columns are all text, and joining them is the quickest way to find out.
        return _storable(cells)
    if series.dtype.kind in "iub" and not series.hasnans:
        return list(map(str, cells))
    gaps = series.isna().tolist()
    return ["" if gap else as_text(_plain(cell)) or "" for cell, gap in zip(cells, gaps, strict=True)]


def _storable(cells: list[str]) -> list[str]:
    """One look at the whole column usually shows that no cell needs a change."""
    return cells if storable(whole := "".join(cells)) == whole else list(map(storable, cells))
