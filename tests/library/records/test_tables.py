import gc
import json
import tracemalloc
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from blindcheck import BadInput, validate
from blindcheck.combine import combine
from blindcheck.files import Table
from blindcheck.records import figures
from blindcheck.records.build import build
from blindcheck.records.export import csv_rows
from blindcheck.records.gate import gate
from blindcheck.records.rows import Rows
from blindcheck.records.status import Status
from blindcheck.records.verify import verify
from blindcheck.stats.intervals import Draws
from blindcheck.tables.verdicts import read_verdicts
from tests.library.records import simulated

COUNTS = {"tp": 56, "fp": 5, "fn": 4, "tn": 55}
PAIRWISE = simulated.SETTINGS | {"mode": "pairwise", "fields": {"candidates": ["a", "b"]}}


def frame(positive="pass", negative="fail", **columns):
    return pd.DataFrame(simulated.table(*COUNTS.values(), positive, negative)).assign(**columns)


def long_form():
    rows = frame()
    labels = pd.DataFrame({"item_id": rows.id, "rater": "kim@example.com", "label": rows.human})
    calls = [
        pd.DataFrame({"item_id": rows.id, "judge": "j", "order": order, "verdict": rows.judge}) for order in (1, 2)
    ]
    return labels, pd.concat(calls, ignore_index=True)


@pytest.mark.parametrize(
    ("human", "judge"),
    [
        (("pass", "fail"), (" PASS", "Fail\u00a0")),
        ((1, 0), ("1.0", "0.0")),
        ((1.0, 0.0), ("1", "0,0")),
        ((True, False), ("TRUE", "false")),
        (("Yes", "No"), ("yes", "NO")),
    ],
)
def test_spelling_changes_nothing_in_a_frame_or_a_file(tmp_path, human, judge):
    rows = frame(*human, judge=frame(*judge).judge).rename(columns={"human": " Human", "judge": "JUDGE"})
    rows.to_csv(tmp_path / "table.csv", sep=";", index=False)
    assert validate(rows)["agreement"]["counts"] == validate(tmp_path / "table.csv")["agreement"]["counts"] == COUNTS


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*[st.sampled_from(["pass", "fail", "unsure", "NA", None])] * 2), max_size=60))
def test_no_row_is_lost_and_no_answer_counts_as_not_positive(extra):
    pairs = [(row["judge"], row["human"]) for row in simulated.table(45, 5, 5, 45)] + extra
    record = validate(pd.DataFrame(pairs, columns=["judge", "human"]), grades="pass,fail,unsure", draws=200)
    labelled = [(judge == "pass", human == "pass") for judge, human in pairs if human not in ("NA", None)]
    assert (record["n"], record["n_dropped"]) == (len(labelled), len(pairs) - len(labelled))
    assert record["kappa"]["estimate"] == pytest.approx(cohen_kappa_score(*zip(*labelled, strict=True)))
    assert verify(record.to_dict()).intact


def test_which_column_says_what_flipped():
    rows = frame()
    rows.loc[:2, "judge"] = None
    outcome = ["unresolved", "failed", "failed"] + ["answered"] * 117

    def swap(table, **options):
        figure = validate(table, **options)["swap_inconsistency"]
        return figure and (figure["x"], figure["n"])

    assert swap(rows) == (3, 120)
    assert swap(rows.assign(outcome=outcome)) == (1, 118)
    assert swap(rows.assign(outcome=outcome, consistent=[False, False, None] + [True] * 117)) == (2, 119)
    assert swap(rows.assign(consistent=None)) is None
    assert swap(rows, judge=simulated.SETTINGS | {"orders": 1}) is None
    assert "Flips assumed" in repr(validate(rows))
    assert "Flips assumed" not in repr(validate(rows.assign(outcome=outcome)))


