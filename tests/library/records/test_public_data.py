"""People's labels and real judges' verdicts, against figures from scikit-learn, statsmodels and krippendorff."""

import json

import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from blindcheck import validate
from blindcheck.judges import parse_config, to_toml
from blindcheck_server import cli
from tests.endpoint import replay, serve


def run(folder, judge, **options):
    """The record, and the folder's expected figures."""
    files = {"labels": folder / "labels.csv", "verdicts": folder / "verdicts.csv"}
    record = validate(judge_name=judge, draws=200, **files | {"cluster": "none"} | options)
    return record, json.loads((folder / "expected.json").read_text())


def assert_headline(figures, expected):
    assert figures["kappa"]["estimate"] == approx(expected["kappa"])
    for name in ("sensitivity", "specificity"):
        assert_rate(figures[name], expected[name])


def assert_rate(figure, expected):
    assert (figure["x"], figure["n"]) == (expected["x"], expected["n"])
    assert [figure["lower"], figure["upper"]] == approx(expected["wilson95"])


def pairs(record):
    return {frozenset((pair["a"], pair["b"])): pair for pair in record["raters"]["pairs"]}


def people(name):
    """The pseudonyms of a pair such as expert1/expert2."""
    return frozenset(f"Annotator {each[-1]}" for each in name.split("/"))


def test_llmbar(data):
    record, expected = run(data / "llmbar", "GPT-4/Vanilla", positive="a", items=data / "llmbar/items.jsonl")
    swap = record["swap_inconsistency"]
    assert (round(record["kappa"]["estimate"], 3), swap["x"], swap["n"]) == (0.713, 30, 419)
    assert len(record["comparison"]) == len(expected["all"]) == 18
    for judge in record["comparison"]:
        assert_headline(judge, expected["all"][judge["name"]]["unresolved_counts_as_negative"])
        assert_rate(judge["swap_inconsistency"], expected["all"][judge["name"]]["swap_inconsistency"])

    calls = pd.read_csv(data / "llmbar/verdicts.csv").query("judge == 'GPT-4/Vanilla'")
    said = calls.pivot(index="item_id", columns="order", values="verdict")
    assert record["position"]["n_first"] == ((said[1] == "a") & (said[2] == "b")).sum()
    assert record["position"]["n_last"] == ((said[1] == "b") & (said[2] == "a")).sum()
    items = pd.read_json(data / "llmbar/items.jsonl", lines=True).set_index("id")
    longer = (items.a.str.len() - items.b.str.len())[said[1] == said[2]].loc[lambda gap: gap != 0]
    picked_longer = (said[1][longer.index] == "a") == (longer > 0)
    assert record["length_bias"]["judge"]["estimate"] == approx(picked_longer.mean())


def test_pandalm(data):
    record, expected = run(data / "pandalm", "gpt-3.5-turbo", positive="a")
    judge = expected["judges"]["gpt-3.5-turbo"]
    assert (record["n_pos"], record["unresolved"]["n_failed"]) == (422, judge["failed"])
    assert record["swap_inconsistency"] is None
    assert record["agreement"]["accuracy"]["estimate"] == approx(judge["failed_as_wrong"]["agreement"])
    assert record["raters"]["people"]["fleiss"]["estimate"] == approx(expected["fleiss"])
    assert record["raters"]["people"]["alpha"]["estimate"] == approx(expected["alpha_nominal"])
    for name, pair in expected["human_pairs"].items():
        assert pairs(record)[people(name)]["kappa"]["estimate"] == approx(pair["kappa"])

    labels = pd.read_csv(data / "pandalm/labels.csv").pivot(index="item_id", columns="rater", values="label")
    calls = pd.read_csv(data / "pandalm/verdicts.csv").pivot(index="item_id", columns="judge", values="verdict")
    said = calls["gpt-3.5-turbo"].fillna("no answer")
    with_each = [cohen_kappa_score(said, labels[rater]) for rater in ("annotator1", "annotator2")]
    ceiling = sum(with_each) / 2 - expected["human_pairs"]["annotator1/annotator2"]["kappa"]
    all_classes = record["ceiling"]["all_classes"]
    assert (all_classes["difference"]["estimate"], all_classes["reading"]) == (approx(ceiling), "worse")


