"""When two cells are the same value."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from blindcheck.files.values import as_text, structure
from blindcheck.files.writing import unescaped
from blindcheck.judges import folded
from blindcheck.records.words import listed
from blindcheck.tables.sheet import EMPTY

BOOLEAN = ("true", "false")
BITS = ("1", "0")
PAIRS = (BOOLEAN, ("yes", "no"), ("pass", "fail"), BITS)

WHOLE = re.compile(r"\+?(-?\d+)(?:\.0*|,00?)?")
_DECIMAL = re.compile(r"\+?(-?)(\d*)(?:\.(\d+)|,(\d\d?))")
_PYTHON_LIST = re.compile(r"\['([^']*)'\]")


def spelling(value: Any) -> str:
    """The form in which values are compared: `Pass ` and `["pass"]` are `pass`, `1.0` is `1` and `0.50` is `0.5`."""
    text = unescaped(str(value)).strip()
    if isinstance(members := structure(text), list) and len(members) == 1:
        text = as_text(members[0]) or ""
    elif member := _PYTHON_LIST.fullmatch(text):
        text = member[1]
    text = folded(unicodedata.normalize("NFKC", text))
    if whole := WHOLE.fullmatch(text):
        return whole[1]
    if decimal := _DECIMAL.fullmatch(text):
        return f"{decimal[1]}{decimal[2] or 0}.{decimal[3] or decimal[4]}".rstrip("0").rstrip(".")
    return text


def as_number(name: str) -> float | None:
    try:
        number = float(name)
    except ValueError:
        return None
    return number if abs(number) < float("inf") and "_" not in name else None


def words_for_passing(values: Iterable[str]) -> tuple[str, str]:
    """The pair among these values that a tool's own pass and fail stand for."""
    spelt = set(map(spelling, values)) - EMPTY
    pairs = (("pass", "fail"), *PAIRS, ("correct", "incorrect"), ("c", "i"), ("good", "bad"))
    # On a scale, 0 and 1 are grades among others.
    fitting = (pair for pair in pairs if spelt <= set(pair) or (spelt > set(pair) and pair != BITS))
    return next(fitting, pairs[0])


def shown(names: Sequence[str], last: str = "or") -> str:
    first = [repr(name[:40]) for name in names[:12]]
    return listed(first + ["more"] * (len(names) > 12), last)
