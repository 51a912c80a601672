"""JSON objects that hold rows: {id: row}, {id: value}, or {column: {id: value}}, as for labels keyed by rater."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.scanner import Scanner
from blindcheck.files.values import Row

MOST_NAMES = 100  # More keys than this are ids, however they are spelt.

Shape = Callable[[Scanner], Iterator[Any]]


def shape(scanner: Scanner, *, holds_lists: bool) -> Shape | None:
    """The function that reads this document's rows, or None if it is not keyed."""
    if scanner.peek() != "{":
        return None
    if holds_lists and not _are_ids(_first_keys(scanner)):
        return None  # A wrapper around a list, which may be too large to decode in one piece.
    outer, inner, objects = [], set[str](), 0
    for key, value in islice(Scanner(scanner.source, scanner.text).pairs(), limits.COLUMNS + 1):
        outer.append(key)
        if isinstance(value, dict):
            objects += 1
            inner.update(value)
    if not objects:
        return _by_id if _are_ids(outer) and not holds_lists else None
    if objects < len(outer) and not _are_ids(outer):
        return None
    # Where both levels could be ids, the longer one is: there are more items than raters.
    inner_are_rows = _are_ids(inner) and (len(inner) > len(outer) or not _are_ids(outer))
    return _by_column if inner_are_rows and len(outer) <= limits.COLUMNS else _by_id


def _first_keys(scanner: Scanner) -> list[str]:
    keys = []
    for key in islice(scanner.keys(), MOST_NAMES + 1):
        keys.append(key)
        for _ in scanner.lists():
            pass
    return keys if len(keys) > 1 else []


def _are_ids(keys: Collection[str]) -> bool:
    return len(keys) > MOST_NAMES or sum(any(map(str.isdigit, key)) for key in keys) > 0.9 * len(keys)


def _by_id(scanner: Scanner) -> Iterator[Row]:
    for key, value in scanner.pairs():
        yield _with_id(key, value if isinstance(value, dict) else {"value": value})


def _by_column(scanner: Scanner) -> Iterator[Row]:
    rows: dict[str, Row] = {}
    columns = set()
    for column, cells in scanner.pairs():
        if column in columns or not isinstance(cells, dict):
            raise BadInput(f"{scanner.source.name} must have {column[:80]!r} once, as an object with a value by id.")
        columns.add(column)
        for key, cell in cells.items():
            rows.setdefault(key, {})[column] = cell
    return (_with_id(key, row) for key, row in rows.items())


def _with_id(key: str, row: Row) -> Row:
    """A row's own id comes first, since the key may only count the rows."""
    return {"key" if "id" in row else "id": key, **row}
