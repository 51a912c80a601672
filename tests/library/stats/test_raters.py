import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from pytest import approx
from sklearn import metrics
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from blindcheck.stats import paired, raters
from blindcheck.stats.classes import per_class
from blindcheck.stats.intervals import MISSING, Figure
from tests.library.stats.cases import from_table, matrices


def varied(labels):
    return len(np.unique(labels[labels >= 0])) > 1


@given(matrices(2, 5, lowest=MISSING))
def test_pair_kappas_agree_with_scikit_learn_on_the_shared_items(labels):
    a, b = labels[(labels >= 0).all(axis=1)].T
    assume(varied(np.array([a, b])))
    pair, scale = raters.pair_kappa(*labels.T), raters.scale_agreement(*labels.T, 7)
    assert pair.n == scale.n == len(a)
    assert pair.kappa.estimate == approx(metrics.cohen_kappa_score(a, b))
    assert pair.kappa.lower <= pair.kappa.estimate <= pair.kappa.upper
    for weights, figure in (("linear", scale.kappa_linear), ("quadratic", scale.kappa_quadratic)):
        assert figure.estimate == approx(metrics.cohen_kappa_score(a, b, labels=range(7), weights=weights))
    assert scale.mae.estimate == approx(metrics.mean_absolute_error(a, b))


@given(matrices(4, 3))
def test_fleiss_agrees_with_statsmodels(labels):
    assume(varied(labels))
    assert raters.fleiss(raters.tally(labels)).estimate == approx(fleiss_kappa(aggregate_raters(labels)[0]))


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@given(labels=matrices(3, 5, lowest=MISSING))
def test_alpha_agrees_with_krippendorff(level, labels):
    assume(varied(labels[(labels >= 0).sum(axis=1) > 1]))
    expected = krippendorff.alpha(np.where(labels < 0, np.nan, labels).T, level_of_measurement=level)
    assert raters.alpha(raters.tally(labels), level).estimate == approx(expected)


@given(matrices(2, 4, lowest=MISSING))
def test_per_class_agrees_with_scikit_learn(labels):
    gold, judge = np.abs(labels[:, 0]), labels[:, 1]
    result = per_class(gold, judge, 4)
    assert np.array_equal(result.counts, metrics.confusion_matrix(gold, judge, labels=[0, 1, 2, 3, MISSING])[:4])
    expected = metrics.precision_recall_fscore_support(gold, judge, labels=range(4), zero_division=np.nan)[:3]
    found = [[each.precision.estimate, each.recall.estimate, each.f1.estimate] for each in result.classes]
    assert approx(np.array(expected), nan_ok=True) == np.array(found, dtype=float).T


@given(matrices(3, 3, min_size=6))
def test_paired_differences_are_differences_of_kappas(labels):
    assume(all(varied(column) for column in labels.T))
    a, b, c = labels.T
    ab, ac, bc = (metrics.cohen_kappa_score(*pair) for pair in ((a, b), (a, c), (b, c)))
    assert paired.human_ceiling(a, b, c).difference.estimate == approx((ab + ac) / 2 - bc)
    comparison = paired.compare_judges(a, b, c)
    assert comparison.difference.estimate == approx(ac - ab)
    assert comparison.fixed - comparison.broken == (a == c).sum() - (a == b).sum()


def test_pairing_sees_a_gain_that_two_separate_intervals_would_hide():
    gold, old = from_table(80, 20, 20, 80)
    new = old.copy()
    new[80:88] = False
    result = paired.compare_judges(gold, old, new)
    assert (result.fixed, result.broken, result.reading) == (8, 0, "better")
    assert result.new.lower < result.old.upper
    assert paired.compare_judges(gold, new, old).reading == "worse"
    assert paired.compare_judges(gold, old, old).reading == "as_good"


def test_a_wide_interval_around_zero_is_no_proof_of_being_as_good():
    assert paired.reading(Figure(0.0, -0.2, 0.2)) == "unclear"


def test_raters_with_nothing_in_common_have_no_figure():
    labels = np.array([[0, MISSING], [MISSING, 1]])
    for figure in (
        raters.pair_kappa(*labels.T).kappa,
        raters.fleiss(raters.tally(labels)),
        raters.alpha(raters.tally(labels)),
    ):
        assert figure.estimate is None and "no item" in figure.reason


def test_many_classes_do_not_drag_the_interval_down():
    labels = np.arange(200) % 100
    assert raters.pair_kappa(labels, labels).kappa.lower > 0.97
