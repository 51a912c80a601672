"""What `blindcheck.compare` makes of its input."""

import json

import pytest

from blindcheck import BadInput, compare
from blindcheck.tables.options import Unclear
from tests.library.comparing.made import preferences, save, scored, table, without


def estimates(found):
    return pytest.approx((found.raw.estimate, found.corrected.estimate))


def suggestion(*files, **options):
    with pytest.raises(Unclear) as refusal:
        compare(*files, **options)
    return refusal.value.flags


def test_labels_correct_a_judge_that_favours_one_system():
    found = compare(table(), baseline="old")
    assert (found.answer, estimates(found)) == ("better", (0.3, 0.2))


def test_changing_the_baseline_mirrors_the_result():
    forth, back = compare(table(), baseline="old"), compare(table(), baseline="new")
    assert back.answer == "worse"
    assert (back.corrected.lower, back.corrected.upper) == pytest.approx(
        (-forth.corrected.upper, -forth.corrected.lower)
    )


@pytest.mark.parametrize("rows", [table(labelled=0), without(table(), "human")])
def test_no_winner_is_named_without_labels(rows):
    found = compare(rows, baseline="old")
    assert (found.answer, found.corrected, found.raw.estimate) == ("unclear", None, pytest.approx(0.3))


def test_outputs_are_matched_by_id_and_not_by_place():
    rows = table()
    assert estimates(compare(rows[::2] + rows[::-2], baseline="old")) == (0.3, 0.2)


def test_items_with_no_partner_are_counted():
    rows = table(410)
    found = compare(rows[:800] + rows[800:806:2] + rows[807::2], baseline="old")
    assert (found.only_in_baseline, found.only_in_other, found.on(None).difference.pairs) == (3, 7, 400)
    assert "3 items that only “old” has and 7 items that only “new” has" in str(found)


def test_a_pair_with_one_label_counts_as_unlabelled():
    rows = table()
    rows[0]["human"] = ""
    found = compare(rows, baseline="old")
    assert found.corrected.n == 99
    assert "Only one output has a label in 1 pair" in str(found)


def test_an_unanswered_verdict_is_no_pass_and_is_counted():
    rows = table()
    rows[1]["judge"] = ""
    found = compare(rows, baseline="old")
    assert (found.raw.estimate, found.on(None).unanswered) == (pytest.approx(119 / 400), 1)


def test_a_pair_to_which_the_question_does_not_apply_is_a_tie():
    rows = table(labelled=400)
    rows[1] |= {"judge": "not applicable", "human": "not applicable"}
    assert estimates(compare(rows, baseline="old")) == (0.3, 0.2)


def test_a_repeated_output_is_refused():
    with pytest.raises(BadInput, match="repeats the system and the id 'q0'"):
        compare([*table(), table()[0]], baseline="old")


def test_a_third_system_must_be_chosen_or_left():
    rows = table() + table(names=("old", "third"))[1::2]
    assert suggestion(rows, baseline="old") == ["--other", "new"]
    assert compare(rows, baseline="new", other="third").raw.estimate == 0


def test_an_unknown_baseline_is_told_the_systems():
    with pytest.raises(BadInput, match="the systems are 'old' and 'new'"):
        compare(table(), baseline="main")


def test_columns_may_have_other_names():
    rows = [{"k": row["id"], "model": row["system"], "j": row["judge"], "h": row["human"]} for row in table()]
    columns = {"id": "k", "judge": "j", "human": "h"}
    assert suggestion(rows, baseline="old", column=columns) == ["--column", "system=model"]
    assert estimates(compare(rows, baseline="old", column=columns | {"system": "model"})) == (0.3, 0.2)


def test_a_column_that_may_hold_labels_is_not_passed_over_in_silence():
    rows = [without([row], "human")[0] | {"my_label": row["human"]} for row in table()]
    assert "--column human=my_label" in str(compare(rows, baseline="old"))


def test_ids_of_outputs_are_not_taken_for_ids_of_inputs():
    """Two systems that gave the same answer share its id, so those ids would pair only what is equal."""
    rows = [row | {"question_id": row["id"], "id": row["id"] + row["judge"]} for row in table()]
    assert suggestion(rows, baseline="old") == ["--column", "id=question_id"]


