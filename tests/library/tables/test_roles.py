import json

import pytest

from blindcheck import BadInput
from blindcheck.files import Table
from blindcheck.tables.options import Files, Options
from blindcheck.tables.preview import preview
from tests.library.tables.made import COUNTS, IDS, counts, frame, human, judge, labels, record, suggestion, verdicts


def test_plain_names_are_taken_and_said():
    made = record(frame(human_label=human(), gpt4_verdict=judge(), judge_reason="Fine.", judge_latency=3))
    assert made["agreement"]["counts"] == COUNTS
    assert "'human_label' taken as the people's labels" in made.notes[0] and "'gpt4_verdict'" in made.notes[1]


@pytest.mark.parametrize(
    ("columns", "likely"),
    [
        ({"my_verdict": human(), "judge_verdict": judge()}, "--column human=my_verdict"),
        ({"pred": judge(), "truth": human()}, "--column human=truth --column judge=pred"),
        ({"kim": human(), "lee": human(), "judge": judge()}, "--column human=kim --column human=lee"),
        ({"human_tone": human(), "human_facts": judge("x", "y"), "judge": judge()}, "--column human=human_tone"),
    ],
)
def test_other_names_are_refused_with_what_would_probably_work(columns, likely):
    assert suggestion(frame(**columns)) == likely
    assert counts(frame(**columns), column=likely.split()[1::2]) == COUNTS


def test_answers_that_people_and_models_wrote_are_no_labels():
    assert suggestion(frame(human_answer=human("yes", "no"), gpt_answer=judge("yes", "no")))


def test_files_given_in_each_others_place_are_refused():
    assert suggestion(labels=verdicts(), verdicts=labels())


def test_one_column_cannot_be_both_sides():
    with pytest.raises(BadInput, match="cannot hold both"):
        record(frame(judge=judge()), column={"human": "judge", "judge": "judge"})


def test_a_numbered_column_for_each_rater_is_plain():
    wide = frame(id=IDS, annotator1=human(), annotator2=human(), annotator3=judge())
    for made in (record(labels=wide, verdicts=verdicts()), record(wide.assign(judge=judge()))):
        assert (made["agreement"]["counts"], made["raters"]["n_people"]) == (COUNTS, 3)


def test_the_raters_column_may_be_named_annotator():
    twice = frame(id=IDS * 2, annotator=[1] * 130 + [2] * 130, label=human() * 2)
    assert record(labels=twice, verdicts=verdicts())["raters"]["n_people"] == 2


def test_a_table_may_have_a_row_for_each_rater_but_one_verdict_for_each_item():
    twice = frame(id=IDS * 2, rater=["kim"] * 130 + ["lee"] * 130, human=human() * 2)
    assert counts(twice.assign(judge=judge() * 2)) == COUNTS
    with pytest.raises(BadInput, match="different verdicts"):
        record(twice.assign(judge=judge() + human()))


def test_a_column_for_each_judge():
    table = frame(human=human(), old=human(), new=judge())
    made = record(table, column={"judge": ["old", "new"]}, judge_name="new")
    assert (made["agreement"]["counts"], len(made["judges"])) == (COUNTS, 2)


def test_paths_reach_into_a_file_and_a_frame(tmp_path):
    rows = [{"a": {"b": [one]}, "c": {"d": other}} for one, other in zip(human(), judge(), strict=True)]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    for table in (rows, tmp_path / "rows.json"):
        assert counts(table, column={"human": "a.b[0]", "judge": "c.d"}) == COUNTS


def test_json_keyed_by_rater_beside_json_keyed_by_id(tmp_path):
    by_id = dict(zip(IDS, human(), strict=True))
    (tmp_path / "people.json").write_text(json.dumps({"rater_1": by_id, "rater_2": by_id}))
    (tmp_path / "judge.json").write_text(json.dumps(dict(zip(IDS, judge(), strict=True))))
    made = record(labels=tmp_path / "people.json", verdicts=tmp_path / "judge.json")
    assert (made["agreement"]["counts"], made["raters"]["n_people"]) == (COUNTS, 2)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("human=humen", "no column 'humen'. Did you mean 'human'"),
        ("rater=who", "no column 'who'"),
        ("id=key", "no column 'key'"),
        ("order=human", "none of these files"),
        ("people=human", "The roles are"),
        ("human", "ROLE=PATH"),
    ],
)
def test_a_slip_in_column_is_named(column, message):
    with pytest.raises(BadInput, match=message):
        record(frame(human=human(), judge=judge()), column=[column])


def test_a_preview_lists_what_is_unclear_and_does_not_raise(tmp_path):
    frame(question_id=IDS, mine=human(), judge=judge()).to_csv(tmp_path / "upload", index=False)
    files = Files(table=Table(tmp_path / "upload", "sheet.csv"))
    shown = preview(files)
    (file,) = shown.files
    assert (file.name, file.roles, shown.cluster) == ("sheet.csv", {"judge": ["judge"]}, "question_id")
    assert [(doubt.role, doubt.likely) for doubt in file.unclear] == [("human", ["mine"])]
    assert file.columns[1].samples == ["pass", "fail"]
    assert not shown.is_clear and preview(files, Options(column={"human": ["mine"]})).is_clear


def test_a_rater_who_starts_after_the_first_rows_is_not_left_out():
    wide = frame(RATER1=human() * 2, RATER2=[None] * 250 + human()[-10:], judge=judge() * 2)
    assert record(wide)["raters"]["n_people"] == 2
