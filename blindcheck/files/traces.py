"""OpenTelemetry traces in OTLP's JSON, as one document or one to a line. A span with a model's output is a row."""

import re
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.files.scanner import Scanner
from blindcheck.files.source import Rows, Source
from blindcheck.files.values import Row, structure

START = re.compile(r'\s*\{\s*"resourceSpans"')
NESTING = ("resourceSpans", "scopeSpans", "spans")

# OpenTelemetry's own names, its older ones as OpenLLMetry writes them, and OpenInference's.
INPUTS = ("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages", "llm.prompts", "input.value")
OUTPUTS = ("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages", "llm.choices", "output.value")
TEXT_KEYS = ("user", "prompt.text", "completion.text")  # Where a completion's text is, which has no `content`.
ANSWERING_KINDS = ("LLM", "CHAIN", "AGENT")  # OpenInference also records what tools, retrievers and judges return.


def read(source: Source, scanner: Scanner) -> Rows:
    source.unit = "span"
    number = found = 0
    while scanner.peek():
        for span in scanner.nested(NESTING):
            number += 1
            try:
                row = _row(span)
            except (AttributeError, KeyError, TypeError, RecursionError):
                raise source.fault(number, "is not a span as OTLP's JSON has them. Export the file again.") from None
            if row:
                found += 1
                yield number, row
    if not found:
        raise BadInput(
            f"{source.name} is a file of traces, but no span holds a model's output ({', '.join(OUTPUTS)}). "
            "Most instrumentation records the messages only when it is told to capture their content."
        )


def _row(span: Row) -> Row | None:
    attributes = _attributes(span.get("attributes", []))
    output = _content(attributes, OUTPUTS)
    if output is None or attributes.get("openinference.span.kind", "LLM") not in ANSWERING_KINDS:
        return None
    row = {
        "id": span["spanId"],
        "trace_id": span["traceId"],
        "conversation_id": attributes.get("gen_ai.conversation.id") or attributes.get("session.id") or span["traceId"],
        "span_name": span.get("name"),
        "input": _content(attributes, INPUTS),
        "output": output,
        "attributes": {key: value for key, value in attributes.items() if not key.startswith(INPUTS + OUTPUTS)},
    }
    if system := attributes.get("gen_ai.system_instructions"):
        row["system"] = _text(_decoded(system))
    return row


def _attributes(pairs: list[Row]) -> Row:
    return {pair["key"]: _value(pair.get("value", {})) for pair in pairs}


def _value(typed: Row) -> Any:
    if "arrayValue" in typed:
        return [_value(each) for each in typed["arrayValue"].get("values", [])]
    if "kvlistValue" in typed:
        return _attributes(typed["kvlistValue"].get("values", []))
    return next(iter(typed.values()), None)


def _content(attributes: Row, names: tuple[str, ...]) -> Any:
    """A chat, or the text of its only turn."""
    for name in names:
        value = _decoded(attributes.get(name)) or _numbered_turns(attributes, name)
        if isinstance(value, list) and value and all(isinstance(turn, dict) for turn in value):
            turns = [_turn(turn) for turn in value]
            lone_text = len(turns) == 1 and not turns[0].keys() - {"role", "content"}
            return turns[0].get("content") if lone_text else turns
        if name in attributes:
            return attributes[name]
    return None


def _numbered_turns(attributes: Row, name: str) -> list[Row]:
    """From attributes such as `gen_ai.prompt.0.role` and `llm.input_messages.0.message.role`."""
    turns: dict[int, Row] = {}
    for key, value in attributes.items():
        if key.startswith(name) and (match := re.fullmatch(r"\.(\d{1,6})\.(?:message\.)?(.+)", key[len(name) :])):
            turns.setdefault(int(match[1]), {})["content" if match[2] in TEXT_KEYS else match[2]] = value
    return [_with_parts_joined(turns[number]) for number in sorted(turns)]


def _with_parts_joined(turn: Row) -> Row:
    """OpenInference numbers a message's parts, as in `contents.0.message_content.text`. Text parts become `content`."""
    parts = {key: value for key, value in turn.items() if key.startswith("contents.")}
    if not parts or any(value != "text" for key, value in parts.items() if key.endswith(".type")):
        return turn
    texts = sorted((key for key in parts if key.endswith(".text")), key=lambda key: (len(key), key))
    rest = {key: value for key, value in turn.items() if key not in parts}
    return rest | {"content": "\n\n".join(parts[key] for key in texts)}


def _turn(turn: Row) -> Row:
    plain = {key: value for key, value in turn.items() if key not in ("parts", "finish_reason")}
    return plain | {"content": _text(turn["parts"])} if "parts" in turn else plain


def _text(parts: Any) -> Any:
    """Parts that are all text are joined. Any others, such as tool calls, stay as they are."""
    if isinstance(parts, list) and all(part.get("type") == "text" for part in parts):
        return "\n\n".join(part["content"] for part in parts)
    return parts


def _decoded(value: Any) -> Any:
    return structure(value) or value if isinstance(value, str) else value
