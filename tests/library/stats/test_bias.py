import numpy as np
import pytest
from pytest import approx

from blindcheck.stats import length
from blindcheck.stats.calibration import calibration
from blindcheck.stats.intervals import MISSING


def test_calibration_by_hand():
    result = calibration([0.6, 0.6, 0.7, 1.0, 0.9, np.nan], [True, False, True, True, False, False])
    assert result.n == 5
    assert [(each.lower, each.n) for each in result.bins] == [(0.6, 2), (0.7, 1), (0.9, 2)]
    assert result.ece.estimate == approx((2 * 0.1 + 0.3 + 2 * 0.45) / 5)
    assert result.brier.estimate == approx((0.16 + 0.36 + 0.09 + 0 + 0.81) / 5)
    found = [(each.confidence, each.kept.estimate, each.error.estimate) for each in result.thresholds]
    assert found == [(0.6, 1, 0.4), (0.7, 0.6, 1 / 3), (0.9, 0.4, 0.5), (1, 0.2, 0)]


def test_many_confidences_are_cut_at_the_bins():
    result = calibration(np.linspace(0.5, 1, 51), np.ones(51))
    assert [(each.confidence, each.kept.x) for each in result.thresholds][::4] == [(0.5, 51), (0.9, 11)]


def test_a_percentage_is_no_confidence():
    with pytest.raises(ValueError, match="between 0 and 1"):
        calibration([80], [True])


def test_a_judge_that_always_picks_the_longer_answer_is_found_out():
    lengths = [[9, 2]] * 100 + [[5, 5], [9, 2], [9, 2]]
    result = length.choice_length_bias(lengths, [0, 1] * 50 + [0, 2, 0], [0] * 102 + [MISSING])
    assert (result.n, result.judge.estimate, result.people.estimate) == (100, 1, 0.5)
    assert 0.35 < result.difference.lower < 0.5 < result.difference.upper < 0.65


def test_length_that_people_like_as_much_is_no_bias():
    size = np.arange(100)
    shared = length.grade_length_bias(size, size >= 50, size >= 50).difference
    assert shared.estimate == 0 and shared.lower < 0 < shared.upper
    biased = length.grade_length_bias(size, size % 2 == 0, size >= 50).difference
    assert biased.estimate == approx(1) and biased.lower > 0.7
