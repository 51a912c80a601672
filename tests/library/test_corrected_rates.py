"""Corrected rates allow for the scored data's clusters, and use each segment's own error rates."""

import csv
import json
import random

import pytest

from blindcheck import passrate
from blindcheck.breakdown import Breakdown
from blindcheck.records.build import build
from blindcheck.records.evidence import Evidence, Item, Judge, Judgement
from blindcheck.records.gate import gate
from blindcheck.records.status import Status
from blindcheck.report.page import standalone
from blindcheck.report.terminal import summary
from tests.library.records import simulated


def record_of(rows, segment="kind", cluster=None):
    items = [
        Item(id=row["id"], gold=row["human"], groups=(row[segment],), cluster=cluster and row[cluster]) for row in rows
    ]
    judgements = {row["id"]: Judgement("answered" if row["judge"] else "failed", row["judge"] or None) for row in rows}
    judge = Judge(name="judge", judgements=judgements, config=simulated.CONFIG.canonical())
    classes = {"classes": ["pass", "fail"], "positive": ["pass"]}
    return build(Evidence(title="T", items=items, judges=[judge], group_by=[segment], cluster_by=cluster, **classes))


def scored(record, rows, columns, cluster=None, validated_data=False):
    breakdown, labelled = Breakdown(record, columns, cluster), set(record["rows"]["items"]["id"])
    passes = [row["id"] for row in rows if row["judge"] == "pass"]
    for row in rows:
        breakdown.add({column: row.get(column, "") for column in breakdown.columns}, row["judge"] == "pass")
    tally = passrate.Tally(len(rows), len(passes), labelled_positive=[each for each in passes if each in labelled])
    return passrate.summary(record, tally, validated_data=validated_data, breakdown=breakdown)


def made_up(kind, count, seed):
    """Half of the items pass. The judge finds 95% of the easy passes, and half of the hard ones."""
    rng, rows = random.Random(seed), []
    for n in range(count):
        human = ["pass", "fail"][n % 2]
        chance = 0.03 if human == "fail" else {"easy": 0.95, "hard": 0.5}[kind]
        judge = "pass" if rng.random() < chance else "fail"
        rows.append({"id": f"{kind}-{seed}-{n}", "kind": kind, "human": human, "judge": judge})
    return rows


def holds(figure, truth):
    return figure["lower"] <= truth <= figure["upper"]


def width(figure):
    return figure["upper"] - figure["lower"]


@pytest.fixture(scope="module")
def record():
    return record_of(made_up("easy", 600, 1) + made_up("hard", 300, 2))


def test_a_new_mix_of_segments_is_corrected_with_each_ones_own_rates(record):
    result = scored(record, made_up("easy", 100, 3) + made_up("hard", 1900, 4), ["kind"])
    assert holds(result["corrected"], 0.5) and not result["warning"]
    assert [(each["name"], each["own_rates"]) for each in result["segments"]] == [("hard", True), ("easy", True)]


def test_without_the_column_of_a_failing_segment_the_rate_comes_with_a_warning(record):
    result = scored(record, made_up("hard", 2000, 4), [])
    assert not holds(result["corrected"], 0.5) and "where kind is “hard”" in result["warning"]


def test_a_segment_is_known_in_any_letter_case_and_a_new_one_takes_the_pooled_rates(record):
    rows = [row | {"kind": ["HARD ", "hard", "new"][n % 3]} for n, row in enumerate(made_up("hard", 300, 4))]
    found = {each["name"]: (each["raw"]["n"], each["own_rates"]) for each in scored(record, rows, ["Kind"])["segments"]}
    assert found == {"hard": (200, True), "new": (100, False)}


def test_a_tiny_segment_is_not_listed(record):
    result = scored(record, made_up("easy", 9, 3) + made_up("hard", 100, 4), ["kind"])
    assert [each["name"] for each in result["segments"]] == ["hard"]


def test_on_the_validated_data_each_segment_is_corrected_with_its_own_labels(record):
    rows = made_up("easy", 1800, 1) + made_up("hard", 900, 2)
    result = scored(record, rows, ["kind"], validated_data=True)
    assert result["method"] == "labels" and [holds(each["corrected"], 0.5) for each in result["segments"]] == [True] * 2


@pytest.mark.parametrize(("column", "by"), [("question_id", "question_id"), ("question", "context")])
def test_copies_of_an_item_do_not_narrow_the_interval(record, column, by):
    rows = [row | {column: row["id"]} for row in made_up("easy", 60, 5)]
    once, copied = (scored(record, rows * times, [column]) for times in (1, 20))
    unclustered = scored(record, rows * 20, [column], cluster="none")
    assert (once["clusters"], copied["clusters"]) == (None, {"by": by, "n": 60})
    for rate in ("raw", "corrected"):
        assert width(copied[rate]) == pytest.approx(width(once[rate]), rel=0.15)
        assert width(unclustered[rate]) < width(once[rate]) / 2


def test_a_spot_check_allows_for_its_clusters():
    gold, calls = [n < 15 for n in range(30)] * 4, [n < 12 for n in range(30)] * 4
    tally = passrate.Tally(5000, 2000)
    alone, together = (passrate.spot_check(tally, gold, calls, clusters=keys) for keys in (None, [*range(30)] * 4))
    assert width(together["corrected"]) > 1.5 * width(alone["corrected"])


def test_nq301_names_its_failing_half_and_that_halfs_rate_holds_the_truth(data):
    def read(name):
        return csv.DictReader((data / "nq301" / name).read_text(encoding="utf-8").splitlines())

    gold = {row["item_id"]: row["label"] for row in read("gold.csv")}
    said = {row["item_id"]: row["verdict"] for row in read("verdicts.csv") if row["judge"] == "gpt-4"}
    rows = [
        {"id": item["id"], "human": gold[item["id"]], "judge": said.get(item["id"])}
        | {column: json.dumps(item[column]) for column in ("question_id", "no_word_overlap")}
        for item in map(json.loads, (data / "nq301" / "items.jsonl").read_text(encoding="utf-8").splitlines())
    ]
    record = record_of(rows, "no_word_overlap", "question_id")
    page = standalone(record)
    for shown in (page[: page.index("<details")], summary(record), " ".join(gate(record, Status(changed=[])).notes)):
        assert "Where no_word_overlap is “true”, it passes only 43% of passes" in shown

    half = [row for row in rows if row["no_word_overlap"] == "true"]
    truth = sum(row["human"] == "pass" for row in half) / len(half)
    assert not holds(scored(record, half, [])["corrected"], truth)
    assert holds(scored(record, half, ["no_word_overlap"])["corrected"], truth)

    # The same, with a record that has seen none of the scored questions.
    earlier = record_of([row for row in rows if int(row["question_id"]) % 2], "no_word_overlap", "question_id")
    new = [row for row in half if not int(row["question_id"]) % 2]
    truth = sum(row["human"] == "pass" for row in new) / len(new)
    assert holds(scored(earlier, new, ["no_word_overlap", "question_id"])["corrected"], truth)
