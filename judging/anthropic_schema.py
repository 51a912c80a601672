"""A user's JSON Schema, cut down to what Anthropic's structured output takes.

It takes only closed objects and some keywords. The others go into the description, where the model can still read them.
Anthropic's SDK does the same, and a test holds the two together, but it would add 45 MB to an installation.
"""

from typing import Any

FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")
CHOICES = {"anyOf": "anyOf", "oneOf": "anyOf", "allOf": "allOf"}

Schema = dict[str, Any]


def closed(schema: Schema) -> Schema:
    try:
        return _closed(schema)
    except (KeyError, TypeError, AttributeError):
        return schema  # Anthropic's own error will say what is wrong with it.


def _closed(schema: Schema) -> Schema:
    left = {**schema}
    kept: Schema = {}
    if "$defs" in left:
        kept["$defs"] = _each_closed(left.pop("$defs"))
    if "$ref" in left:
        return kept | _take(left, "$ref", "description")
    kept |= _take_kind(left) | _take(left, "description", "title")
    types = kept["type"] if isinstance(kept.get("type"), list) else [kept.get("type")]
    if "object" in types:
        left.pop("additionalProperties", None)
        kept |= {"properties": _each_closed(left.pop("properties", {})), "additionalProperties": False}
        kept |= _take(left, "required")
    if "string" in types and left.get("format") in FORMATS:
        kept |= _take(left, "format")
    if "array" in types and "items" in left:
        kept["items"] = _closed(left.pop("items"))
    if "array" in types and left.get("minItems") in (0, 1):
        kept |= _take(left, "minItems")
    if left:
        listed = ", ".join(f"{keyword}: {value}" for keyword, value in left.items())
        kept["description"] = "\n\n".join([*_take(kept, "description").values(), f"{{{listed}}}"])
    return kept


def _take_kind(left: Schema) -> Schema:
    """What kind of value it is: one of some plain values, one of some schemas, or of a type."""
    kind: Schema = {}
    if left.get("enum") and all(map(_is_plain, left["enum"])):
        kind |= _take(left, "enum")
    if _is_plain(left.get("const")):
        kind |= _take(left, "const")
    for keyword, taken_as in CHOICES.items():
        if keyword in left:
            kind[taken_as] = [_closed(choice) for choice in left.pop(keyword)]
    if not kind:
        return {"type": left.pop("type")}
    left.pop("type", None)
    return kind


def _each_closed(schemas: dict[str, Schema]) -> dict[str, Schema]:
    return {name: _closed(schema) for name, schema in schemas.items()}


def _take(schema: Schema, *keywords: str) -> Schema:
    return {keyword: schema.pop(keyword) for keyword in keywords if keyword in schema}


def _is_plain(value: Any) -> bool:
    return not isinstance(value, list | dict)
