import pytest

from blindcheck.files import Table
from labelling.columns import Guess, guess, verdicts, warning

REPLY = "response.body.choices.0.message.content"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("llmbar/items.jsonl", Guess("pairwise", ["prompt"], ["a", "b"])),
        ("pandalm/items.jsonl", Guess("pairwise", ["prompt", "input"], ["a", "b"])),
        ("nq301/items.jsonl", Guess("grade", ["question"], ["response"], "reference")),
        ("lend-an-ear/items.jsonl", Guess("classify", ["dimension"], ["text"])),
        ("llm-rubric/items.jsonl", Guess("classify", [], ["messages"])),
        ("formats/inspect-log.json", Guess("grade", ["input"], ["output.completion"], "target")),
        ("formats/label-studio.json", Guess("classify", ["data.question"], ["data.answer"])),
        ("formats/langfuse-traces.csv", Guess("classify", ["input"], ["output"])),
        ("formats/langfuse-traces.json", Guess("classify", ["input"], ["output"])),
        ("formats/langsmith-dataset.jsonl", Guess("grade", ["inputs.question"], [], "outputs.answer")),
        ("formats/openai-batch-input.jsonl", Guess("classify", [], ["body.messages"])),
        ("formats/openai-batch-output.jsonl", Guess("classify", [], [REPLY])),
        ("formats/openai-chat.jsonl", Guess("classify", ["messages[:-1]"], ["messages[-1].content"])),
        ("formats/promptfoo-results.json", Guess("classify", ["prompt.raw"], ["response.output"])),
    ],
)
def test_real_files_are_guessed_right_and_raise_no_warning(data, name, expected):
    table = Table(data / name)
    assert guess(table.columns, table.head) == expected
    assert not any(warning(column, table.head) for column in expected.context + expected.candidates)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("Prompt,Response A,Response B,judge_reason", Guess("pairwise", ["Prompt"], ["Response A", "Response B"])),
        ("prompt,chosen,rejected", Guess("pairwise", ["prompt"], ["chosen", "rejected"])),
        ("question,model_a,model_b", Guess("pairwise", ["question"], ["model_a", "model_b"])),
        ("query,gpt-4o,claude-3", Guess("pairwise", ["query"], ["gpt-4o", "claude-3"])),
        ("input,old_output,new_output", Guess("pairwise", ["input"], ["old_output", "new_output"])),
        ("task,answer1,answer2,answer3", Guess("select", ["task"], ["answer1", "answer2", "answer3"])),
        ("question,answer,model_output", Guess("grade", ["question"], ["model_output"], "answer")),
        ("input,actual_output,expected_output", Guess("grade", ["input"], ["actual_output"], "expected_output")),
        (
            "user_input,contexts,response,ground_truth",
            Guess("grade", ["user_input", "contexts"], ["response"], "ground_truth"),
        ),
        ("topic,chat,passages,reply", Guess("classify", ["chat", "passages"], ["reply"])),
        ("conversation,context,response", Guess("classify", ["conversation", "context"], ["response"])),
        (
            "chat_history,question,retrieved_docs,answer",
            Guess("classify", ["chat_history", "question", "retrieved_docs"], ["answer"]),
        ),
        ("query,retrieved_chunks,output", Guess("classify", ["query", "retrieved_chunks"], ["output"])),
        ("prompt,messages,response", Guess("classify", ["prompt"], ["response"])),
        ("text,summary", Guess("classify", ["text"], ["summary"])),
        ("id,Bewertungstext", Guess("classify", [], ["Bewertungstext"])),
        ("id,score", Guess("classify")),
    ],
)
def test_usual_names(columns, expected):
    row = dict.fromkeys(columns.split(","), "A sentence of some six words.")
    assert guess(list(row), [row]) == expected


@pytest.mark.parametrize(
    ("column", "values", "looks_like"),
    [
        ("llmJudgeReason", ["It is fine."], "a verdict"),
        ("outcome", ["PASS", "fail"], "a verdict"),
        ("gold_label", ["cat"], "a verdict"),
        ("helpfulness", ["4", "2.5", "1"], "a score"),
        ("Score", [], "a score"),
        ("model", ["ours-v2"], "a model's name"),
        ("source", ["gpt-4o", "Llama-3-8B"], "a model's name"),
        ("messages", ['[{"role": "assistant", "model": "m1"}]'], "a field named “model”"),
        ("answer", ["4", "12", "7"], None),
        ("expected", ["yes", "no"], None),
        ("prompt", ["Who made GPT-4, and when was it?"], None),
    ],
)
def test_warnings(column, values, looks_like):
    sentence = warning(column, [{column: value} for value in values])
    assert sentence is None if looks_like is None else looks_like in sentence


@pytest.mark.parametrize("judged", ["prediction", "model_answer"])
def test_a_plain_answer_beside_a_models_is_the_reference(judged):
    row = {"question": "Which follows 1?", "answer": ["2", "number 2"], judged: "I think that it is 2."}
    assert guess(list(row), [row]) == Guess("grade", ["question"], [judged], "answer")


def test_verdicts_among_the_items_are_named_and_never_suggested():
    row = {
        "input": "When does it leave?",
        "said": "At nine.",
        "reason": "It gives the time that the timetable has, and nothing else.",
        "success": True,
        "metricsData": [{"name": "Correctness", "threshold": "0.5"}],
        "extra": {"gen_ai.evaluation.score.value": "1"},
    }
    assert verdicts(list(row), [row]) == ["reason", "success", "metricsData", "extra"]
    assert guess(list(row), [row]) == Guess("classify", ["input"], ["said"])
