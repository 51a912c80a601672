"""Text that is JSON: a chat transcript, a list of accepted answers, or anything else."""

import json
from html import escape
from typing import Any

from blindcheck.files.values import Number, dump, measure, without_repeats
from labelling.rendering import code, prose
from labelling.rendering.budget import Budget

EMPTY = '<p class="aside">(empty)</p>'
MAX_PARTS = 2_000

# Who speaks and what they say: in OpenAI's and Anthropic's messages, in Gemini's, and in ShareGPT's.
_TURN_KEYS = (("role", "content"), ("role", "parts"), ("from", "value"))
_SIDES = {
    "user": "user",
    "human": "user",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}

_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=without_repeats
)


def any_text(text: str, budget: Budget) -> str:
    if not text.strip():
        return EMPTY
    value = _parsed(text, budget)
    if value is None:
        return prose.markdown(text, budget)
    turns = value if isinstance(value, list) else [value]
    if 0 < len(turns) <= MAX_PARTS:
        if all(map(_turn_keys, turns)):
            return "".join(_turn(turn, budget) for turn in turns)
        if all(type(answer) is str and answer.strip() for answer in turns):
            answers = "".join(f'<li dir="auto">{escape(str(answer), False)}</li>' for answer in turns)
            return f'<ul class="answers">{answers}</ul>'
    return _json(value, budget)


def _parsed(text: str, budget: Budget) -> dict[str, Any] | list[Any] | None:
    if text.lstrip()[:1] not in ("{", "[") or not budget.spend("structure", len(text)):
        return None
    try:
        value = _DECODER.decode(text)
        measure(value)
    except (ValueError, RecursionError):
        return None
    return value


def _json(value: Any, budget: Budget) -> str:
    return code.block(dump(value, readable=True), "json", budget)


def _turn_keys(turn: Any) -> tuple[str, str] | None:
    if isinstance(turn, dict):
        for who, what in _TURN_KEYS:
            if type(turn.get(who)) is str and (what in turn or "tool_calls" in turn or "function_call" in turn):
                return who, what
    return None


def _turn(turn: dict[str, Any], budget: Budget) -> str:
    who, what = _turn_keys(turn) or _TURN_KEYS[0]
    rest = dict(turn)
    role = rest.pop(who)
    html = _content(rest.pop(what, None), budget)
    for key in ("tool_calls", "function_call"):
        calls = rest.pop(key, None) or []
        html += "".join(_call(call, budget) for call in (calls if isinstance(calls, list) else [calls]))
    if rest.get("refusal"):
        html += _part("Refusal", _content(rest.pop("refusal"), budget))
    title = escape(role) + _notes(rest, "name", "tool_call_id")
    side = _SIDES.get(role.lower(), "model")
    return f'<div class="turn {side}"><p class="role">{title}</p>{html or EMPTY}{_more(rest, budget)}</div>'


def _content(content: Any, budget: Budget) -> str:
    if content is None or content == "":
        return ""
    if isinstance(content, str):
        # JSON inside a turn is data, even if it looks like a chat: it must not pass for turns of this one.
        value = _parsed(content, budget)
        return prose.markdown(content, budget) if value is None else _json(value, budget)
    if isinstance(content, list) and len(content) <= MAX_PARTS:
        return "".join(_content_part(part, budget) for part in content)
    return _json(content, budget)


def _content_part(part: Any, budget: Budget) -> str:
    if not isinstance(part, dict):
        return _content(part, budget)
    rest = dict(part)
    kind = str(rest.pop("type", "text"))
    if kind == "tool_use":
        return _call(rest, budget)
    if kind == "tool_result":
        title, html = "Tool result" + _notes(rest, "tool_use_id"), _content(rest.pop("content", None), budget)
        return _part(title, (html or EMPTY) + _more(rest, budget))
    if kind.endswith("text") and "text" in rest:
        return _content(rest.pop("text"), budget) + _more(rest, budget)
    if kind in ("thinking", "reasoning", "refusal") and kind in rest:
        return _part(kind.capitalize(), _content(rest.pop(kind), budget) + _more(rest, budget))
    if any(medium in kind for medium in ("image", "audio", "video", "file", "document")):
        return _part(f"{escape(kind)} (not shown)", _more(rest, budget))
    return _json(part, budget)


def _call(call: Any, budget: Budget) -> str:
    if not isinstance(call, dict):
        return _part("Tool call", _json(call, budget))
    rest = {key: value for key, value in call.items() if (key, value) != ("type", "function")}
    if isinstance(function := rest.get("function"), dict) and not function.keys() & rest.keys():
        rest |= rest.pop("function")
    title = "Tool call" + _notes(rest, "name", "function", "id")
    html = ""
    for key in ("arguments", "input"):
        if isinstance(arguments := rest.pop(key, None), str):
            value = _parsed(arguments, budget)
            html += code.block(arguments, "", budget) if value is None else _json(value, budget)
        elif arguments is not None:
            html += _json(arguments, budget)
    return _part(title, html + _more(rest, budget))


def _part(title: str, html: str) -> str:
    return f'<div class="part"><p class="role">{title}</p>{html}</div>'


def _notes(rest: dict[str, Any], *keys: str) -> str:
    """Moves names and ids out of `rest`, to stand beside a title."""
    return "".join(f" <code>{escape(rest.pop(key))}</code>" for key in keys if isinstance(rest.get(key), str))


def _more(rest: dict[str, Any], budget: Budget) -> str:
    given = {key: value for key, value in rest.items() if value is not None}
    return f"<details><summary>Other fields</summary>{_json(given, budget)}</details>" if given else ""