def test_a_swap_check_that_nobody_ran_meets_no_criterion_and_passes_no_gate():
    def decision(table, judge=None):
        record = validate(table, judge, max_swap=0.1).to_dict()
        assert verify(record).intact and record["swap_inconsistency"]["x"] == 0
        return gate(record, Status(changed=[]))

    unchecked = decision(frame(config_hash=simulated.CONFIG.hash))
    assert unchecked.result == "not_met" and "flips (not measured)" in unchecked.reason
    assert "add the column “consistent”" in unchecked.notes[-1]
    assert decision(frame(), simulated.SETTINGS).result == decision(frame(consistent=True)).result == "passed"
    page = validate(simulated.table(200, 5, 5, 200)).to_html()
    assert "Flips with the order were not measured" in page and "Asked again" not in page


@pytest.mark.parametrize(
    ("first", "second", "options", "share"),
    [
        ("a", "b", {"positive": "a"}, 61 / 120),
        ("a", "b", {"judge": PAIRWISE}, 61 / 120),
        ("a", "b", {"grades": "b,a,tie"}, 61 / 120),
        ("a", "b", {"grades": "tie,a,b", "positive": "a"}, 61 / 120),
        ("a", "b", {"scale": "a,tie,b", "positive": "a"}, None),
        (1, 0, {"judge": PAIRWISE, "positive": 1}, None),
    ],
)
def test_length_bias_never_takes_one_candidate_for_another(first, second, options, share):
    rows = frame(first, second)
    bias = validate(rows, items=rows[["id"]].assign(a="the longer", b="short"), **options)["length_bias"]
    assert (bias and bias["judge"]["estimate"]) == pytest.approx(share)


def test_with_a_judge_file_a_table_may_hold_the_cut_alone():
    for record in (validate(frame(True, False), simulated.SETTINGS), validate(frame(1, 0), simulated.SETTINGS, 1)):
        assert (record["agreement"]["counts"], record["config_hash"]) == (COUNTS, simulated.CONFIG.hash)


def test_a_scale_typed_from_the_top_keeps_its_unused_grades():
    assert validate(frame(5, 1), scale="5-1", positive=5)["classes"] == list("12345")


def test_a_declared_grade_is_never_taken_for_missing():
    assert validate(frame("ok", "N/A"), grades="ok,N/A")["n_neg"] == 60


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (frame().rename(columns={"human": "mine"}), {}, "no column 'human'"),
        (frame(Human="pass"), {}, "2 columns named 'human'"),
        (frame(judge="yes"), {}, "share no value"),
        (frame("good", "poor"), {}, "Which of 'good' and 'poor' is positive"),
        (frame(judge=["pass.", *frame().judge[1:]]), {}, "looks like 'pass'"),
        (frame(human=["<b>pass</b>&nbsp;", *frame().human[1:]]), {}, "looks like 'pass'"),
        (frame(human=["pas", *frame().human[1:]]), {}, "'pas' looks like 'pass'"),
        (frame(judge=["error", *frame().judge[1:]]), {}, "by the judge but by no person"),
        (frame(1, 2), {}, "Which of '1' and '2' is positive"),
        (frame(), {"positive": "passed"}, "names 'passed'"),
        (frame(), {"positive": ["pass", "fail"]}, "Every class is positive"),
        (frame(id="same"), {}, "index 1 repeats the id 'same' of index 0"),
        (frame(confidence=80), {}, "'80' under 'confidence'"),
        (frame(consistent="maybe"), {}, "true, false or empty"),
        (frame(outcome="failed"), {}, "contradicts itself"),
        (frame(stratum="one"), {}, "no 'inclusion_prob'"),
        (frame(inclusion_prob=0.5, stratum_judged=200), {}, "but no 'stratum'"),
        (frame(inclusion_prob=0.5, stratum="one", stratum_judged=[200, 300] * 60), {}, "'i1' needs the same"),
        (frame(inclusion_prob=0.5, stratum="one", stratum_judged=0), {}, "whole number above 0"),
        (frame(inclusion_prob=0), {}, "above 0"),
        (frame(inclusion_prob=[None] + [0.5] * 119), {}, "'i0' has no 'inclusion_prob'"),
        (frame(config_hash="0" * 64), {"judge": simulated.SETTINGS}, "another judge's"),
        (frame(config_hash=["a", "b"] * 60), {}, "mixes rows of different judges"),
        (frame("pass", "so-so"), {"judge": simulated.SETTINGS}, "must be 'pass' or 'fail'"),
        (frame(), {"judge": simulated.SETTINGS, "positive": "fail"}, "part of the judge"),
        (frame(), {"group_by": "topic"}, "no column 'topic'"),
        (frame(), {"min_sensitivity": 80}, "between 0 and 1"),
        (frame(), {"conf": 95}, "such as 0.95"),
        (frame().iloc[:0], {}, "no rows"),
        (None, {"verdicts": frame()}, "both --labels and --verdicts"),
    ],
)
def test_bad_input_names_its_cause(table, options, message):
    with pytest.raises(BadInput, match=message):
        validate(table, **options)


