"""Files as other programs save them."""

import io
import json
import zipfile

import pytest

from blindcheck.errors import BadInput
from blindcheck.files import read_items
from tests.library.files.test_workbook import workbook


@pytest.mark.parametrize("title", ["", "Answers of March\n"])
@pytest.mark.parametrize(
    "odd",
    [{5: '"Blue Door" is a novel'}, {90: '"Blue Door" is a novel'}, {90: '"Cut sho', 105: 'It is 27"'}],
    ids=["early", "late", "open and closed"],
)
def test_a_quotation_mark_anywhere_in_plain_tsv_is_text(read, odd, title):
    answers = [odd.get(number, "plain") for number in range(130)]
    content = title + "id\tanswer\tlabel\n" + "".join(f"{n}\t{answer}\tpass\n" for n, answer in enumerate(answers))
    assert [row["answer"] for row in read(content, "a.tsv")] == answers


def test_quotes_escaped_with_a_backslash_are_named(read):
    with pytest.raises(BadInput, match=r"line 2 .*backslash"):
        read('id,text\n1,"he said \\"hi\\" ok"\n')


def test_a_surveys_further_header_rows_are_no_items(read):
    content = (
        'ResponseId,Q1\nResponse ID,What was said?\n"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}"\nR_1,Hi\n'
    )
    assert read(content) == [{"ResponseId": "R_1", "Q1": "Hi"}]


def test_a_row_of_averages_is_named(read):
    with pytest.raises(BadInput, match="line 3 looks like a total"):
        read("id,human,judge\n1,0,1\nAverage,0.5,50%\n")


def resaved(content, old, new):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(buffer, "w") as after:
        for name in before.namelist():
            after.writestr(
                name, before.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>").replace(old, new)
            )
    return buffer.getvalue()


@pytest.mark.parametrize(("saved", "text"), [(b"<v></v>", "=1+1"), (b"<v>0</v>", "=1+1"), (b"<v>2</v>", "2")])
def test_a_formula_that_was_never_calculated_is_its_text(read, saved, text):
    content = resaved(workbook(Items=[["id", "text"], [1, "=1+1"]]), b"<v></v>", saved)
    assert read(content, "a.xlsx") == [{"id": "1", "text": text}]


@pytest.mark.parametrize(
    ("document", "rows"),
    [
        ({"q0": {"in": "a"}, "q1": {"in": "b"}}, [{"id": "q0", "in": "a"}, {"id": "q1", "in": "b"}]),
        ({"q0": {"in": "a"}, "q1": {"x": [{}]}}, [{"id": "q0", "in": "a"}, {"id": "q1", "x": "[\n  {}\n]"}]),
        ({"q0": {"id": "a"}, "q1": {"id": "b"}}, [{"key": "q0", "id": "a"}, {"key": "q1", "id": "b"}]),
        ({"q0": "pass", "q1": "fail"}, [{"id": "q0", "value": "pass"}, {"id": "q1", "value": "fail"}]),
        (
            {"kim": {"q0": "x", "q1": "y"}, "lee": {"q1": "z", "q2": "x"}},
            [{"id": "q0", "kim": "x"}, {"id": "q1", "kim": "y", "lee": "z"}, {"id": "q2", "lee": "x"}],
        ),
        ({"kim": {"q0": {"a": "x"}}}, [{"id": "q0", "kim": '{\n  "a": "x"\n}'}]),
        ({"id": {"0": "a"}, "text": {"0": "b"}}, [{"key": "0", "id": "a", "text": "b"}]),
        (
            {"testRunData": {"testCases": [{"name": "t", "input": "a"}], "metricsScores": [{"metric": "m"}]}},
            [{"id": "t", "name": "t", "input": "a"}],
        ),
    ],
    ids=["by id", "by id, with a list", "own id", "one value", "by rater", "by rater, nested", "pandas", "DeepEval"],
)
def test_json_that_is_no_plain_list(read, document, rows):
    assert read(json.dumps(document), "a.json") == rows


@pytest.mark.parametrize(
    ("turn", "shown"),
    [({"refusal": "I cannot."}, "I cannot."), ({"refusal": None, "tool_calls": [{"name": "book"}]}, '"name": "book"')],
)
def test_a_turn_without_content_gives_what_the_model_did(save, turn, shown):
    path = save(json.dumps({"messages": [{"role": "assistant", "content": None, **turn}]}), "a.jsonl")
    ((_, fields),) = read_items(path, ["messages[-1].content"])
    assert shown in fields["messages[-1].content"]


def trace(*spans):
    listed = [
        {
            "traceId": "t",
            "spanId": f"s{number}",
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in span.items()],
        }
        for number, span in enumerate(spans)
    ]
    return json.dumps({"resourceSpans": [{"resource": {}, "scopeSpans": [{"scope": {}, "spans": listed}]}]})


def said(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "span",
    [
        {"gen_ai.input.messages": said("user", "When?"), "gen_ai.output.messages": said("assistant", "At 9.")},
        {"input.value": "When?", "output.value": "At 9.", "openinference.span.kind": "CHAIN"},
        {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "When?", "gen_ai.completion.0.content": "At 9."},
    ],
)
def test_each_span_with_a_models_output_is_an_item(save, name, span):
    tool = {"output.value": "9", "openinference.span.kind": "TOOL"}
    path = save(trace({"http.method": "GET"}, tool, span), name)
    assert list(read_items(path, ["input", "output"])) == [("s2", {"input": "When?", "output": "At 9."})]


def test_traces_without_content_say_so(read):
    with pytest.raises(BadInput, match="no span holds a model's output"):
        read(trace({"gen_ai.request.model": "m"}), "a.json")