@pytest.mark.parametrize("labelled", [100, 0])
def test_scores_need_a_threshold(labelled):
    rows = [row | {"judge": 0.9 if row["judge"] == "pass" else 0.2} for row in table(labelled=labelled)]
    assert suggestion(rows, baseline="old")[0] == "--threshold"
    assert compare(rows, baseline="old", threshold=0.9).raw.estimate == pytest.approx(0.3)


def test_grades_are_cut_at_the_positive_ones():
    grade = {"pass": 4, "fail": 2, "": ""}
    rows = [row | {"judge": grade[row["judge"]], "human": grade[row["human"]]} for row in table()]
    assert estimates(compare(rows, baseline="old", scale="1-5", positive="4,5")) == (0.3, 0.2)


def test_several_raters_settle_on_their_majority():
    rows = [row | {"kim": row["human"], "lee": row["human"], "sam": row["human"] and "fail"} for row in table()]
    wide = compare(without(rows, "human"), baseline="old", column={"human": ["kim", "lee", "sam"]})
    long = [row | {"rater": name, "human": row[name]} for row in rows for name in ("kim", "lee", "sam")]
    assert estimates(wide) == (0.3, 0.2)
    assert compare(without(long, "kim", "lee", "sam"), baseline="old").corrected == wide.corrected


def test_labels_on_only_the_pairs_that_the_judge_tells_apart_are_refused():
    rows = [row | {"human": row["human"] if 5 <= int(row["id"][1:]) % 10 < 8 else ""} for row in table(400, 400)]
    with pytest.raises(BadInput, match="no random sample"):
        compare(rows, baseline="old")


def test_a_weighted_sample_is_refused():
    rows = [row | {"inclusion_prob": 0.5 if row["judge"] == "pass" else 0.1} for row in table()]
    with pytest.raises(BadInput, match="simple random sample"):
        compare(rows, baseline="old")


def test_clusters_are_found_and_widen_the_interval():
    rows = [row | {"conversation_id": f"{int(row['id'][1:]) // 50} {row['id'][-1]}"} for row in table()]
    found, plain = compare(rows, baseline="old"), compare(rows, baseline="old", cluster="none")
    assert (found.cluster_column, found.clusters, plain.clusters) == ("conversation_id", 80, None)
    assert found.corrected.halfwidth > 1.5 * plain.corrected.halfwidth


def test_a_segment_that_is_clearly_worse_is_named():
    rows = [row | {"topic": "maths"} for row in table()]
    rows += [row | {"id": "b" + row["id"], "topic": "law"} for row in table(names=("new", "old"))]
    found = compare(rows, baseline="old", group_by="topic")
    assert {each.name: each.difference.answer for each in found.on(None).segments} == {
        "maths": "better",
        "law": "worse",
    }
    assert "Where topic is “law”, “new” is clearly worse, by 20.0 points." in str(found)


def two_questions():
    rows = [row | {"question": "tone"} for row in table()]
    return rows + [row | {"question": "facts"} for row in table(names=("new", "old"))]


def test_one_worse_question_makes_the_whole_worse():
    found = compare(two_questions(), baseline="old")
    assert (found.answer, list(found.questions)) == ("worse", ["tone", "facts"])


def test_one_question_can_be_chosen():
    assert compare(two_questions(), baseline="old", question="tone").to_dict()["answer"] == "better"


def test_a_column_with_each_items_own_question_names_no_questions():
    rows = [row | {"question": f"What is {row['id']}?"} for row in table()]
    assert estimates(compare(rows, baseline="old")) == (0.3, 0.2)


def test_a_pairwise_judge_names_the_better_system():
    found = compare(preferences(), baseline="old")
    assert (found.pairwise, found.answer, estimates(found)) == (True, "better", (0.6, 0.4))


def test_a_pairwise_verdict_may_stand_in_both_systems_rows():
    rows = [row | {"system": name} for row in preferences() for name in ("old", "new")]
    assert estimates(compare(rows, baseline="old")) == (0.6, 0.4)


def test_passes_with_no_system_are_not_taken_for_preferences():
    with pytest.raises(BadInput, match="has no column 'system'"):
        compare(without(table()[::2], "system"), baseline="fail")


