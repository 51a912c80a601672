"""Labels and verdicts on several questions."""

import json

import pandas as pd
import pytest

from blindcheck import NoRecord
from blindcheck.errors import BadInput
from blindcheck.judges import parse_config
from blindcheck.tables.verdicts import read_verdicts
from tests.library.tables.made import COUNTS, IDS, counts, frame, human, judge, labels, record, verdicts

TONE = {"name": "tone", "rubric": "How is the tone?", "grades": [1, 2, 3], "ordinal": True, "positive": [3]}
JUDGE = {
    "model": "m",
    "mode": "classify",
    "fields": {"candidates": ["response"]},
    "questions": [{"name": "faithful", "rubric": "Is it faithful?"}, TONE],
}


def both(tone=("3", "1")):
    people = [labels(question="faithful"), labels(question="tone", label=human(*tone))]
    judged = [verdicts(question="faithful"), verdicts(question="tone", verdict=human(*tone))]
    return {"labels": pd.concat(people), "verdicts": pd.concat(judged)}


def kappas(found):
    return {name: round(each["kappa"]["estimate"], 3) for name, each in found["questions"].items()}


def test_llm_rubric_gives_its_known_figures(data):
    """Labels and verdicts: LLM-Rubric (Hashemi et al. 2024)."""
    files = {kind: data / "llm-rubric" / f"{kind}_by_question.csv" for kind in ("labels", "verdicts")}
    found = record(**files, positive="3,4")["questions"].values()
    assert [each["n_pos"] for each in found] == [150, 113, 185, 97, 103, 95, 204, 199, 38]
    assert [each["n_neg"] for each in found] == [73, 33, 38, 51, 43, 51, 19, 24, 185]
    known = [0.0666, 0.0287, -0.0463, 0.0046, 0.0086, 0.1070, 0.0117, 0.0707, -0.0482]
    assert [each["kappa"]["estimate"] for each in found] == pytest.approx(known, abs=5e-5)
    assert [place for place, each in enumerate(found) if not each.get("provisional")] == [0, 3, 5]


def test_each_question_has_its_own_answers_and_figures():
    assert kappas(record(**both(("yes", "no")))) == {"faithful": 0.785, "tone": 1}


def test_a_table_may_have_a_row_for_each_item_and_question():
    parts = [frame(id=IDS, question=name, human=human(), judge=said) for name, said in (("a", judge()), ("b", human()))]
    assert kappas(record(pd.concat(parts))) == {"a": 0.785, "b": 1}


def test_one_question_chosen_gives_a_record_of_one():
    found = record(**both(), question="faithful")
    assert (found["agreement"]["counts"], found["question"]["name"]) == (COUNTS, "faithful")


def test_a_column_that_holds_each_items_own_question_is_not_a_role():
    asked = [f"Why {number % 3}?" for number in range(130)]
    assert counts(labels=labels(question=asked), verdicts=verdicts(question=asked)) == COUNTS


def test_verdicts_that_do_not_say_their_question_are_refused():
    with pytest.raises(BadInput, match="verdicts does not say which question"):
        record(labels=both()["labels"], verdicts=verdicts())
    assert counts(labels=both()["labels"], verdicts=verdicts(), question="faithful") == COUNTS


def test_a_question_that_no_label_has_is_refused_by_name():
    with pytest.raises(BadInput, match=r"'style'.*'faithful' and 'tone'"):
        record(**both(), question=["tone", "style"])


def test_a_question_that_the_verdicts_lack_is_refused_by_name():
    with pytest.raises(BadInput, match="no verdict on the question 'tone'"):
        record(labels=both()["labels"], verdicts=verdicts(question="faithful"))


def test_a_pass_that_no_question_has_is_refused():
    with pytest.raises(BadInput, match="'4'"):
        record(**both(), positive="3,4")


def test_too_few_labels_on_every_question_give_provisional_figures_for_each():
    with pytest.raises(NoRecord) as short:
        record(**{kind: rows[rows.item_id.isin(IDS[:40])] for kind, rows in both(("yes", "no")).items()})
    assert {name: each["n"] for name, each in short.value.figures["questions"].items()} == {"faithful": 40, "tone": 40}


def test_not_applicable_leaves_the_item_out_and_is_an_error_of_the_judge_elsewhere():
    people, said = ["Not applicable", *human()[1:]], [*judge()[:2], "not applicable", *judge()[3:]]
    assert counts(frame(human=people, judge=said)) == COUNTS | {"tp": 56, "fn": 8}


def test_a_judge_file_gives_each_questions_answers():
    found = record(**both(), judge=JUDGE)
    assert kappas(found) == {"faithful": 0.785, "tone": 1}
    assert (found["questions"]["tone"]["classes"], found["config_hash"]) == (["1", "2", "3"], parse_config(JUDGE).hash)


def test_labels_for_a_question_that_the_judge_lacks_are_refused_by_name():
    files = both()
    files["labels"] = pd.concat([files["labels"], labels(question="style")])
    with pytest.raises(BadInput, match="'style', which the judge file does not ask"):
        record(**files, judge=JUDGE)


def test_a_question_of_the_judge_with_no_labels_is_refused_by_name():
    with pytest.raises(BadInput, match="no label on the question 'tone'"):
        record(labels=labels(question="faithful"), verdicts=both()["verdicts"], judge=JUDGE)


def test_what_the_judge_command_writes_for_several_questions_is_read(tmp_path):
    def part(value):
        return {"verdicts": [{"order": 1, "draw": 0, "value": value}]}

    rows = zip(IDS, judge(), human("3", "1"), strict=True)
    lines = [{"id": id, "questions": {"faithful": part(one), "tone": part(other)}} for id, one, other in rows]
    (tmp_path / "out.jsonl").write_text("\n".join(map(json.dumps, lines)))
    found = record(labels=both()["labels"], verdicts=tmp_path / "out.jsonl", positive=["pass", "3"])
    assert kappas(found) == {"faithful": 0.785, "tone": 1}


def test_an_upload_gives_each_rows_question_and_reason(tmp_path):
    (tmp_path / "v.csv").write_text("item_id,question,verdict,reason\n1,tone,3,warm\n1,faithful,pass,true\n2,tone,1,\n")
    (run,) = read_verdicts(tmp_path / "v.csv", parse_config(JUDGE)).values()
    assert list(run.rows()) == [
        ("1", 1, 0, "pass", "true", "faithful"),
        ("1", 1, 0, "3", "warm", "tone"),
        ("2", 1, 0, "1", "", "tone"),
    ]
    assert run.calls.keys() == {"1", "2"}


def test_an_upload_that_says_an_item_flipped_is_not_read_as_if_none_had(tmp_path):
    (tmp_path / "v.csv").write_text("item_id,verdict,consistent\n1,pass,true\n2,pass,false\n")
    with pytest.raises(BadInput, match="line 3 says under 'consistent' that the judge flipped"):
        read_verdicts(tmp_path / "v.csv", ["pass", "fail"])


def test_the_command_prints_every_question_and_narrows_to_some(cli, tmp_path):
    for kind, rows in both(("yes", "no")).items():
        rows.to_csv(tmp_path / f"{kind}.csv", index=False)
    command = ["validate", "--labels", "labels.csv", "--verdicts", "verdicts.csv", "--min-kappa", "0.9"]
    whole = cli(*command)
    assert (whole.returncode, "faithful" in whole.stdout, "tone" in whole.stdout) == (1, True, True)
    assert cli(*command, "--question", "tone").returncode == 0
