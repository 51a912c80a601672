import numpy as np
import pytest
from pytest import approx

from blindcheck.stats.drift import drift, recheck_draws
from blindcheck.stats.intervals import MISSING

GOLD = np.arange(200) % 2


def verdicts(draws, wrong=0.0, seed=0):
    return GOLD[:, None, None] ^ (np.random.default_rng(seed).random((len(GOLD), 2, draws)) < wrong)


def test_a_noisy_judge_that_has_not_changed_has_not_moved():
    result = drift(verdicts(1, 0.15), verdicts(recheck_draws(1), 0.15, seed=1), [1], GOLD)
    assert result.changed.estimate > 0.2 and not result.moved
    assert result.noise.estimate == approx(2 * 0.15 * 0.85, abs=0.05)


@pytest.mark.parametrize(("flipped", "moved_in"), [(0, ()), (2, ()), (12, ("excess",))])
def test_a_steady_judge_has_moved_when_more_than_a_few_verdicts_flip_either_way(flipped, moved_in):
    new = verdicts(2)
    new[:flipped] ^= 1
    assert drift(verdicts(1), new, [1]).moved_in == moved_in


def test_a_judge_that_has_begun_to_guess_is_caught_by_the_labels():
    assert drift(verdicts(1), verdicts(2, 0.5), [1], GOLD).moved_in == ("accuracy_shift",)


def test_a_judge_that_has_begun_to_refuse_has_moved():
    new = verdicts(2)
    new[:40] = MISSING
    assert "excess" in drift(verdicts(1), new, [1]).moved_in


def test_one_draw_each_cannot_measure_noise_but_still_sees_a_shift():
    result = drift(verdicts(1), np.ones((200, 2, 1)), [1])
    assert result.moved_in == ("positive_shift",) and "one draw" in result.excess.reason


def test_runs_on_other_items_are_refused():
    with pytest.raises(ValueError, match="same items"):
        drift(verdicts(1), verdicts(2)[1:], [1])
