"""Records of several questions, "not applicable", and the quick check."""

import csv
import json
from collections import defaultdict
from dataclasses import replace

import pytest

from blindcheck.errors import Refused
from blindcheck.records import model, signing
from blindcheck.records.build import build, build_several, check
from blindcheck.records.evidence import Criteria, Evidence, History, Item, Judge, Judgement, Label, Sample
from blindcheck.records.export import as_json, csv_rows
from blindcheck.records.verify import load, verify
from tests.library.records import simulated

RATES = Criteria(min_sensitivity=0.8, min_specificity=0.8)


def counted(cells, **rest):
    """`cells` gives the number of items by gold, verdict and perhaps stratum."""
    rows = [cell for cell, count in cells.items() for _ in range(count)]
    items = [
        Item(str(n), [Label("Annotator 1", gold)], gold, stratum=stratum[0] if stratum else None)
        for n, (gold, _, *stratum) in enumerate(rows)
    ]
    judge = Judge(name="j", judgements={str(n): Judgement("answered", row[1]) for n, row in enumerate(rows)})
    defaults = {"title": "t", "classes": ("pass", "fail"), "positive": ("pass",), "criteria": RATES}
    return Evidence(items=items, judges=[judge], **defaults | rest)


GOOD = counted({("pass", "pass"): 60, ("fail", "fail"): 60})
BAD = counted({("pass", "pass"): 60, ("fail", "pass"): 60})
THIN = counted({("pass", "pass"): 110, ("fail", "fail"): 10})
NEVER_APPLIES = counted({("n/a", "n/a"): 120})


@pytest.mark.parametrize(
    ("other", "result"), [(GOOD, "met"), (BAD, "not_met"), (THIN, "inconclusive"), (NEVER_APPLIES, "inconclusive")]
)
def test_the_whole_is_met_only_if_every_question_is(other, result, tmp_path):
    record = build_several({"tone": GOOD, "rows": other})
    assert record["criteria"]["result"] == result
    (tmp_path / "record.json").write_text(as_json(record))
    assert load(tmp_path / "record.json") == record
    assert verify(record).intact and not list(model.missing_parts(record, model.Several))


def test_a_question_under_the_floor_is_provisional_and_holds_up_no_other():
    questions = build_several({"tone": GOOD, "safe": THIN})["questions"]
    assert (questions["safe"]["criteria"], questions["safe"]["provisional"]["missing_neg"]) == (None, 40)
    assert questions["tone"]["criteria"]["result"] == "met"


@pytest.mark.parametrize("names_items", [True, False])
@pytest.mark.parametrize("items", [[], [Item("0", dropped="empty")], NEVER_APPLIES.items, THIN.items[:1]], ids=len)
def test_a_question_with_next_to_no_labels_is_provisional_too(items, names_items):
    thin = replace(GOOD, items=items, group_by=["topic"], cluster_by="thread", names_items=names_items)
    record = build_several({"tone": GOOD, "safe": thin})
    assert "provisional" in record["questions"]["safe"] and verify(record).intact


def test_there_is_no_record_if_every_question_is_under_the_floor():
    with pytest.raises(Refused, match=r"Question tone: .* Question safe: "):
        build_several({"tone": THIN, "safe": THIN})


def test_one_question_gives_the_usual_record():
    assert build_several({"main": GOOD}).keys() == build(GOOD).keys()


@pytest.mark.parametrize(
    ("path", "value", "part"),
    [
        (("questions", "safe", "kappa", "estimate"), 0.9, "questions.safe.kappa"),
        (("criteria", "result"), "met", "criteria"),
        (("config_hash",), "0" * 64, "config_hash"),
    ],
)
def test_verify_checks_each_question_and_the_whole(path, value, part):
    record = inside = json.loads(as_json(build_several({"tone": GOOD, "safe": BAD})))
    for key in path[:-1]:
        inside = inside[key]
    inside[path[-1]] = value
    assert verify(signing.sealed(record)).problems == [f"Its rows do not give the figures under {part}."]


def test_the_table_of_several_questions_has_a_row_for_each_item_and_question():
    rows = list(csv.DictReader(line.lstrip("\ufeff") for line in csv_rows(build_several({"tone": GOOD, "safe": THIN}))))
    assert [row["question"] for row in rows] == ["tone"] * 120 + ["safe"] * 120


