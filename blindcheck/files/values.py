"""A row's values, and JSON text for them in which every number stays as it was typed."""

import json
import re
import unicodedata
from json.encoder import encode_basestring
from typing import Any

from blindcheck.files import limits

Row = dict[str, Any]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Number(str):
    """A JSON number, as typed: 1.50 is not 1.5."""

    __slots__ = ()


# Python and pandas write NaN for a missing value. Line breaks typed inside a string are let through.
DECODER = json.JSONDecoder(
    parse_float=Number,
    parse_int=Number,
    parse_constant=lambda name: None if name == "NaN" else Number(name),
    strict=False,
)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for JSON in which a repeated key must not hide one of its values."""
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key occurs twice")
    return members


def load(text: str) -> Any:
    return DECODER.decode(text)


def dump(value: Any, *, readable: bool = False) -> str:
    return storable(_dump(value, "\n" if readable else ""))


def _dump(value: Any, margin: str) -> str:
    kind = type(value)
    if kind is str:
        return encode_basestring(value)
    if kind is Number:
        return value
    if not value or kind not in (dict, list):
        return json.dumps(value)
    inner = margin and margin + "  "
    if kind is list:
        return f"[{inner}{f',{inner}'.join([_dump(part, inner) for part in value])}{margin}]"
    colon = ": " if margin else ":"
    pairs = [f"{encode_basestring(key)}{colon}{_dump(part, inner)}" for key, part in value.items()]
    return f"{{{inner}{f',{inner}'.join(pairs)}{margin}}}"


def storable(text: str) -> str:
    """NUL, which PostgreSQL refuses, and half of a surrogate pair, which UTF-8 cannot hold, become U+FFFD."""
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


def as_text(value: Any) -> str | None:
    if value is None:
        return None
    return storable(str(value)) if isinstance(value, str) else dump(value, readable=True)


def measure(value: dict[str, Any] | list[Any], depth: int = 1) -> int:
    """About how many characters the value holds. Raises RecursionError past the limit on nesting."""
    if depth > limits.NESTING:
        raise RecursionError
    size = len(value)
    for part in value.values() if isinstance(value, dict) else value:
        if isinstance(part, str):
            size += len(part)
        elif isinstance(part, dict | list):
            size += measure(part, depth + 1)
    return size


def structure(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or list that a text holds as JSON, if it does."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        value = load(text)
        measure(value)
    except (ValueError, RecursionError):
        return None
    return value


def strings(value: Any) -> list[str]:
    """Every string and number within a value, in order."""
    found = []
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, str):
            found.append(each)
        elif isinstance(each, dict | list):
            waiting += reversed(each.values() if isinstance(each, dict) else each)
    return found


def fold(name: str) -> str:
    """The form in which column names are compared: `Item ID` is `item_id`."""
    return "_".join(unicodedata.normalize("NFC", storable(name)).casefold().split())


def words(name: str) -> list[str]:
    """`modelAnswer_1` has the words model, answer and 1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", " ", name)
    return re.findall(r"[^\W_]+", spaced.casefold())
