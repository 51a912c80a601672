import json

import pytest

from blindcheck import BadInput, NoRecord
from blindcheck.tables.verdicts import read_verdicts
from tests.library.tables.made import COUNTS, IDS, PAIRS, counts, human, labels, record, suggestion

ITEMS = [(id, *pair) for id, pair in zip(IDS, PAIRS, strict=True)]


@pytest.fixture
def save(tmp_path):
    def write(document):
        (tmp_path / "export.json").write_text(json.dumps(document))
        return tmp_path / "export.json"

    return write


def promptfoo(id, passed, **more):
    graded = {"pass": passed, "score": 0.9 if passed else 0.2, "reason": "Why.", "assertion": {"type": "llm-rubric"}}
    results = [{"pass": False, "score": 0, "assertion": {"type": "contains"}}, graded | more]
    row = {"id": id, "testIdx": 0, "promptId": "p", "success": False, "score": int(passed)}
    return row | {"gradingResult": {"componentResults": results}}


def deepeval(id, passed, **more):
    metric = {"name": "Correctness", "success": passed, "score": 0.9 if passed else 0.2, "reason": "Why."}
    return {"name": id, "metricsData": [metric | more]}


def inspect(id, passed):
    return {"id": id, "epoch": 1, "scores": {"qa": {"value": "C" if passed else "I", "explanation": "Why."}}}


JUDGES = {
    "promptfoo": {"results": {"results": [promptfoo(id, passed) for id, _, passed in ITEMS]}},
    "DeepEval": {"testRunData": {"testCases": [deepeval(id, passed) for id, _, passed in reversed(ITEMS)]}},
    "Inspect": {"samples": [inspect(id, passed) for id, _, passed in ITEMS]},
}


@pytest.mark.parametrize("tool", JUDGES)
@pytest.mark.parametrize("words", [("pass", "fail"), (1, 0), ("Yes", "No")])
def test_a_tools_pass_is_read_in_the_peoples_words(save, tool, words):
    made = record(labels=labels(label=human(*words)), verdicts=save(JUDGES[tool]))
    assert (made["agreement"]["counts"], made["clusters"]) == (COUNTS, None)


def test_words_that_are_no_usual_pair_must_be_declared(save):
    files = {"labels": labels(label=human("good", "poor")), "verdicts": save(JUDGES["Inspect"]), "positive": "good"}
    suggestion(**files, match="share no value")
    assert counts(**files, read_as={"pass": "good", "fail": "poor"}) == COUNTS


@pytest.mark.parametrize("tool", JUDGES)
def test_a_tools_own_scores_are_never_taken_for_labels(save, tool):
    with pytest.raises(BadInput, match="the people's labels were not found"):
        record(save(JUDGES[tool]))


@pytest.mark.parametrize("tool", JUDGES)
def test_an_export_can_be_uploaded_with_its_reasons(save, tool):
    (run,) = read_verdicts(save(JUDGES[tool]), ["pass", "fail"]).values()
    assert ("q0", 1, 0, "pass", "Why.") in run.rows()


def test_a_threshold_takes_the_place_of_the_tools_own(save):
    assert counts(labels=labels(), verdicts=save(JUDGES["DeepEval"]), threshold=0.1)["fp"] == 65


@pytest.mark.parametrize(
    "rows",
    [
        [promptfoo("q0", False, metadata={"graderError": True})],
        {"testCases": [deepeval("q0", False, error="Timed out")]},
    ],
)
def test_a_graders_error_is_no_verdict(save, rows):
    (run,) = read_verdicts(save(rows), ["pass", "fail"]).values()
    assert run.verdicts("q0")[0].value is None


def test_label_studio_holds_both_sides_and_skips_are_no_labels(save):
    def answer(passed, **more):
        return {"result": [{"from_name": "ok", "value": {"choices": ["pass" if passed else "fail"]}}], **more}

    tasks = [
        {
            "id": 900 + number,
            "data": {"id": id, "topic": number % 2},
            "annotations": [answer(gold, completed_by=7), answer(not gold, completed_by=8, was_cancelled=True)],
            "predictions": [answer(passed, model_version="v1")],
        }
        for number, (id, gold, passed) in enumerate(ITEMS)
    ]
    made = record(save(tasks), group_by="data.topic")
    assert (made["agreement"]["counts"], made["judge"], made["rows"]["items"]["id"]) == (COUNTS, "v1", IDS)
    assert (made["raters"]["n_people"], len(made["groups"])) == (1, 2)


def test_langfuse_asks_which_of_several_scores_is_meant(save):
    def score(id, source, name, value):
        row = {"id": f"{id}{name}", "traceId": id, "source": source, "name": name, "dataType": "BOOLEAN"}
        return row | {"value": int(value), "userId": id, "authorUserName": "Kim"}

    rows = [score(id, "ANNOTATION", "right", gold) for id, gold, _ in ITEMS]
    rows += [score(id, "EVAL", name, passed) for id, _, passed in ITEMS for name in ("right-judge", "tone-judge")]
    assert suggestion(save(rows)) == "--column judge=right-judge"
    made = record(save(rows), column={"judge": "right-judge"})
    assert (made["agreement"]["counts"], made["raters"]["n_people"]) == (COUNTS, 1)


@pytest.mark.parametrize("name", ["label-studio.json", "langfuse-scores.csv", "langfuse-scores.json"])
def test_the_samples_with_both_sides_give_provisional_figures(data, name):
    with pytest.raises(NoRecord) as refusal:
        record(data / "formats" / name)
    assert (refusal.value.figures["n"], refusal.value.figures["n_unresolved"]) == (1, 0)


@pytest.mark.parametrize(
    ("name", "first"), [("inspect-log.json", ("q1", "pass")), ("promptfoo-results.json", ("r0", "pass"))]
)
def test_the_samples_with_verdicts_are_read(data, name, first):
    (run,) = read_verdicts(data / "formats" / name, ["pass", "fail"]).values()
    assert next(run.rows())[::3] == first


@pytest.mark.parametrize(("odd", "value"), [("n/a", None), ("１", "pass")])
def test_a_boolean_that_is_not_true_is_not_therefore_false(save, odd, value):
    row = {"traceId": "t", "source": "EVAL", "name": "ok", "dataType": "BOOLEAN", "value": odd}
    (run,) = read_verdicts(save([row]), ["pass", "fail"]).values()
    assert run.verdicts("t")[0].value == value
