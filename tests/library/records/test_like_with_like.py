"""The ceiling's cut, right answers, failing segments and the alternative-annotator test."""

from dataclasses import replace

import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from blindcheck import validate
from blindcheck.records.build import build
from blindcheck.records.evidence import Criteria, Evidence, Item, Judge, Judgement, Label
from blindcheck.records.rows import Rows
from blindcheck.stats.segment_correction import by_segment
from tests.library.records import simulated


def graded(rows, **rest):
    """Each row is the people's labels, the judge's verdict and the item's segments. The first label is the gold."""
    items = [
        Item(str(n), [Label(f"Annotator {who}", each) for who, each in enumerate(labels, 1)], labels[0], groups=groups)
        for n, (labels, _, *groups) in enumerate(rows)
    ]
    said = {str(n): Judgement("answered" if row[1] else "unresolved", row[1]) for n, row in enumerate(rows)}
    rest = {"classes": "pf", "positive": "p"} | rest
    return Evidence(title="", items=items, judges=[Judge(name="judge", judgements=said)], **rest)


def segment(name, n, missed):
    """`n` items of each class, of whose positives the judge misses some."""
    return [("p", "f" if place < missed else "p", name) for place in range(n)] + [("f", "f", name)] * n


def from_files(folder, judge, **options):
    files = {"labels": folder / "labels.csv", "verdicts": folder / "verdicts.csv"}
    return validate(**files, judge_name=judge, draws=200, **options)


@pytest.fixture
def on_a_scale():
    """The people never agree on the grade and always on the side. The judge crosses the cut on a fifth of the items."""
    rows = [("12", "1"), ("21", "2"), ("34", "3"), ("43", "4")] * 40 + [("21", "3"), ("34", "2")] * 20
    evidence = graded(rows, classes="1234", positive="34", ordinal=True, criteria=Criteria(ceiling_margin=0.1))
    return rows, build(evidence)


def test_the_ceiling_and_its_criterion_use_the_cut_of_the_headline(on_a_scale):
    _, record = on_a_scale
    ceiling = record["ceiling"]
    assert (ceiling["people"]["estimate"], ceiling["judge"]["estimate"]) == (1, approx(record["kappa"]["estimate"]))
    assert record["criteria"]["result"] == "not_met"
    assert ceiling["all_classes"]["reading"] == "better"


def test_the_further_rows_are_the_kappas_over_all_classes_and_on_the_scale(on_a_scale):
    rows, record = on_a_scale
    first, second, judge = zip(*((*labels, said) for labels, said in rows), strict=True)
    for name, weights in (("all_classes", None), ("weighted", "quadratic")):
        with_people = [cohen_kappa_score(judge, each, weights=weights) for each in (first, second)]
        assert record["ceiling"][name]["judge"]["estimate"] == approx(sum(with_people) / 2)
        assert record["ceiling"][name]["people"]["estimate"] == approx(
            cohen_kappa_score(first, second, weights=weights)
        )
    assert record["kappa_all_classes"]["estimate"] == approx(cohen_kappa_score(first, judge))


def test_no_unanswered_item_is_right():
    record = build(graded([("p", "p")] * 60 + [("f", "f")] * 43 + [("f", None)] * 13 + [("f", "p")] * 7))
    assert record["specificity"]["x"] == 56
    assert [(record["right"][side]["x"], record["right"][side]["n"]) for side in ("negatives", "all")] == [
        (43, 63),
        (103, 123),
    ]
    assert record["unresolved"]["share"]["estimate"] == approx(13 / 123)


def test_a_segment_that_clearly_fails_is_named_and_fails_its_criterion():
    criteria = Criteria(min_sensitivity=0.8, no_failing_segment=True)
    record = build(graded(segment("easy", 400, 4) + segment("hard", 40, 22), group_by=["kind"], criteria=criteria))
    (failing,) = record["segments"]["failing"]
    assert [failing[key] for key in ("column", "name", "figure", "bound")] == ["kind", "hard", "sensitivity", 0.8]
    assert [check["result"] for check in record["criteria"]["checks"]] == ["met", "not_met"]


def test_the_more_segments_are_looked_at_the_clearer_a_failure_must_be():
    def failing(others):
        rows = segment("poor", 50, 19) + [row for name in range(others) for row in segment(str(name), 10, 0)]
        return build(graded(rows, group_by=["kind"]))["segments"]["failing"]

    assert failing(1) and not failing(40)