@pytest.fixture
def outputs(tmp_path):
    return [scored(tmp_path / f"{name}.jsonl", table(), name) for name in ("old", "new")]


def test_two_outputs_of_score_are_compared_with_the_first_as_baseline(outputs):
    found = compare(*outputs)
    assert (found.baseline, found.other, found.answer, found.raw.estimate) == ("old", "new", "unclear", 0.3)


@pytest.mark.parametrize("name", ["new", "new.jsonl"])
def test_the_second_output_can_be_the_baseline(outputs, name):
    assert compare(*outputs, baseline=name).raw.estimate == -0.3


def test_labels_of_their_own_correct_two_outputs(outputs):
    found = compare(*outputs, labels=without(table(100), "judge"))
    assert (estimates(found), found.notes) == ((0.3, 0.2), ())


def test_labels_on_outputs_that_were_not_judged_are_refused(outputs):
    with pytest.raises(BadInput, match="the judge did not see"):
        compare(*outputs, labels=[row | {"id": "x" + row["id"]} for row in without(table(100), "judge")])


def test_a_grade_that_the_judge_never_gave_is_not_taken_for_a_fail(tmp_path):
    judge, human = {"pass": "4", "fail": "2"}, {"pass": "5", "fail": "2", "": ""}
    rows = [row | {"judge": judge[row["judge"]], "human": human[row["human"]]} for row in table()]
    files = [scored(tmp_path / f"{name}.jsonl", rows, name, positive=("4", "5")) for name in ("old", "new")]
    assert suggestion(*files, labels=without(rows, "judge"))[0] == "--positive"
    assert estimates(compare(*files, labels=without(rows, "judge"), positive="4,5")) == (0.3, 0.2)


def test_outputs_of_different_judges_are_refused(outputs, tmp_path):
    with pytest.raises(BadInput, match="different judges"):
        compare(outputs[0], scored(tmp_path / "new.jsonl", table(), "new", config_hash="b" * 64))


def test_outputs_with_several_questions_are_compared_on_each(outputs, tmp_path):
    old, new = ([json.loads(line) for line in (tmp_path / name).read_text().splitlines()] for name in outputs)
    for path, tone, facts in zip(outputs, (old, new), (new, old), strict=True):
        lines = [
            {"id": a["id"], "config_hash": a["config_hash"], "questions": {"tone": a, "facts": b}}
            for a, b in zip(tone, facts, strict=True)
        ]
        (tmp_path / path).write_text("\n".join(map(json.dumps, lines)))
    found = compare(*outputs).questions
    assert {name: each.difference.raw.estimate for name, each in found.items()} == {"tone": 0.3, "facts": -0.3}


def test_two_tables_may_each_hold_one_system(tmp_path):
    rows = without(table(), "system")
    assert estimates(compare(save(tmp_path / "a.csv", rows[::2]), save(tmp_path / "b.csv", rows[1::2]))) == (0.3, 0.2)


def test_two_files_are_never_matched_by_place(tmp_path):
    rows = without(table(), "system", "id")
    with pytest.raises(BadInput, match="has no column 'id'"):
        compare(save(tmp_path / "a.csv", rows[::2]), save(tmp_path / "b.csv", rows[1::2]))


def test_a_slip_among_labels_is_no_fail_beside_a_threshold():
    rows = [row | {"judge": 0.9 if row["judge"] == "pass" else 0.2} for row in table()]
    rows[0]["human"] = "pa ss"
    assert suggestion(rows, baseline="old", threshold=0.5) == ["--read-as", "pa ss="]


def test_a_slip_among_verdicts_is_no_fail_where_there_are_no_labels():
    rows = table(labelled=0)
    rows[0]["judge"] = "error"
    assert suggestion(rows, baseline="old") == ["--read-as", "error="]


def test_a_slip_among_labels_is_no_fail_beside_outputs_of_score(outputs):
    rows = without(table(100), "judge")
    rows[0]["human"] = "unsure"
    assert suggestion(*outputs, labels=rows) == ["--read-as", "unsure="]


def test_a_segment_belongs_to_a_pair_and_not_to_one_output():
    with pytest.raises(BadInput, match="Both outputs of a pair"):
        compare(table(), baseline="old", group_by="system")
