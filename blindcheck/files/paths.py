"""Fields by path: `answer`, `inputs.question`, `choices.0.text`, `messages[-1].content`, `messages[:-1]`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from blindcheck.files import limits
from blindcheck.files.values import Row, as_text, fold, storable, structure

OFFERED_DEPTH = 7

_BRACKETS = re.compile(r"\[([-:\d]+)\]")
_INDEX = re.compile(r"-?\d{1,9}")
_SLICE = re.compile(r"(-?\d{1,9})?:(-?\d{1,9})?")
_ABSENT = object()
_BATCH_ERRORS = (["error"], ["response", "body", "error"])


def pick(row: Row, path: str) -> str | None:
    """A field's text, or None if it is absent or null. Lists and objects come as indented JSON."""
    value = _find(row, path)
    return None if value is _ABSENT else as_text(value)


def present(row: Row, path: str) -> bool:
    """Whether the field is there, even if it is null."""
    return _find(row, path) is not _ABSENT


def first_step(path: str) -> str:
    return _steps(path)[0]


def _steps(path: str) -> list[str]:
    return _BRACKETS.sub(r".\1", path).split(".")


def _find(row: Row, path: str) -> Any:
    if path in row:
        return row[path]
    if "[" in path and (value := _member(row, path)) is not _ABSENT:
        return value
    steps = _steps(path)
    value = _follow(row, steps)
    return "" if value is _ABSENT and steps[0] == "response" and _is_failed_request(row) else value


def _is_failed_request(row: Row) -> bool:
    """In the output of an OpenAI batch, such a row has an error in place of the reply, which is read as empty."""
    return "custom_id" in row and any(_follow(row, at) not in (None, _ABSENT) for at in _BATCH_ERRORS)


def _follow(value: Any, steps: list[str]) -> Any:
    if not steps:
        return value
    if isinstance(value, str):
        value = structure(value)
    if isinstance(value, list):
        return _follow(_element(value, steps[0]), steps[1:])
    if isinstance(value, dict):
        if steps == ["content"] and "role" in value and value.get("content") is None:
            # A model that refuses or calls a tool leaves `content` null, and that act is its reply.
            return value.get("refusal") or value.get("tool_calls") or value.get("content", _ABSENT)
        # A key may have dots of its own, as in `scores.gpt-4.1.value`. The longest one wins.
        for taken in range(len(steps), 0, -1):
            member = _member(value, ".".join(steps[:taken]))
            if member is not _ABSENT and (found := _follow(member, steps[taken:])) is not _ABSENT:
                return found
    return _ABSENT


def _member(value: Row, name: str) -> Any:
    if name in value:
        return value[name]
    wanted = fold(name)
    return next((part for key, part in value.items() if fold(key) == wanted), _ABSENT)


def _element(value: list[Any], step: str) -> Any:
    if _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
        return value[int(step)]
    if bounds := _SLICE.fullmatch(step):
        return value[slice(*(int(bound) if bound else None for bound in bounds.groups()))]
    return _ABSENT


def is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(turn, dict) and "role" in turn for turn in value)


def offered(rows: Iterable[Row]) -> list[str]:
    """The rows' columns in the file's order, and then the paths into them, the shallowest first."""
    depths: dict[str, int] = {}
    for row in rows:
        for key, value in row.items():
            depths.setdefault(key, 0)
            for path, depth in _inside(value, key, 1):
                if len(depths) >= 2 * limits.COLUMNS:
                    break
                depths.setdefault(path, depth)
    return [storable(path) for path in sorted(depths, key=depths.__getitem__)[: limits.COLUMNS]]


def _inside(value: Any, path: str, depth: int) -> Iterator[tuple[str, int]]:
    if depth > OFFERED_DEPTH:
        return
    if isinstance(value, str):
        value = structure(value)
    members: Iterable[tuple[Any, Any]] = ()
    if is_chat(value):
        if len(value) > 1 and value[-1]["role"] == "assistant":
            yield f"{path}[:-1]", depth
            yield f"{path}[-1].content", depth
    elif isinstance(value, dict):
        members = value.items()
    elif isinstance(value, list):
        members = enumerate(value[:4])
    for key, member in members:
        yield f"{path}.{key}", depth
        yield from _inside(member, f"{path}.{key}", depth + 1)
