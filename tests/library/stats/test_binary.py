import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

from blindcheck.stats import binary
from blindcheck.stats.intervals import Draws, wilson
from tests.library.stats.cases import from_table, limits

tables = st.tuples(*[st.integers(1, 60)] * 4)


def test_known_headline():
    result = binary.headline(*from_table(56, 5, 4, 55))
    assert (result.n, result.n_pos, result.n_neg) == (120, 60, 60)
    assert result.kappa.estimate == approx(0.85)
    assert limits(result.kappa_bootstrap) == approx((0.85, 0.75, 0.94), abs=0.012)
    assert limits(result.sensitivity) == approx((0.933, 0.841, 0.974), abs=5e-4)
    assert limits(result.specificity) == approx((0.917, 0.819, 0.964), abs=5e-4)
    assert result.sens_halfwidth == approx(0.067, abs=5e-4)
    assert limits(wilson(2, 120)) == approx((0.017, 0.005, 0.059), abs=5e-4)


def test_known_context():
    result = binary.agreement(*from_table(40, 6, 9, 45))
    assert result.counts == binary.Table(tp=40, fp=6, fn=9, tn=45)
    assert limits(result.observed) == approx((0.85, 0.767, 0.907), abs=5e-4)
    known = {"kappa_se": 0.071, "pabak": 0.7, "ac1": 0.701, "prevalence_index": -0.05, "bias_index": -0.03}
    known |= {"positive_agreement": 0.842, "negative_agreement": 0.857, "ppv": 0.87, "npv": 0.833}
    assert {name: getattr(result, name).estimate for name in known} == approx(known, abs=5e-4)
    assert result.flags == ()


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ((118, 5, 2, 0), ("extreme_prevalence", "kappa_paradox")),
        ((90, 0, 0, 10), ()),
        ((91, 0, 0, 9), ("extreme_prevalence",)),
        ((75, 10, 10, 5), ("kappa_paradox",)),
        ((74, 11, 10, 5), ()),
    ],
)
def test_flags_at_their_bounds(table, flags):
    assert binary.agreement(*from_table(*table)).flags == flags


@given(tables, st.sampled_from([0.9, 0.95, 0.98]))
def test_agrees_with_the_oracles(table, conf):
    gold, judge = from_table(*table)
    tp, fp, fn, tn = table
    result, context = binary.headline(gold, judge, draws=Draws(conf=conf)), binary.agreement(gold, judge)
    assert result.kappa.estimate == approx(metrics.cohen_kappa_score(gold, judge))
    assert limits(result.sensitivity)[1:] == approx(proportion_confint(tp, tp + fn, 1 - conf, "wilson"))
    assert limits(result.specificity)[1:] == approx(proportion_confint(tn, tn + fp, 1 - conf, "wilson"))
    assert context.kappa_se.estimate == approx(cohens_kappa([[tp, fp], [fn, tn]]).std_kappa)
    assert context.positive_agreement.estimate == approx(metrics.f1_score(gold, judge))


def test_the_interval_is_that_of_a_dirichlet_with_half_an_item_a_cell():
    cells = np.random.default_rng(7).dirichlet(np.array([9, 1, 0, 14]) + 0.5, 100_000)
    judge, gold = cells[:, 0] + cells[:, 1], cells[:, 0] + cells[:, 2]
    chance = judge * gold + (1 - judge) * (1 - gold)
    expected = np.quantile((cells[:, 0] + cells[:, 3] - chance) / (1 - chance), [0.025, 0.975])
    figure = binary.kappa(*from_table(9, 1, 0, 14), draws=Draws(100_000))
    assert (figure.lower, figure.upper) == approx(expected, abs=0.006)


def test_a_perfect_judge_is_not_certain_and_its_interval_holds_its_estimate():
    figure = binary.kappa(*from_table(50, 0, 0, 50))
    assert figure.estimate == figure.upper == 1
    assert 0.88 < figure.lower < 0.95


def test_the_seed_decides_the_interval_and_never_the_estimate():
    first, again, other = (binary.kappa(*from_table(40, 6, 9, 45), draws=Draws(seed=seed)) for seed in (1, 1, 2))
    assert first == again
    assert other.estimate == first.estimate and other.lower != first.lower


def test_one_class_gives_reasons_and_no_numbers():
    result = binary.headline(*from_table(0, 0, 0, 9))
    assert (result.kappa.estimate, result.sensitivity.estimate, result.sens_halfwidth) == (None, None, None)
    assert "one class" in result.kappa.reason and "positive" in result.sensitivity.reason


@pytest.mark.parametrize("settings", [{"conf": 95}, {"conf": float("nan")}, {"count": 0}, {"seed": -1}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValueError, match=r"(?i)interval"):
        Draws(**settings)
