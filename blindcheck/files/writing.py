"""Exports, a line at a time."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from blindcheck.files.values import storable

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# An id such as -abc31 must still join with the user's own data. With no bracket, bar or space, it can run nothing.
_ID_COLUMNS = ("id", "item_id")
_PLAIN_ID = re.compile(r"[\w-]+", re.ASCII)
# A spreadsheet set to semicolons or tabs would start a new cell at one that is not inside quotes.
_FORMULA_AFTER_SPLIT = re.compile(r"[;\t]")


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """CSV that a spreadsheet opens as UTF-8, and in which it runs nothing. A missing value is an empty cell."""
    buffer = io.StringIO()
    plain, quoted = csv.writer(buffer), csv.writer(buffer, quoting=csv.QUOTE_ALL)
    buffer.write("\ufeff")
    for values in chain([columns], ([row.get(column) for column in columns] for row in rows)):
        cells = [_cell(value, column in _ID_COLUMNS) for column, value in zip(columns, values, strict=True)]
        (quoted if any(map(_FORMULA_AFTER_SPLIT.search, cells)) else plain).writerow(cells)
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def jsonl_lines(rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """JSON Lines, with every text exactly as it is. Dates and the like are written as text."""
    for row in rows:
        yield _json(dict(row)) + "\n"


def unescaped(cell: str) -> str:
    """A cell without the apostrophe that `csv_lines` puts before what a spreadsheet would run."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _json(value: Any) -> str:
    text = storable(json.dumps(value, ensure_ascii=False, default=str))
    # Some readers take these for the end of a line.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def _cell(value: Any, is_id: bool) -> str:
    if value is None:
        return ""
    text = _json(value) if isinstance(value, bool | dict | list | tuple) else storable(str(value))
    could_run = _FORMULA.match(text) and not _NUMBER.fullmatch(text) and not (is_id and _PLAIN_ID.fullmatch(text))
    return f"'{text}" if could_run else text
