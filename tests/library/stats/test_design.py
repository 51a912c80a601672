import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from blindcheck.stats import binary, length, paired, raters
from blindcheck.stats.calibration import calibration
from blindcheck.stats.classes import per_class
from blindcheck.stats.design import Design, distinct_rows
from blindcheck.stats.intervals import Draws
from blindcheck.stats.rates import rate
from tests.library.stats.cases import from_table, matrices


def everything(labels, design):
    """Every figure of a record, from three raters' labels on a scale of three."""
    a, b, c = labels.T
    rest = (design, Draws(20))
    results = {
        "headline": binary.headline(a > 0, b > 0, *rest),
        "agreement": binary.agreement(a > 0, b > 0, *rest),
        "classes": per_class(a, b, 3, *rest),
        "rate": rate(a > 0, b > 0, *rest),
        "pair": raters.pair_kappa(a, b - 1, *rest),
        "scale": raters.scale_agreement(a, b, 3, *rest),
        "fleiss": raters.fleiss(raters.tally(labels - 1), *rest),
        "ceiling": paired.human_ceiling(a, b, c, *rest),
        "calibration": calibration(c / 2, a == b, *rest),
        "choice": length.choice_length_bias(labels[:, 1:], a, c, *rest),
        "grade": length.grade_length_bias(a + b + c, a > 0, b > 0, *rest),
        "alpha": raters.alpha(raters.tally(labels), "ordinal", *rest),
    }
    return {name: asdict(result) for name, result in results.items()}


def estimates(tree, path=""):
    if isinstance(tree, dict) and "estimate" in tree:
        assert tree["estimate"] is not None or tree["reason"], path
        return {path: tree["estimate"]}
    branches = tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, tuple) else ()
    return {key: value for name, branch in branches for key, value in estimates(branch, f"{path}.{name}").items()}


@given(matrices(3, 3, min_size=1))
def test_equal_weights_give_the_unweighted_estimates(labels):
    design = Design.from_probabilities(np.full(len(labels), 0.25), labels[:, 0])
    assert estimates(everything(labels, design)) == approx(estimates(everything(labels, None)))


@given(matrices(4, 3, min_size=1))
def test_a_weight_counts_as_that_many_items_in_every_figure(rows):
    labels, weights = rows[:, :3], 2 ** rows[:, 3]
    weighted = everything(labels, Design.from_probabilities(1 / weights))
    json.dumps(weighted, allow_nan=False)
    found, expected = estimates(weighted), estimates(everything(labels.repeat(weights, axis=0), None))
    for depends_on_n in (".agreement.kappa_se", ".alpha"):
        del found[depends_on_n], expected[depends_on_n]
    assert found == approx(expected)


def test_alpha_is_weighted_too():
    rng = np.random.default_rng(0)
    labels = np.clip(rng.integers(4, size=(3000, 1)) + rng.integers(2, size=(3000, 2)), 0, 3)
    weights = np.where(labels[:, 0] == labels[:, 1], 1, 5)
    weighted = raters.alpha(raters.tally(labels), "ordinal", Design.from_probabilities(1 / weights)).estimate
    assert weighted == approx(raters.alpha(raters.tally(labels.repeat(weights, axis=0)), "ordinal").estimate, abs=1e-4)
    assert weighted < raters.alpha(raters.tally(labels), "ordinal").estimate - 0.05


def test_no_items_give_reasons_and_no_numbers():
    assert set(estimates(everything(np.empty((0, 3), dtype=int), None)).values()) == {None}


def test_weights_undo_the_flattery_of_sampling_by_the_judges_call():
    gold, judge = from_table(70, 30, 3, 97)
    result = binary.headline(gold, judge, Design.from_pool(judge, [1000, 100]))
    assert binary.headline(gold, judge).sensitivity.estimate > 0.95
    assert (result.sensitivity.estimate, result.sensitivity.x, result.sensitivity.n) == (approx(0.7), 70, 73)


def test_a_heavy_stratum_with_no_miss_still_leaves_doubt():
    gold, judge = from_table(70, 30, 0, 100)
    for design in (Design.from_pool(judge, [2000, 100]), Design.from_probabilities(np.where(judge, 1, 0.05))):
        sensitivity = binary.headline(gold, judge, design).sensitivity
        assert sensitivity.estimate == 1 and sensitivity.lower < 0.7


def test_a_smaller_pool_widens_the_interval():
    gold, judge = from_table(50, 50, 3, 197)
    small, large = (binary.headline(gold, judge, Design.from_pool(judge, [900 * k, 100 * k])) for k in (1, 1000))
    assert small.specificity.estimate == approx(large.specificity.estimate)
    assert small.specificity.halfwidth > 1.2 * large.specificity.halfwidth


def test_probabilities_with_named_strata_equal_the_pool_that_they_came_from():
    gold, judge = from_table(50, 50, 3, 197)
    named = Design.from_probabilities(np.where(judge, 1 / 2, 1 / 8), np.where(judge, "positive", "negative"))
    assert binary.headline(gold, judge, named) == binary.headline(gold, judge, Design.from_pool(judge, [1600, 200]))


def test_a_stratum_for_every_item_does_not_shrink_the_interval():
    gold, judge = from_table(40, 6, 9, 45)
    design = Design.from_probabilities(np.linspace(0.001, 0.0011, 100), np.arange(100))
    assert binary.kappa(gold, judge, design).halfwidth > 0.9 * binary.kappa(gold, judge).halfwidth


def test_a_stratum_with_no_label_is_counted_with_its_neighbour():
    assert Design.from_pool([0, 0, 3], [10, 4, 2, 30]).weights.tolist() == [7, 7, 32]


def test_a_subset_keeps_its_weights_and_may_empty_a_stratum():
    gold, judge = from_table(50, 50, 3, 197)
    part = Design.from_pool(np.arange(300) // 100, [100, 400, 900]).take(np.arange(300) < 200)
    assert set(part.weights) == {1, 4}
    assert binary.headline(gold[:200], judge[:200], part).sensitivity.estimate == approx(50 / 62)


@pytest.mark.parametrize("chance", [0, -0.1, 1.5, float("nan")])
def test_an_impossible_probability_is_refused(chance):
    with pytest.raises(ValueError, match="inclusion probability"):
        Design.from_probabilities([0.5, chance])


@given(st.integers(0, 100))
def test_wide_rows_are_told_apart(seed):
    rows = np.random.default_rng(seed).integers(2, size=(30, 150))
    rows[1:, 1:] = rows[0, 1:]
    distinct, pattern = distinct_rows(rows)
    assert np.array_equal(distinct[pattern], rows)
