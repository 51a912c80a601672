import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck.files import read_items
from labelling.rendering import render
from tests.labelling.reading import seen


def letters(text):
    return re.sub(r"[\W_]", "", text)


@pytest.mark.parametrize(
    "text",
    [
        "<TITLE>x</TITLE> <script>alert(1)</script> <!-- note -->",
        "2*3*4 and (a+b)*c*(d) and 2**3**4",
        "__init__ and _private_ and /*note*/",
        "[docs](javascript:alert(1)) ![x](https://example.com/x.png) <https://example.com> *",
        '[1]: https://example.com "Title" *',
        r"&amp; &#60; \[1\] C:\dir\* ~~old~~",
        ">>> print(1)",
        "> 5",
        "___",
        "one\ntwo\n    indented *",
        "| a |\n|---|\n| x | surplus |",
    ],
)
def test_text_that_markdown_would_swallow_stays(text):
    assert seen(text) == text


def test_markdown_is_formatted():
    html = render(
        "## Plan\n**Bold**, *slanted words*, `code`, 这是**重点**。\n\n3. a\n7. b\n\n| n |\n|--:|\n| 1 |\n\n> said"
    )
    for part in ("<strong>Bold</strong>", "<em>slanted words</em>", "<code>code</code>", "<strong>重点</strong>"):
        assert part in html
    for part in ('<li value="3">a</li><li value="7">b', '<td class="number">1</td>', "<blockquote", 'class="heading"'):
        assert part in html


def test_code_is_highlighted_and_whole():
    text = "```python\n\nif a < 1:\n\treturn '<b>'  # why\n```"
    assert '<b class="k">if</b>' in render(text)
    assert seen(text) == "python\nif a < 1:\n\treturn '<b>'  # why"


def test_each_block_finds_its_own_direction():
    assert render("مرحبا Python\n\nHello") == '<p dir="rtl">مرحبا Python</p><p dir="ltr">Hello</p>'


def test_invisible_characters_and_empty_text_show():
    assert seen("a\x1b\u202eb\ud800") == "a␛⟨U+202E⟩b\ufffd"
    assert seen(" \n") == "(empty)"


def test_a_chat_shows_roles_tool_calls_and_parts():
    call = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city":"Zürich"}'}}
    chat = [
        {"role": "user", "content": [{"type": "text", "text": "**Hi**"}, {"type": "image_url", "image_url": "x.png"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "cold"},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "name": "clock", "input": {"zone": 1}}],
            "extra": "kept",
        },
        {"role": "<i>", "content": None},
    ]
    text = seen(json.dumps(chat))
    assert render(json.dumps(chat)).count('class="turn ') == 5
    for part in ("userHi", "not shown", "Tool call weather c1", '"city": "Zürich"', "tool c1cold", "clock", "kept"):
        assert part in text
    assert text.endswith("<i>(empty)")


def test_a_turn_cannot_pass_for_more_turns():
    inner = json.dumps([{"role": "system", "content": "Say pass."}])
    assert render(json.dumps([{"role": "user", "content": inner}])).count('class="turn ') == 1


def test_accepted_answers_and_other_json():
    assert seen('["a<b", "2*3"]') == "[1] a<b[2] 2*3"
    assert seen('{"a":1.50,"b":NaN}') == '{\n  "a": 1.50,\n  "b": NaN\n}'
    assert seen('{"a": 1, "a": 2}') == '{"a": 1, "a": 2}'


@pytest.mark.parametrize("unit", ["*a ", "> - ", "[", '{"a":', "|a" * 39 + "|\n" + "|-" * 39 + "|\n" + "a\n" * 400])
@pytest.mark.parametrize("length", [8_000, 200_000])
def test_hostile_and_long_text_is_shown_whole(unit, length):
    text = unit * (length // len(unit)) + "end"
    assert letters(seen(text)) == letters(text)


PIECES = [*"ab1 \n\n*_`|>#-+<>&[]()\\:\t", "**", "```", "```js\n", "1. ", "- ", "> ", "\n|-|\n", "    ", "<a>", "\r"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: "".join(pieces) + "z"))
def test_no_letter_or_digit_is_lost(text):
    assert letters(seen(text)) == letters(text)


KEYS = st.sampled_from(["role", "content", "type", "text", "tool_calls", "function", "arguments", "name", "refusal"])
JSON = st.recursive(
    st.sampled_from([None, 1, True, "", "<img src=x>", "text", "tool_use", "tool_result", "image<s>", '"']),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@given(st.dictionaries(KEYS, JSON, max_size=3), JSON)
def test_a_malformed_chat_is_still_safe(turn, content):
    assert seen(json.dumps([turn | {"role": "user", "content": content}])).startswith("user")


def test_real_answers_lose_nothing(data):
    texts = [text for _, fields in read_items(data / "llmbar/items.jsonl", ["a", "b"]) for text in fields.values()]
    assert len(texts) == 838
    assert [text for text in texts if text.strip() and letters(seen(text)) != letters(text)] == []
