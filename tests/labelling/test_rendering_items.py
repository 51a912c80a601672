"""Rival candidates, summaries, passages and whole requests."""

import json

import pytest

from labelling import rendering
from labelling.rendering import render
from tests.labelling.reading import Reader, png, seen

SYSTEM = {"role": "system", "content": "You are a careful assistant. " * 50}


@pytest.mark.parametrize(
    ("formatted", "tag", "rival"),
    [
        ("**Short**", "<strong>", "**Long** " * 10_000),
        ("**Short**", "<strong>", "| a |\n|---|\n| x | ✅ |"),
        ("$x^2$", "<math", r"$\unknown{x}$"),
        ("```py\nif a: b\n```", "<b ", "```py\n" + "if a: b\n" * 1_000 + "```"),
        ('{"a": "one\\ntwo"}', "<dl>", '{"a": "one"}'),
    ],
    ids=["long", "lossy", "maths", "code", "json"],
)
def test_formatting_that_one_candidate_lacks_its_rival_lacks_too(formatted, tag, rival):
    assert all(tag in html for html in rendering.render_alike([formatted, formatted]))
    assert not any(tag in html for html in rendering.render_alike([formatted, rival]))


def test_a_rival_with_nothing_to_format_costs_the_other_nothing():
    assert "<strong>" in rendering.render_alike(["**Bold**", "2*3*4 costs $5 and $10"])[0]


@pytest.mark.parametrize(
    ("value", "line"),
    [
        (
            [SYSTEM, {"role": "user", "content": "Where is\nit?"}, {"role": "assistant", "content": "Here"}],
            "Where is it?",
        ),
        (
            {"messages": [SYSTEM, {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image"}]}]},
            "Hi",
        ),
        ([SYSTEM, {"role": "assistant", "content": "Hello"}], "Hello"),
        ([{"title": "Tides", "page": 3}], "Tides · 3"),
        (["x" * 500], "x" * 139 + "…"),
    ],
)
def test_a_summary_tells_items_apart(value, line):
    assert rendering.summary(json.dumps(value)) == line


def test_passages_are_numbered():
    assert seen(json.dumps(["One.\nMore.", "Two.", "Three."])) == "[1] One.\nMore.[2] Two.[3] Three."


def test_objects_show_their_text_without_escapes():
    passages = [{"id": "7", "text": 'He said "no".\nThen left.', "score": 0.5, "tags": []}]
    assert seen(json.dumps(passages)) == '[1] id"7"textHe said "no".\nThen left.score0.5tags[]'


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png(4)}", "detail": "low"}},
        {"type": "input_image", "image_url": f"data:image/png;base64,{png(4)}"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png(4)}},
        {"inline_data": {"mime_type": "image/png", "data": png(4)}},
        {"type": "text", "text": f"See ![chart](data:image/png;base64,{png(4)})"},
    ],
)
def test_an_inline_image_is_an_image(part):
    reader = Reader(render(json.dumps([{"role": "user", "content": [part]}])))
    assert reader.tags["img"] == 1
    assert "iVBOR" not in reader.text


@pytest.mark.parametrize("address", ["https://example.com/a.png", "data:image/svg+xml;base64,PHN2Zz4=", '"><img>'])
def test_any_other_image_stays_an_address(address):
    reader = Reader(render(json.dumps([{"role": "user", "content": [{"type": "image_url", "image_url": address}]}])))
    assert not reader.tags["img"]
    assert address in reader.text


def test_a_system_prompt_in_its_own_column_is_folded():
    assert "<details" in rendering.render_context("system_prompt", SYSTEM["content"])
    assert "<details" not in rendering.render_context("prompt", SYSTEM["content"])


def test_a_tool_call_is_not_folded_as_a_definition():
    assert "<details" not in render('[{"name": "weather", "parameters": {"city": "Oslo"}}]')


def test_an_answer_beside_a_request_is_not_folded():
    html = render(json.dumps({"messages": [{"role": "user", "content": "Hi"}], "output": "Hello"}))
    assert "Hello" in html
    assert "<details" not in html