def test_nq301(data):
    record, expected = run(data / "nq301", "gpt-4", items=data / "nq301/items.jsonl", group_by="no_word_overlap")
    for judge in record["comparison"]:
        assert_headline(judge, expected["judges"][judge["name"]])
    (rare,) = [group for group in record["groups"] if group["name"] == "true"]
    assert_headline(rare, expected["no_word_overlap_subset"]["judges"]["gpt-4"])
    pair, both = pairs(record)[people("1/2")], expected["annotator1_vs_annotator2"]
    assert (pair["n"], pair["kappa"]["estimate"]) == (both["n"], approx(both["kappa"]))
    assert record["raters"]["people"]["alpha"]["estimate"] == approx(expected["alpha_nominal_all_three"])


@pytest.mark.parametrize("judge", ["gpt-4o", "gemini-2.5-pro"])
def test_lend_an_ear(data, judge):
    record, expected = run(data / "lend-an-ear", judge, scale="1-5", positive="3-5")
    expected, together = expected["all"], record["raters"]["people"]
    for name in ("kappa_linear", "kappa_quadratic", "mae"):
        assert record["scale"][name]["estimate"] == approx(expected["judge_vs_expert_median"][judge][name])
        for who, pair in expected["human_pairs"].items():
            assert pairs(record)[people(who)]["scale"][name]["estimate"] == approx(pair[name])
    assert together["fleiss"]["estimate"] == approx(expected["fleiss"])
    alphas = {"nominal": "alpha", "ordinal": "alpha_ordinal", "interval": "alpha_interval"}
    assert {level: together[key]["estimate"] for level, key in alphas.items()} == approx(expected["alpha"])


def test_llm_rubric(data):
    folder = data / "llm-rubric"
    record, expected = run(folder, None, scale=[1, 2, 3, 4], positive=[3, 4])
    for name in ("kappa_quadratic", "mae"):
        assert record["scale"][name]["estimate"] == approx(expected["sample_vs_human"][name])
    assert (record["raters"]["n_people"], record["ceiling"]) == (13, None)

    chances = pd.read_csv(folder / "probabilities.csv", index_col="item_id").select_dtypes("number")
    table = pd.read_csv(folder / "labels.csv", index_col="item_id").rename(columns={"label": "human"})
    table = table.assign(judge=chances.idxmax(axis=1).str[-1], confidence=chances.max(axis=1) / chances.sum(axis=1))
    calibration = validate(table, scale="1-4", positive="3,4")["calibration"]
    assert calibration["ece"]["estimate"] == approx(expected["calibration"]["ece"])
    assert calibration["brier"]["estimate"] == approx(expected["calibration"]["brier_top_label"])


@pytest.mark.slow
@pytest.mark.django_db(databases="__all__")
def test_judge_and_then_validate_on_all_of_llmbar(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("django.setup", lambda: None)
    monkeypatch.setattr("blindcheck_server.store.migrate", lambda: None)
    monkeypatch.setattr("judging.batch.LOOK_SECONDS", 0.01)
    monkeypatch.setattr("judging.batch.IDLE_SECONDS", 0)
    folder = data / "llmbar"
    judge = {"model": "gpt-4", "mode": "pairwise", "rubric": "Which follows the instruction better?"}
    config = parse_config(judge | {"fields": {"context": ["prompt"], "candidates": ["a", "b"]}})
    with serve(replay(folder, "GPT-4/Vanilla")) as server:
        (tmp_path / "judge.toml").write_text(f'{to_toml(config)}[endpoint]\nbase_url = "{server.url}"\n')
        assert cli.run(["judge", "judge.toml", str(folder / "items.jsonl"), "-o", "out.jsonl"]) == 0
    record = validate("out.jsonl", "judge.toml", labels=folder / "labels.csv", draws=200)
    swap = record["swap_inconsistency"]
    assert (round(record["kappa"]["estimate"], 3), swap["x"], swap["n"]) == (0.713, 30, 419)
    assert (record["config_hash"], record["judges"][0]["cost"]["calls"]) == (config.hash, 838)
    assert record["position"]["n_first"] + record["position"]["n_last"] == 30
    assert record["served_models"]
