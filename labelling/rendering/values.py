"""JSON that is not a chat: passages, accepted answers, objects."""

import json
from html import escape
from typing import Any

from blindcheck.files.values import Number, dump, measure, strings, without_repeats
from labelling.rendering import code, images, prose
from labelling.rendering.budget import Budget
from labelling.rendering.direction import direction

SHORT_CHARACTERS = 60

_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=without_repeats
)


def parsed(text: str, budget: Budget) -> dict[str, Any] | list[Any] | None:
    if text.lstrip()[:1] not in ("{", "[") or not budget.spend("structure", sum(map(text.count, ",[{"))):
        return None
    try:
        value = _DECODER.decode(text)
        measure(value)
    except (ValueError, RecursionError):
        return None
    return value


def as_json(value: Any, budget: Budget) -> str:
    return code.block(dump(value, readable=True), "json", budget)


def readable(value: Any, budget: Budget) -> str:
    """Numbered passages and named fields where JSON would be hard to read, and otherwise JSON."""
    if not is_laid_out(value) or not budget.spend("fields", len(value)):
        return as_json(value, budget)
    if isinstance(value, dict):
        return _fields(value, budget)
    if all(type(each) is str and each.strip() and not _is_prose(each) for each in value):
        style, entries = "answers", [f'<span dir="{direction(each)}">{escape(each, False)}</span>' for each in value]
    else:
        style, entries = "passages", [f"<div>{_entry(each, budget)}</div>" for each in value]
    rows = [f'<li><span class="aside">[{number}]</span> {entry}</li>' for number, entry in enumerate(entries, 1)]
    return f'<ol class="{style}">{"".join(rows)}</ol>'


def is_laid_out(value: Any) -> bool:
    if isinstance(value, list) and value and all(type(each) in (str, dict) for each in value):
        return True
    return isinstance(value, dict | list) and any(map(_is_prose, strings(value)))


def _is_prose(text: str) -> bool:
    return len(text) > SHORT_CHARACTERS or any(escaped in text for escaped in '\n\t"\\')


def _fields(value: dict[str, Any], budget: Budget) -> str:
    rows = [f"<dt>{escape(key, False)}</dt><dd>{_entry(each, budget)}</dd>" for key, each in value.items()]
    return f"<dl>{''.join(rows)}</dl>"


def _entry(value: Any, budget: Budget) -> str:
    if type(value) is str and not _passes_for_another_type(value):
        text, pictures = images.taken_from(value)  # Not Markdown: such a string is as likely to be code or a path.
        return (prose.plain(text) if text else "") + pictures
    if isinstance(value, dict) and value and budget.spend("fields", len(value)):
        return _fields(value, budget)
    if isinstance(value, dict | list) and value:
        return readable(value, budget)
    return f"<code>{escape(dump(value), False)}</code>"


def _passes_for_another_type(text: str) -> bool:
    """Such a string keeps its quotation marks: "7" is not 7."""
    return text.strip() in ("", "true", "false", "null") or text.lstrip("-").replace(".", "", 1).isdigit()