def test_a_column_that_starts_late_in_json_lines_is_still_read(tmp_path):
    rows = simulated.table(200, 5, 5, 200)
    rows[-1]["config_hash"] = "0" * 64
    (tmp_path / "table.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(BadInput, match="another judge's"):
        validate(tmp_path / "table.jsonl", simulated.SETTINGS)


def test_split_items_are_drawn_whatever_the_order_of_rows_and_raters_get_pseudonyms():
    labels, calls = long_form()
    second = labels.assign(rater="lee@example.com")
    second.loc[:9, "label"] = "fail"
    one, other = (validate(labels=pd.concat(both), verdicts=calls) for both in ([labels, second], [second, labels]))
    assert (one["n"], one["sample"]["n_drawn"]) == (120, 10)
    assert one["rows"]["items"]["gold"] == other["rows"]["items"]["gold"]
    assert set(one["rows"]["items"]["gold"][:10]) == {"pass", "fail"}
    assert "example.com" not in one.to_json()


def test_one_item_that_a_crowd_labelled_costs_no_more_than_its_labels():
    rows = pd.DataFrame(simulated.table(1900, 100, 100, 1900)).rename(columns={"human": "label", "judge": "verdict"})
    labels, peaks = rows.assign(rater=0), []
    for crowd in (2, 100):
        shared = pd.DataFrame({"id": "i0", "label": "pass", "rater": range(1, crowd)})
        record = validate(labels=pd.concat([labels, shared]), verdicts=rows, draws=200)
        tracemalloc.start()
        figures.measure(record, Rows(record), Draws(count=2))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 3 * peaks[0]


def test_text_that_cannot_be_stored_is_replaced_in_a_frame_and_in_a_file(tmp_path):
    rows = simulated.table(*COUNTS.values())
    rows[0]["id"] = "a\0b"
    (tmp_path / "table.json").write_text(json.dumps(rows))
    for table in (rows, tmp_path / "table.json"):
        assert validate(table)["rows"]["items"]["id"][:2] == ["a\ufffdb", "i1"]
    assert gc.isenabled()


def test_names_in_another_encoding_do_not_stop_the_seal(tmp_path):
    name = "caf\udce9"  # As Python reads a Latin-1 file name or argument.
    assert validate(frame(), title=name, judge_name=name)["title"] == "caf\ufffd"
    labels, calls = long_form()
    calls.drop(columns="judge").to_csv(tmp_path / "calls.csv")
    assert validate(labels=labels, verdicts=Table(tmp_path / "calls.csv", name))["judge"] == "caf\ufffd"


def test_a_few_missing_verdicts_fail_and_many_mean_that_the_files_do_not_match():
    labels, calls = long_form()
    record = validate(labels=labels, verdicts=calls.drop(index=[0, 120, 1]))
    assert (record["unresolved"]["n_failed"], record["swap_inconsistency"]["n"]) == (2, 118)
    assert "'i0'" in record.notes[0] and "lacks one on 1 labelled item, such as 'i1'" in record.notes[1]
    with pytest.raises(BadInput, match="same ids"):
        validate(labels=labels, verdicts=calls.assign(item_id=calls.item_id.str.upper()))


def test_long_form_refuses_repeats_and_asks_which_judge():
    labels, calls = long_form()
    with pytest.raises(BadInput, match="repeats the item 'i0' and rater"):
        validate(labels=pd.concat([labels, labels]), verdicts=calls)
    with pytest.raises(BadInput, match="repeats the item 'i0', judge 'j', order 1"):
        validate(labels=labels, verdicts=calls.drop(columns="order"))
    with pytest.raises(BadInput, match=r"--judge-name.*'j', 'k'"):
        validate(labels=labels, verdicts=[calls, calls.assign(judge="k")])


def test_the_verdict_reader_serves_uploads(tmp_path):
    (tmp_path / "upload").write_text("item_id,judge,order,draw,verdict\nx,j,0,0, Left\nx,j,1,0,RIGHT\ny,j,0,0,\n")
    run = read_verdicts(tmp_path / "upload", ["left", "right", "tie"], candidates=["left", "right"])["j"]
    assert [(v.order, v.value, v.shown[0]) for v in run.verdicts("x")] == [(1, "left", "left"), (2, "right", "right")]
    assert [combine(run.verdicts(id), run.orders).outcome for id in "xy"] == ["unresolved", "failed"]
    with pytest.raises(BadInput, match=r"mine\.csv, line 2 has ' Left'"):
        read_verdicts(tmp_path / "upload", ["pass", "fail"], name="mine.csv")


def test_exported_rows_give_the_same_figures_again(tmp_path):
    record = build(simulated.stratified(simulated.evidence(900, (0.85,), draws=3), 200))
    (tmp_path / "rows.csv").write_text("".join(csv_rows(record)), encoding="utf-8", newline="")
    again = validate(tmp_path / "rows.csv", simulated.SETTINGS)
    for name in ("kappa", "sensitivity", "specificity", "swap_inconsistency"):
        assert again[name]["estimate"] == pytest.approx(record[name]["estimate"])
    assert again["calibration"]["ece"]["estimate"] == pytest.approx(record["calibration"]["ece"]["estimate"])
    exported = pd.read_csv(tmp_path / "rows.csv")
    assert (list(exported.id), set(exported.config_hash)) == (record["rows"]["items"]["id"], {simulated.CONFIG.hash})


@pytest.mark.parametrize("scaled_up", [1, 50])
@pytest.mark.parametrize("not_applicable", [0, 20])
def test_exported_rows_give_the_same_intervals_again(tmp_path, scaled_up, not_applicable):
    sample = simulated.stratified(simulated.evidence(500, (0.85,), prevalence=0.7), 300)
    items = [item._replace(gold="n/a", labels=()) for item in sample.items[:not_applicable]]
    pool = {name: count * scaled_up for name, count in sample.sample.pool.items()}
    drawn = replace(sample.sample, pool=pool, judged=sample.sample.pool if scaled_up > 1 else {})
    judges = [replace(sample.judges[0], config=None, config_hash=None)]
    record = build(replace(sample, items=[*items, *sample.items[not_applicable:]], sample=drawn, judges=judges))
    (tmp_path / "rows.csv").write_text("".join(csv_rows(record)), encoding="utf-8", newline="")
    settings = dict(simulated.SETTINGS)
    settings["questions"] = [{"name": "main", "rubric": settings.pop("rubric"), "not_applicable": True}]
    again = validate(tmp_path / "rows.csv", settings).to_dict()
    assert sorted(Rows(again).design.support) == pytest.approx(sorted(Rows(record).design.support))
    for name in ("kappa", "sensitivity", "specificity"):
        assert again[name]["estimate"] == pytest.approx(record[name]["estimate"])
        assert again[name]["lower"] == pytest.approx(record[name]["lower"], abs=0.01)
    assert verify(again).intact
