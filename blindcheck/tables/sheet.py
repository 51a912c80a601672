"""The columns that were read from a file or a DataFrame, as text, by role."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.values import fold
from blindcheck.files.writing import unescaped
from blindcheck.tables.options import Unclear

T = TypeVar("T")

EMPTY = {"", "na", "n/a", "#n/a", "nan", "null"}
PASSED_OVER_IF_ASKED = ("confidence", "consistent", "outcome", "order", "draw", "tuned")


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, list[str]]  # By role. Further columns are under `extra(path)`.
    size: int
    where: Callable[[int], str]  # The start of a message about the row at an index.
    headers: Mapping[str, str] = field(default_factory=dict)  # The file's own name for each column.

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def header(self, column: str) -> str:
        return self.headers.get(column, column)

    def read(self, column: str, parse: Callable[[str], T]) -> list[T]:
        """Parses each distinct cell once. An absent column is empty. A ValueError says what a cell should be."""
        if column not in self:
            return [parse("")] * self.size
        cells = self.columns[column]
        parsed: dict[str, T] = {}
        for cell in dict.fromkeys(cells):
            try:
                parsed[cell] = parse(unescaped(cell))
            except ValueError as error:
                fault = f"{self.where(cells.index(cell))} has {cell[:80]!r} under {self.header(column)!r}. {error}"
                if column in PASSED_OVER_IF_ASKED:
                    fault += " If the column means something else, have it passed over."
                    raise Unclear(fault, ("column", f"{column}=")) from None
                raise BadInput(fault) from None
        return list(map(parsed.__getitem__, cells))

    def distinct(self, column: str, parse: Callable[[str], T]) -> set[T]:
        """The values of an optional column."""
        return set(self.read(column, parse)) if column in self else set()

    def with_column(self, column: str, cells: list[str]) -> "Sheet":
        return replace(self, columns=self.columns | {column: cells})

    def without(self, column: str) -> "Sheet":
        return replace(self, columns={name: cells for name, cells in self.columns.items() if name != column})

    def only(self, rows: Sequence[int]) -> "Sheet":
        """The rows at these indexes, which are in order."""
        if len(rows) == self.size:
            return self
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return Sheet(self.name, columns, len(rows), lambda index: self.where(rows[index]), self.headers)

    def stacked(self, role: str, paths: Sequence[str], named_in: str) -> "Sheet":
        """A column for each rater or judge becomes a row for each, with the column's name under `named_in`."""
        parts = [extra(path) for path in paths]
        columns = {name: cells * len(parts) for name, cells in self.columns.items() if name not in parts}
        columns[role] = [cell for part in parts for cell in self.columns[part]]
        columns[named_in] = [path for path in paths for _ in range(self.size)]
        size, where = self.size, self.where
        return Sheet(self.name, columns, size * len(parts), lambda index: where(index % size), self.headers)

    def checked_ids(self) -> list[str]:
        """Without an id column, the rows are numbered from 1."""
        if "id" not in self:
            return list(map(str, range(1, self.size + 1)))
        ids = list(map(str.strip, self.columns["id"]))
        if "" in ids or max(map(len, ids)) > limits.ID_CHARACTERS:
            index = next(index for index, id in enumerate(ids) if not 0 < len(id) <= limits.ID_CHARACTERS)
            column = self.header("id")
            raise BadInput(f"{self.where(index)} needs an {column!r} of 1 to {limits.ID_CHARACTERS} characters.")
        return list(map(unescaped, ids)) if "'" in "".join(ids) else ids

    def refuse_repeats(self, keys: Sequence[T], describe: Callable[[T], str]) -> None:
        if len(set(keys)) == len(keys):
            return
        first: dict[T, int] = {}
        index = next(index for index, key in enumerate(keys) if first.setdefault(key, index) != index)
        raise self.repeat(index, first[keys[index]], describe(keys[index]))

    def repeat(self, index: int, earlier: int, what: str) -> BadInput:
        place = self.where(earlier).rpartition(", ")[2]
        return BadInput(
            f"{self.where(index)} repeats {what} of {place}. Keep one of the two rows, or say with --column which "
            "column tells them apart."
        )


def extra(path: str) -> str:
    """The key of a column that has no role of its own, which must not be taken for one if it is named like one."""
    return f"column {path}"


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
