"""A chat transcript: its turns, tool calls and tool definitions."""

from html import escape
from typing import Any

from labelling.rendering import code, images, prose, values
from labelling.rendering.budget import Budget

EMPTY = '<p class="aside">(empty)</p>'
UNFOLDED_CHARACTERS = 160

# Where a whole request keeps its turns and its system prompt.
_TURNS_KEYS = ("messages", "contents", "conversations", "input")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")
_TOOL_KEYS = {"parameters", "input_schema", "inputSchema"}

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


def turns(value: Any) -> list[dict[str, Any]]:
    """The turns of a chat, be it a list of them, a single one or a whole request. Empty for any other value."""
    if isinstance(value, dict):
        key = _turns_key(value)
        value = value[key] if key else [value]
    if isinstance(value, list) and all(isinstance(turn, dict) for turn in value) and any(map(_turn_keys, value)):
        return value
    return []


def chat(value: Any, budget: Budget) -> str:
    if not budget.spend("fields", len(turns(value))):
        budget.missed.add("structure")
        return values.as_json(value, budget)
    html = ""
    rest = {}
    if isinstance(value, dict) and (turns_key := _turns_key(value)):
        rest = {key: each for key, each in value.items() if key != turns_key}
        for key in _SYSTEM_KEYS:
            if rest.get(key):
                html += _turn({"role": "system", "content": rest.pop(key)}, budget)
        html += _take_tools(rest, budget)
    html += "".join(_turn(turn, budget) for turn in turns(value))
    # What else a request holds may be the very answer that is judged, so it is not folded.
    return html + (values.readable(rest, budget) if rest else "")


def side(turn: dict[str, Any]) -> str:
    keys = _turn_keys(turn)
    return _SIDES.get(turn[keys[0]].lower(), "model") if keys else "tool"


def words(turn: dict[str, Any]) -> str:
    """What a turn says, less its images, tool calls and tool results."""
    content = turn.get((_turn_keys(turn) or _TURN_KEYS[0])[1])
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    return " ".join(text for text in texts if isinstance(text, str))


def one_line(text: str, length: int) -> str:
    text, pictures = images.taken_from(text)
    line = " ".join(text.split(maxsplit=length)[:length]) or ("(image)" if pictures else "")
    return line if len(line) <= length else line[: length - 1] + "…"


def instructions(title: str, text: str, html: str) -> str:
    """A system prompt. Unless it is short it is folded under its first words, to leave the screen to the answer."""
    if len(text) <= UNFOLDED_CHARACTERS and len(html) <= 4 * UNFOLDED_CHARACTERS and text.count("\n") < 3:
        return (f'<p class="role">{title}</p>' if title else "") + html
    return _folded(title, one_line(text, 80) or "Show", html)


def are_tools(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_tool_name, value))


def tools(definitions: Any, budget: Budget) -> str:
    names = ", ".join(filter(None, map(_tool_name, definitions))) if isinstance(definitions, list) else ""
    return _folded("Tool definitions", one_line(names, 80), values.as_json(definitions, budget))


def _tool_name(tool: Any) -> str:
    """Empty unless this defines a tool. A call has a name and may have parameters too, but it has no schema."""
    if not isinstance(tool, dict):
        return ""
    inner = tool["function"] if isinstance(tool.get("function"), dict) else tool
    has_schema = any(isinstance(inner.get(key), dict) and "properties" in inner[key] for key in _TOOL_KEYS)
    is_described = "description" in inner and (inner is not tool or inner.keys() & _TOOL_KEYS)
    return str(inner.get("name", "")) if has_schema or is_described else ""


def _take_tools(rest: dict[str, Any], budget: Budget) -> str:
    return "".join(tools(rest.pop(key), budget) for key in ("tools", "functions") if rest.get(key))


def _folded(title: str, start: str, html: str) -> str:
    label = f'<span class="role">{title}</span> ' if title else ""
    return f'<details class="folded"><summary>{label}<bdi>{escape(start, False)}</bdi></summary>{html}</details>'


def _turns_key(request: dict[str, Any]) -> str | None:
    return next((key for key in _TURNS_KEYS if isinstance(request.get(key), list) and turns(request[key])), None)


def _turn_keys(turn: Any) -> tuple[str, str] | None:
    if isinstance(turn, dict):
        for who, what in _TURN_KEYS:
            if type(turn.get(who)) is str and (what in turn or "tool_calls" in turn or "function_call" in turn):
                return who, what
    return None


def _turn(turn: dict[str, Any], budget: Budget) -> str:
    if not (keys := _turn_keys(turn)):
        return f'<div class="turn tool">{values.readable(turn, budget)}</div>'
    who, what = keys
    rest = dict(turn)
    role = rest.pop(who)
    html = _content(rest.pop(what, None), budget)
    for key in ("tool_calls", "function_call"):
        calls = rest.pop(key, None) or []
        calls = calls if isinstance(calls, list) else [calls]
        if budget.spend("fields", len(calls)):
            html += "".join(_call(call, budget) for call in calls)
        else:
            html += values.as_json(calls, budget)
    if rest.get("refusal"):
        html += _part("Refusal", _content(rest.pop("refusal"), budget))
    title = escape(role) + _notes(rest, "name", "tool_call_id")
    html = (html or EMPTY) + _take_tools(rest, budget) + _more(rest, budget)
    if side(turn) == "system":
        return f'<div class="turn system">{instructions(title, words(turn), html)}</div>'
    return f'<div class="turn {side(turn)}"><p class="role">{title}</p>{html}</div>'


def _content(content: Any, budget: Budget) -> str:
    if content is None or content == "":
        return ""
    if isinstance(content, str):
        # JSON inside a turn is data, even if it looks like a chat: it must not pass for turns of this one.
        value = values.parsed(content, budget)
        return prose.markdown(content, budget) if value is None else values.readable(value, budget)
    if isinstance(content, list) and budget.spend("fields", len(content)):
        return "".join(_content_part(part, budget) for part in content)
    return values.readable(content, budget)


def _content_part(part: Any, budget: Budget) -> str:
    if not isinstance(part, dict):
        return _content(part, budget)
    rest = dict(part)
    kind = str(rest.pop("type", "text"))
    if picture := images.taken_from_part(rest):
        return picture + _more(rest, budget)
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
    return values.readable(part, budget)


def _call(call: Any, budget: Budget) -> str:
    if not isinstance(call, dict):
        return _part("Tool call", values.readable(call, budget))
    rest = {key: value for key, value in call.items() if (key, value) != ("type", "function")}
    if isinstance(function := rest.get("function"), dict) and not function.keys() & rest.keys():
        rest |= rest.pop("function")
    title = "Tool call" + _notes(rest, "name", "function", "id")
    html = ""
    for key in ("arguments", "input"):
        if isinstance(arguments := rest.pop(key, None), str):
            value = values.parsed(arguments, budget)
            html += code.block(arguments, "", budget) if value is None else values.readable(value, budget)
        elif arguments is not None:
            html += values.readable(arguments, budget)
    return _part(title, html + _more(rest, budget))


def _part(title: str, html: str) -> str:
    return f'<div class="part"><p class="role">{title}</p>{html}</div>'


def _notes(rest: dict[str, Any], *keys: str) -> str:
    """Moves names and ids out of `rest`, to stand beside a title."""
    return "".join(f" <code>{escape(rest.pop(key))}</code>" for key in keys if isinstance(rest.get(key), str))


def _more(rest: dict[str, Any], budget: Budget) -> str:
    given = {key: value for key, value in rest.items() if value is not None}
    return f"<details><summary>Other fields</summary>{values.readable(given, budget)}</details>" if given else ""
