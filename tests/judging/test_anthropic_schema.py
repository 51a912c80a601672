"""A user's schema, as Anthropic gets it."""

import pytest

from judging.anthropic_schema import closed

PARTS = [
    {"type": "integer", "minimum": 1, "description": "Out of five", "title": "Score"},
    {"type": "string", "enum": ["pass", "fail"]},
    {"const": None},
    {"type": "object", "enum": [{"a": 1}]},
    {"type": "string", "format": "date"},
    {"type": ["string", "null"], "format": "colour"},
    {"type": "array", "items": {"type": "object", "additionalProperties": True}, "minItems": 1},
    {"type": "array", "minItems": 3},
    {"oneOf": [{"type": "number", "maximum": 3}, {"type": "null"}]},
    {"allOf": [{"$ref": "#/$defs/Quote"}]},
    {"$ref": "#/$defs/Quote", "description": "From the reply", "default": 1},
]
SCHEMA = {
    "type": "object",
    "$defs": {"Quote": {"type": "object", "properties": {"text": {"type": "string", "maxLength": 9}}}},
    "properties": {f"part{number}": part for number, part in enumerate(PARTS)},
    "required": ["part1"],
}


def test_a_keyword_that_anthropic_refuses_goes_into_the_description():
    assert closed(PARTS[0]) == {"type": "integer", "title": "Score", "description": "Out of five\n\n{minimum: 1}"}


def test_objects_are_closed_at_every_depth():
    schema = closed(SCHEMA)
    objects = [schema, schema["$defs"]["Quote"], schema["properties"]["part6"]["items"]]
    assert [each["additionalProperties"] for each in objects] == [False] * 3


@pytest.mark.parametrize("part", [{}, True, {"anyOf": 3}, {"type": "object", "properties": []}])
def test_a_schema_that_makes_no_sense_is_left_for_anthropic_to_refuse(part):
    schema = {"type": "object", "properties": {"odd": part}}
    assert closed(schema) == schema


@pytest.mark.slow
def test_it_is_what_anthropics_sdk_would_send():
    from anthropic import transform_schema

    assert closed(SCHEMA) == transform_schema(SCHEMA)
