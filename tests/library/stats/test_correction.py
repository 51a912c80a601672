import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from blindcheck.stats.correction import prediction_powered, rogan_gladen
from blindcheck.stats.design import Design
from tests.library.stats.cases import from_table, limits


@pytest.fixture(scope="module")
def ppi():
    import ppi_py  # Slow to import, so only for the tests that use it.

    return ppi_py


def floats(*arrays):
    return [np.asarray(array, dtype=float) for array in arrays]


@given(table=st.tuples(*[st.integers(1, 80)] * 4), called=st.integers(0, 900), others=st.integers(1, 900))
def test_agrees_with_ppi_python(ppi, table, called, others):
    rows = floats(*from_table(*table), np.repeat([1, 0], [called, others]))
    result = prediction_powered(*rows)
    estimate = ppi.ppi_mean_pointestimate(*rows).item()
    assert limits(result.normal) == approx((estimate, *np.ravel(ppi.ppi_mean_ci(*rows, alpha=0.05))))
    assert result.corrected.estimate == approx(np.clip(estimate, 0, 1))


def test_a_stratified_sample_is_weighted_and_its_leftovers_are_not_taken_as_fair(ppi):
    gold, judge = from_table(70, 30, 3, 97)
    design, rest = Design.from_pool(judge, [1000, 100]), np.zeros(900)
    result = prediction_powered(gold, judge, rest, design)
    assert result.corrected.estimate == approx(100 / 1100)
    rows = floats(gold, judge, np.concatenate([judge, rest]))
    assert result.corrected.estimate == approx(ppi.ppi_mean_pointestimate(*rows, w=design.weights).item())


def test_a_spot_check_with_no_error_still_leaves_doubt():
    result = prediction_powered(*from_table(10, 0, 0, 20), np.arange(9000) % 3 == 0)
    assert result.corrected.halfwidth > 0.04 > result.normal.halfwidth


def test_with_everything_labelled_the_labels_decide():
    assert prediction_powered(*from_table(30, 20, 5, 45), []).corrected.estimate == approx(0.35)


def test_rogan_gladen_by_hand_and_with_the_records_uncertainty():
    small, large = (rogan_gladen(*from_table(45 * k, 10 * k, 5 * k, 40 * k), 41_000, 100_000) for k in (1, 100))
    assert small.corrected.estimate == large.corrected.estimate == approx((0.41 - 0.2) / 0.7)
    assert small.corrected.halfwidth > 5 * large.corrected.halfwidth


def test_rogan_gladen_uses_the_weighted_rates():
    gold, judge = from_table(70, 30, 3, 97)
    assert rogan_gladen(gold, judge, 365, 1000, Design.from_pool(judge, [1000, 100])).corrected.estimate == approx(0.5)


@pytest.mark.parametrize(
    ("table", "x", "why"),
    [((30, 22, 20, 28), 500, "near chance"), ((80, 20, 20, 80), 10, "do not hold"), ((0, 5, 0, 50), 9, "lacks")],
)
def test_rogan_gladen_refuses(table, x, why):
    result = rogan_gladen(*from_table(*table), x, 1000)
    assert result.corrected.estimate is None and why in result.corrected.reason
    assert result.raw.estimate == x / 1000
