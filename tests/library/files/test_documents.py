import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck.errors import BadInput
from blindcheck.files import Table, dump, read_items, scanner

ONE, TWO = '{"id": 7, "n": 1.50, "t": "NA"}', '{"id": "007", "n": 1e-7, "t": "é"}'
FERRY, ANSWER = "When does the Larkfield ferry leave?", "The Larkfield ferry leaves at 9:00."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", f"\ufeff{ONE}\r\n\r\n{TWO}"),
        ("a.json", f"{ONE}\n{TWO}\n"),
        ("a.txt", f"{ONE}\n{TWO}\n"),
        ("a.json", f"[{ONE},\n{TWO}]"),
        ("a.jsonl", f"[{ONE}, {TWO}]"),
        ("a.json", f'{{"tags": ["x"], "cost": NaN, "tests": [{ONE}, {TWO}]}}'),
        ("a.json", f'{{"models": [{{"a": 1}}], "data": [{ONE}, {TWO}]}}'),
    ],
)
def test_rows_are_found_and_numbers_stay_as_typed(read, name, content):
    assert read(content, name) == [{"id": "7", "n": "1.50", "t": "NA"}, {"id": "007", "n": "1e-7", "t": "é"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", f"{ONE}\n\n{TWO[:-1]}\n", "line 3 is not valid JSON"),
        ("a.jsonl", f"{ONE}\n[1]\n", "line 2 is not an object"),
        ("a.json", f"[{ONE}, 5]", "row 2 is not an object"),
        ("a.json", f"[{ONE},\n{TWO}", "line 2 .* ends too early"),
        ("a.json", f"[{ONE}]\n[{TWO}]", "line 2 goes on after the end"),
        ("a.json", f'{{"train": [{ONE}], "test": [{TWO}]}}', "several lists .* 'train', 'test'"),
        ("a.json", '{"id": [1], "text": ["a"]}', "no list of rows"),
        ("a.json", "[]", "has no rows"),
        ("a.jsonl", "\n{}\n", "has no rows"),
    ],
)
def test_a_fault_is_named(read, name, content, message):
    with pytest.raises(BadInput, match=message):
        read(content, name)


def test_nul_and_half_a_surrogate_pair_are_replaced(read):
    assert read(r'{"t": "a\u0000b\ud83d \ud83d\ude42"}', "a.jsonl") == [{"t": "a\ufffdb\ufffd 🙂"}]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\\né🙂', max_size=30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=2), inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(st.fixed_dictionaries({"v": VALUES}), min_size=1, max_size=4), st.floats(), st.integers(1, 40))
def test_it_does_not_matter_where_the_chunks_end(tmp_path_factory, rows, figure, chunk):
    path = tmp_path_factory.getbasetemp() / "chunks.json"
    path.write_text(json.dumps({"before": figure, "rows": rows, "after": figure}, indent=1))
    with mock.patch.object(scanner, "CHUNK", chunk):
        assert [json.loads(dump(row)) for _, row in Table(path)] == rows


@pytest.mark.parametrize(
    ("name", "key", "question", "answer"),
    [
        ("inspect-log.json", "q1", "input", "output.completion"),
        ("label-studio.json", "1", "data.question", "data.answer"),
        ("langfuse-traces.csv", "trace-1", "input.question", "output"),
        ("langfuse-traces.json", "trace-1", "input.question", "output"),
        ("openai-chat.jsonl", "1", "messages.1.content", "messages[-1].content"),
        ("promptfoo-results.json", "r0", "vars.question", "response.output"),
    ],
)
def test_other_tools_exports_need_no_reshaping(data, name, key, question, answer):
    assert next(read_items(data / "formats" / name, [question, answer])) == (key, {question: FERRY, answer: ANSWER})


def test_a_batch_is_known_by_its_custom_ids(data):
    reply = "response.body.choices[0].message.content"
    items = read_items(data / "formats" / "openai-batch-output.jsonl", [reply], optional=[reply])
    assert list(items) == [("q1-o1-d0", {reply: '{"verdict": "A"}'}), ("q1-o2-d0", {reply: ""})]


def test_each_of_inspects_epochs_is_an_item(save):
    samples = [{"id": 1, "epoch": epoch, "output": {"completion": f"try {epoch}"}} for epoch in (1, 2)]
    path = save(json.dumps({"samples": samples, "reductions": [{"samples": []}]}), "log.json")
    assert [key for key, _ in read_items(path, ["output.completion"])] == ["1", "1_epoch_2"]


def test_a_failed_request_of_a_batch_has_an_empty_reply(data):
    reply = "response.body.choices.0.message.content"
    items = read_items(data / "formats" / "openai-batch-output.jsonl", [reply])
    assert [fields[reply] for _, fields in items] == ['{"verdict": "A"}', ""]


def span_of(attributes):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"spanId": "1", "traceId": "2", "attributes": pairs}
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.prompt.0.user": "Why?", "gen_ai.completion.0.content": "So."},
        {"llm.prompts.0.prompt.text": "Why?", "llm.choices.0.completion.text": "So."},
        {
            "llm.input_messages.0.message.content": "Why?",
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.contents.0.message_content.type": "text",
            "llm.output_messages.0.message.contents.0.message_content.text": "So.",
        },
    ],
    ids=["OpenLLMetry's completions", "OpenInference's completions", "OpenInference's parts"],
)
def test_a_spans_texts_are_read_however_they_are_numbered(save, attributes):
    items = read_items(save(span_of(attributes), "traces.json"), ["input", "output"])
    assert list(items) == [("1", {"input": "Why?", "output": "So."})]