def test_a_gold_of_not_applicable_leaves_the_item_out():
    record = build(counted({("pass", "pass"): 60, ("fail", "fail"): 60, ("n/a", "fail"): 7, ("n/a", "n/a"): 3}))
    assert (record["n"], record["n_dropped"], record["kappa"]["estimate"]) == (120, 0, 1)
    assert record["not_applicable"] == {"n": 10, "n_judge_agreed": 3, "n_judge_wrongly": 0}


def test_a_judge_that_wrongly_says_not_applicable_has_erred_on_either_side():
    record = build(counted({("pass", "pass"): 45, ("pass", "n/a"): 15, ("fail", "fail"): 30, ("fail", "n/a"): 30}))
    assert (record["sensitivity"]["estimate"], record["specificity"]["estimate"]) == (0.75, 0.5)
    assert (record["n_unresolved"], record["not_applicable"]["n_judge_wrongly"]) == (0, 45)
    assert verify(record).intact


def test_items_that_do_not_apply_keep_their_part_of_a_stratum():
    cells = {("pass", "pass", "a"): 50, ("fail", "fail", "b"): 50, ("n/a", "fail", "b"): 50}
    record = build(counted(cells, sample=Sample(pool={"a": 500, "b": 1000})))
    assert record["agreement"]["prevalence"]["estimate"] == 0.5


def test_a_check_sets_the_level_and_the_record_says_which_attempt_it_is():
    record = build(replace(GOOD, history=History(check=2, attempt=3, author_labelled=True)))
    assert record["conf"] == 0.985
    assert [record["history"][part] for part in ("check", "attempt", "author_labelled")] == [2, 3, True]


@pytest.mark.parametrize("check", [None, 1])
def test_the_third_attempt_on_the_same_labels_is_held_to_a_stricter_level(check):
    levels = [build(replace(GOOD, history=History(check=check, attempt=attempt)))["conf"] for attempt in (1, 2, 3, 6)]
    assert levels == [0.95, 0.95, 0.985, 0.985]


def test_the_quick_check_gives_the_records_result():
    results = set()
    for seed, skill in enumerate((0.7, 0.88, 0.93, 0.96, 0.99, 0.999)):
        evidence = simulated.evidence(400, (skill,), seed=seed, history=History(check=1 + seed % 3))
        criteria = replace(evidence.criteria, ceiling_margin=0.2, no_failing_segment=True)
        evidence = replace(evidence, criteria=criteria, names_items=seed % 2 == 0)
        evidence = simulated.stratified(simulated.in_clusters(evidence, 2), 300) if seed % 3 else evidence
        results.add(result := check(evidence))
        assert result == build(evidence)["criteria"]["result"]
    assert results == {"met", "not_met", "inconclusive"}


def test_llm_rubrics_nine_questions_give_the_known_answers(data):
    items, verdicts = defaultdict(list), defaultdict(dict)
    for row in csv.DictReader((data / "llm-rubric/labels_by_question.csv").read_text().splitlines()):
        label = row["label"].replace("not applicable", "n/a")
        items[row["question"]].append(Item(row["item_id"], [Label(row["rater"], label)], label))
    for row in csv.DictReader((data / "llm-rubric/verdicts_by_question.csv").read_text().splitlines()):
        verdicts[row["question"]][row["item_id"]] = Judgement(
            "answered", row["verdict"].replace("not applicable", "n/a")
        )
    scale = {"title": "t", "classes": tuple("1234"), "positive": ("3", "4"), "ordinal": True, "names_items": False}
    evidence = {
        name: Evidence(items=items[name], judges=[Judge(name="j", judgements=verdicts[name])], **scale)
        for name in sorted(items)
    }
    record = build_several(evidence)
    found = record["questions"].values()
    assert [each["n_pos"] for each in found] == [150, 113, 185, 97, 103, 95, 204, 199, 38]
    assert [each["n_neg"] for each in found] == [73, 33, 38, 51, 43, 51, 19, 24, 185]
    kappas = [0.0666, 0.0287, -0.0463, 0.0046, 0.0086, 0.1070, 0.0117, 0.0707, -0.0482]
    assert [each["kappa"]["estimate"] for each in found] == pytest.approx(kappas, abs=5e-5)
    assert [name for name, each in record["questions"].items() if "provisional" not in each] == ["Q0", "Q3", "Q5"]
    assert verify(record).intact
