"""The pieces that a report is made of. Every number is already text, so templates do no arithmetic."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from blindcheck.records.model import has_several
from blindcheck.records.words import Record, number, percent

Figure = Mapping[str, Any]


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # Smaller, beside or under the text.


@dataclass(frozen=True)
class Stat:
    name: str
    value: Cell
    meaning: str


@dataclass(frozen=True)
class Row:
    name: Cell
    cells: Sequence[Cell]
    own: bool = False  # It is about the record's own judge.


@dataclass(frozen=True)
class Grid:
    corner: str
    columns: Sequence[str]
    rows: Sequence[Row]
    note: str = ""

    @property
    def named_rows(self) -> list[tuple[Row, list[tuple[str, Cell]]]]:
        """Each cell with its column's name, for a screen too narrow for the header."""
        return [(row, list(zip(self.columns, row.cells, strict=True))) for row in self.rows]


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    lead: str  # What the section found, in a sentence or two.
    stats: Sequence[Stat] = ()
    grid: Grid | None = None


def _cell(figure: Figure | None, show: Callable[[float], str]) -> Cell:
    if figure is None or figure["estimate"] is None:
        return Cell("–", figure["reason"] if figure else "not measured")
    interval = "" if figure["lower"] is None else f"{show(figure['lower'])} to {show(figure['upper'])}"
    return Cell(show(figure["estimate"]), interval)


def rate(figure: Figure | None) -> Cell:
    return _cell(figure, lambda share: percent(share, 1))


def score(figure: Figure | None) -> Cell:
    return _cell(figure, lambda value: number(value, 3))


def gap(figure: Figure | None) -> Cell:
    return _cell(figure, lambda value: number(value, 3, "+"))


def points(figure: Figure | None) -> Cell:
    cell = _cell(figure, lambda value: number(100 * value, 1, "+"))
    return cell if cell.text == "–" else Cell(f"{cell.text} points", cell.detail)


def count(n: int) -> Cell:
    return Cell(f"{n:,}")


def level(record: Record) -> str:
    """Questions that stopped at different checks have intervals of different levels."""
    levels = [part["conf"] for part in record["questions"].values()] if has_several(record) else [record["conf"]]
    return " to ".join(f"{conf * 100:g}%" for conf in sorted({min(levels), max(levels)}))


def moment(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:16]} UTC"
