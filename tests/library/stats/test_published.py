"""Worked examples with published answers, and figures that other libraries gave on public data."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from blindcheck.stats import binary, raters
from blindcheck.stats.calibration import calibration
from blindcheck.stats.classes import per_class
from blindcheck.stats.intervals import MISSING, wilson
from blindcheck.stats.rates import rate
from tests.library.stats.cases import from_table, limits

LEVELS = ("nominal", "ordinal", "interval")


def example(data, name):
    content = json.loads((data / "textbook" / f"{name}.json").read_text())
    return content, {key: result["recomputed"] for key, result in content["results"].items()}


def load(folder, classes):
    """The expected figures, and class codes with a row per item: a column per rater, and per judge and order."""
    labels, verdicts = (pd.read_csv(folder / name, dtype=str) for name in ("labels.csv", "verdicts.csv"))
    code = {name: index for index, name in enumerate(classes)}
    people = labels.assign(code=labels["label"].map(code)).pivot(index="item_id", columns="rater", values="code")
    verdicts["code"] = verdicts["verdict"].map(code)
    judges = verdicts.pivot(index="item_id", columns=["judge", "order"], values="code").reindex(people.index)
    expected = json.loads((folder / "expected.json").read_text())
    return expected, people.fillna(MISSING).astype(int), judges.fillna(MISSING).astype(int)


def check_rate(figure, expected):
    assert (figure.x, figure.n) == (expected["x"], expected["n"])
    assert limits(figure) == approx((expected["estimate"], *expected["wilson95"]))


def check_headline(gold, judge, expected):
    result = binary.headline(gold, judge)
    assert result.kappa.estimate == approx(expected["kappa"])
    check_rate(result.sensitivity, expected["sensitivity"])
    check_rate(result.specificity, expected["specificity"])


def check_pair(a, b, expected, grades=None):
    pair = raters.pair_kappa(a, b)
    found = {"n": pair.n, "agreement": pair.agreement.estimate, "kappa": pair.kappa.estimate}
    if grades:
        scale = raters.scale_agreement(a, b, grades)
        found |= {name: getattr(scale, name).estimate for name in ("kappa_linear", "kappa_quadratic", "mae")}
    shared = found.keys() & expected.keys()
    assert "kappa" in shared
    assert {name: found[name] for name in shared} == approx({name: expected[name] for name in shared})


def test_cohen_1968(data):
    content, answers = example(data, "cohen_1968")
    a, b = np.divmod(np.repeat(np.arange(9), np.ravel(content["table"])), 3)
    others = {f"kappa_{name}": value for name, value in content["not_in_the_paper"].items()}
    check_pair(a, b, {"kappa": answers["kappa"], **others}, grades=3)
    for name, key in (("weighted", "disagreement_weights"), ("weighted_asymmetric", "asymmetric_disagreement_weights")):
        assert raters.weighted_kappa(a, b, np.array(content[key], dtype=float)).estimate == approx(answers[name])


@pytest.mark.parametrize("name", ["fleiss_1971", "fleiss_wikipedia"])
def test_fleiss(data, name):
    content, answers = example(data, name)
    assert raters.fleiss(np.array(content["counts"])).estimate == approx(answers["kappa"])


def test_gwet_2008(data):
    content, answers = example(data, "gwet_2008")
    labels = from_table(*np.ravel(content["table"]))
    context = binary.agreement(*labels)
    found = {"agreement": context.observed, "ac1": context.ac1, "kappa": binary.kappa(*labels)}
    found["scott_pi"] = raters.fleiss(raters.tally(np.column_stack(labels)))
    assert {name: figure.estimate for name, figure in found.items()} == approx(answers)


@pytest.mark.parametrize("level", LEVELS)
def test_krippendorff_2011(data, level):
    content, answers = example(data, "krippendorff_2011")
    labels = np.array([[(label or 0) - 1 for label in row] for row in content["observers"].values()]).T
    assert raters.alpha(raters.tally(labels), level).estimate == approx(answers[level])


def test_newcombe_1998(data):
    for name, answer in example(data, "newcombe_1998")[1].items():
        fraction, side = name.split()
        assert getattr(wilson(*map(int, fraction.split("/"))), side) == approx(answer)


def test_llmbar(data):
    expected, people, judges = load(data / "llmbar", ["a", "b"])
    for subset, figures in [("", expected["all"]), *expected["by_subset"].items()]:
        rows = people.index.str.startswith(subset)
        gold = people["gold"][rows].to_numpy()
        for name, known in figures.items():
            first, second = judges[name][["1", "2"]][rows].to_numpy().T
            check_headline(gold == 0, (first == 0) & (second == 0), known["unresolved_counts_as_negative"])
            check_rate(rate(first != second, (first >= 0) & (second >= 0)), known["swap_inconsistency"])
            check_pair(gold, first % 3, {"kappa": known["kappa_order1"]})


def test_pandalm(data):
    expected, people, judges = load(data / "pandalm", ["a", "b", "tie"])
    for names, known in expected["human_pairs"].items():
        check_pair(*(people[name] for name in names.split("/")), known)
    assert raters.fleiss(raters.tally(people)).estimate == approx(expected["fleiss"])
    assert raters.alpha(raters.tally(people)).estimate == approx(expected["alpha_nominal"])
    gold = np.median(people, axis=1).astype(int)
    for name, known in expected["judges"].items():
        judge = judges[name]["1"].to_numpy()
        check_pair(gold, judge, known["failed_dropped"])
        check_pair(gold, judge % 4, known["failed_as_wrong"])
        classes = per_class(gold, judge % 3, 3).classes
        for figure in ("precision", "recall", "f1"):
            macro = np.mean([getattr(each, figure).estimate for each in classes])
            assert macro == approx(known["failed_as_tie"][f"macro_{figure}"])


def test_nq301(data):
    expected, people, judges = load(data / "nq301", ["fail", "pass"])
    first_two = people[["annotator1", "annotator2"]].to_numpy()
    check_pair(*first_two.T, expected["annotator1_vs_annotator2"])
    assert raters.fleiss(raters.tally(first_two)).estimate == approx(expected["annotator1_vs_annotator2"]["fleiss"])
    assert raters.alpha(raters.tally(first_two)).estimate == approx(expected["alpha_nominal_first_two"])
    assert raters.alpha(raters.tally(people)).estimate == approx(expected["alpha_nominal_all_three"])
    gold = pd.read_csv(data / "nq301" / "gold.csv", index_col="item_id")["label"][people.index] == "pass"
    for name, known in expected["judges"].items():
        check_headline(gold, judges[name]["1"] == 1, known)


def test_lend_an_ear(data):
    expected, everyone, judges = load(data / "lend-an-ear", "12345")
    for dimension, known in itertools.chain([("", expected["all"])], expected["by_dimension"].items()):
        rows = everyone.index.str.endswith(dimension)
        people = everyone[rows]
        assert raters.fleiss(raters.tally(people)).estimate == approx(known["fleiss"])
        assert {level: raters.alpha(raters.tally(people), level).estimate for level in LEVELS} == approx(known["alpha"])
        for names, pair in known["human_pairs"].items():
            check_pair(*(people[name] for name in names.split("/")), pair, grades=5)
        for name, pair in known["judge_vs_expert_median"].items():
            check_pair(np.median(people, axis=1), judges[name]["1"][rows], pair, grades=5)


def test_llm_rubric(data):
    expected, people, judges = load(data / "llm-rubric", "1234")
    gold = people.max(axis=1)
    check_pair(gold, judges.iloc[:, 0], expected["sample_vs_human"], grades=4)
    table = pd.read_csv(data / "llm-rubric" / "probabilities.csv", index_col="item_id")
    chances = table.loc[people.index, "p1":"p4"].to_numpy()
    result = calibration(chances.max(axis=1) / chances.sum(axis=1), chances.argmax(axis=1) == gold)
    known = expected["calibration"]
    assert (result.ece.estimate, result.brier.estimate) == approx((known["ece"], known["brier_top_label"]))
    for each, wanted in zip(result.bins, known["bins"], strict=True):
        found = {"lower": each.lower, "n": each.n, "confidence": each.confidence, "accuracy": each.accuracy.estimate}
        assert found == approx(wanted)