def test_one_miss_in_a_segment_with_one_positive_is_no_clear_failure():
    rows = segment("large", 60, 0) + [("p", "f", "small")] + [("f", "f", "small")] * 10
    assert build(graded(rows, group_by=["kind"], criteria=Criteria(min_sensitivity=0.9)))["segments"]["failing"] == []


def test_every_segment_column_is_looked_at():
    rows = [(gold, said, "all", kind) for gold, said, kind in segment("easy", 100, 1) + segment("hard", 40, 30)]
    record = build(graded(rows, group_by=["source", "kind"], criteria=Criteria(min_sensitivity=0.7)))
    assert (record["group_by"], [group["name"] for group in record["groups"]]) == ("source", ["all"])
    assert [(each["column"], each["name"]) for each in record["segments"]["failing"]] == [("kind", "hard")]
    assert record["segments"]["n_looked_at"] == 6


@pytest.mark.parametrize(("group_by", "result"), [(["topic"], "met"), ([], "not_met")])
def test_the_criterion_on_segments_can_stand_alone_but_needs_a_column(group_by, result):
    evidence = simulated.evidence(130, group_by=group_by, criteria=Criteria(no_failing_segment=True))
    assert build(evidence)["criteria"]["result"] == result


def test_a_failing_segment_is_found_in_a_stratified_sample():
    pool = graded(segment("easy", 400, 8) + segment("hard", 100, 60), group_by=["kind"])
    pool = replace(pool, items=sorted(pool.items, key=lambda item: int(item.id) * 37 % 1000))
    record = build(simulated.stratified(pool, 400))
    assert record["sample"]["weighted"] and [each["name"] for each in record["segments"]["failing"]] == ["hard"]


def test_on_nq301_the_half_without_overlap_fails_and_its_corrected_rate_holds_the_truth(data):
    record = from_files(data / "nq301", "gpt-4", items=data / "nq301/items.jsonl", group_by="no_word_overlap")
    failing = {(each["name"], each["figure"]): each["measured"] for each in record["segments"]["failing"]}
    assert round(failing["true", "sensitivity"]["estimate"], 2) == 0.43

    rows = Rows(record)
    values, said = rows.segment("no_word_overlap"), rows.own_judge.positive
    calls = {name: (int(said[values == name].sum()), int((values == name).sum())) for name in ("true", "false")}
    found = by_segment(rows.positive, said, values, calls, rows.design)
    half, truth = found.segments["true"].corrected, rows.positive[values == "true"].mean()
    assert half.lower < truth == approx(0.26, abs=0.01) and truth < half.upper
    assert found.corrected.estimate == approx(rows.positive.mean())


@pytest.mark.parametrize(
    ("name", "judge", "expected"),
    [
        ("pandalm", "pandalm-7b", (0, 0.7147)),
        ("lend-an-ear", "gemini-2.5-pro", (0.6667, 0.7556)),
        ("lend-an-ear", "gpt-4o", (0, 0.6956)),
        ("lend-an-ear", "claude-3.7-sonnet", (0, 0.6933)),
    ],
)
def test_the_alternative_annotator_test_gives_its_authors_answers(data, name, judge, expected):
    options = {"positive": "a"} if name == "pandalm" else {"scale": "1-5", "positive": "3-5"}
    test = from_files(data / name, judge, **options)["alternative_annotator"]
    assert (round(test["winning_rate"], 4), round(test["advantage_probability"], 4)) == expected
    assert test["passed"] == (expected[0] >= 0.5)


def test_unanswered_items_count_against_the_judge_as_an_alternative_annotator():
    rows = [("ppp", "p"), ("fff", "f")] * 60
    assert build(graded(rows))["alternative_annotator"]["passed"]
    test = build(graded(rows + [("fff", None)] * 40))["alternative_annotator"]
    assert (test["passed"], test["advantage_probability"]) == (False, 0.75)


def test_a_tie_breaker_is_no_third_person_for_the_alternative_annotator_test():
    record = build(simulated.evidence(600))
    assert record["sample"]["n_tie_breaks"] >= 30 and record["alternative_annotator"] is None
