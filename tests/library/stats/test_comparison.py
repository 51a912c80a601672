"""The difference between two systems."""

import math

import numpy as np
import pytest

from benchmarks import comparing
from benchmarks.comparing_world import EQUAL, UNEQUAL, World
from blindcheck.stats.comparison import by_segment, checked, difference
from blindcheck.stats.intervals import wilson
from blindcheck.stats.score_limits import Sample


def drawn(world=UNEQUAL[0], pairs=2000, labels=200, seed=1):
    rng = np.random.default_rng(seed)
    order = world.order(rng, pairs, labels)
    return *world.draw(rng, pairs).differences(order), order


def limits(figure):
    return pytest.approx((figure.lower, figure.upper), abs=2e-5)


@pytest.mark.parametrize(("x", "n"), [(10, 100), (40, 60), (500, 100_000)])
def test_the_score_limits_of_zeros_and_ones_are_wilsons(x, n):
    expected = wilson(x, n)
    assert limits(Sample((np.arange(n) < x) * 1.0).figure) == (expected.lower, expected.upper)


@pytest.mark.parametrize(("gains", "losses", "n"), [(12, 3, 100), (5, 0, 40), (0, 0, 50), (30, 28, 60), (1, 9, 12)])
def test_the_score_limits_of_paired_differences_solve_tangos_equation(gains, losses, n):
    figure = Sample(np.repeat([1.0, -1, 0], [gains, losses, n - gains - losses])).figure
    for limit, side in ((figure.lower, 1), (figure.upper, -1)):
        b = -gains - losses + (2 * n - gains + losses) * limit
        likeliest_losses = (math.sqrt(b * b + 8 * n * losses * limit * (1 - limit)) - b) / (4 * n)
        score = (gains - losses - n * limit) / math.sqrt(n * (2 * likeliest_losses + limit * (1 - limit)))
        assert score == pytest.approx(side * 1.96, abs=2e-3)


@pytest.mark.slow
def test_the_estimate_is_that_of_ppi_python_at_the_same_reliance():
    from ppi_py import ppi_mean_pointestimate

    judge, people, order = drawn()
    found, rest = difference(judge, people), np.delete(judge, order)
    theirs = ppi_mean_pointestimate(people[order], judge[order], rest, lam=found.reliance * len(rest) / len(judge))
    assert 0.1 < found.reliance < 1
    assert found.corrected.estimate == pytest.approx(theirs[0])


@pytest.mark.parametrize(
    ("baseline", "other", "pairs", "by_people", "error", "by_judge"),
    [
        ("text-davinci-003_zeroshot", "text-davinci-003_fewshot-n64", 300, 0.0467, 0.0225, 0.0),
        ("DPR", "FiD-KD", 290, 0.1310, 0.0322, 0.1207),
        ("FiD", "ANCE-plus_FiD", 300, 0.0100, 0.0173, 0.0100),
    ],
)
def test_nq301s_known_differences(data, baseline, other, pairs, by_people, error, by_judge):
    systems = comparing.nq301(data)
    people, judge = comparing.differences(systems[baseline], systems[other])
    found = difference(judge, people)
    assert (found.pairs, found.corrected.estimate, found.raw.estimate) == pytest.approx(
        (pairs, by_people, by_judge), abs=5e-5
    )
    # A score interval is a little wider than the normal one where few pairs differ.
    assert 0.99 < found.corrected.halfwidth / (1.96 * error) < 1.07


def test_a_judge_names_no_winner_by_itself():
    assert difference(np.ones(1000), np.full(1000, np.nan)).answer == "unclear"


def test_a_handful_of_labels_names_no_winner():
    assert difference(np.ones(100), np.where(np.arange(100) < 9, 1, np.nan)).answer == "unclear"


def test_labels_that_show_no_difference_still_leave_doubt():
    found = difference(np.zeros(5000), np.where(np.arange(5000) < 100, 0, np.nan)).corrected
    assert limits(found) == (-wilson(0, 100).upper, wilson(0, 100).upper)


def test_a_good_judge_narrows_the_interval():
    judge, people, _ = drawn(World("", 0.2, 0.1, errors=0.01))
    assert difference(judge, people).corrected.halfwidth < 0.6 * difference(0 * judge, people).corrected.halfwidth


def test_a_judge_that_is_backwards_does_no_harm():
    judge, people, _ = drawn()
    assert difference(-judge, people).corrected == difference(0 * judge, people).corrected


def test_clusters_of_one_change_nothing():
    judge, people, _ = drawn()
    assert difference(judge, people, np.arange(len(judge))) == difference(judge, people)


def test_copies_of_each_pair_in_its_cluster_narrow_nothing():
    judge, people, _ = drawn()
    copied = difference(np.repeat(judge, 4), np.repeat(people, 4), np.arange(4 * len(judge)) // 4)
    assert copied.corrected.halfwidth == pytest.approx(difference(judge, people).corrected.halfwidth, rel=0.05)


def test_the_labels_said_to_settle_it_are_about_enough():
    """The labels repeat a pattern, so that the estimate stays put."""
    people = np.resize([1.0] * 3 + [-1] * 2 + [0] * 15, 20_000)

    def on(count):
        return difference(0 * people, np.where(np.arange(len(people)) < count, people, np.nan))

    needed = 100 + on(100).more_labelled
    assert (on(round(needed * 0.8, -2)).answer, on(round(needed * 1.1, -1)).answer) == ("unclear", "better")


def test_a_pair_that_could_not_be_labelled_counts_at_its_worst():
    people, doubt = np.repeat([1.0, 0], [15, 85]), np.repeat([0, 1.0], [90, 10])
    worst, best = (difference(0 * people, people + side * doubt).corrected for side in (-1, 1))
    found = difference(0 * people, people, doubt=doubt)
    assert (found.answer, found.corrected.estimate, limits(found.corrected)) == (
        "unclear",
        0.15,
        (worst.lower, best.upper),
    )


@pytest.mark.parametrize("judge", [[0, 2], [0], [0, np.inf]])
def test_arrays_that_are_no_paired_differences_are_refused(judge):
    with pytest.raises(ValueError, match="pair"):
        difference(judge, [0, 0])


def test_segments_share_the_chance_of_a_wrong_answer():
    judge, people, _ = drawn()
    first, _ = by_segment(judge, people, np.arange(len(judge)) % 2, looked_at=5)
    assert first == difference(judge[::2], people[::2], conf=0.99)


def test_a_spot_check_shows_nothing_before_its_first_check():
    judge, people, order = drawn()
    found = checked(judge, people, order[:29], budget=200)
    assert (found.difference.corrected, found.stop, found.next_check) == (None, None, 30)


def test_labels_between_two_checks_change_nothing():
    judge, people, order = drawn(EQUAL[0])
    assert checked(judge, people, order[:74], budget=200) == checked(judge, people, order[:50], budget=200)


def test_a_spot_check_keeps_its_first_clear_answer():
    judge, people, order = drawn(labels=800)
    found = checked(judge, people, order, budget=800)
    people[order[found.difference.labelled :]] = -1
    assert (found.stop, found.difference.answer) == ("clear", "better")
    assert checked(judge, people, order, budget=800) == found


def test_the_budgets_end_brings_the_last_check_forward():
    judge, people, order = drawn(EQUAL[0])
    found = checked(judge, people, order[:60], budget=60)
    assert (found.stop, found.checks, found.difference.labelled) == ("budget", 3, 60)


def test_a_judge_that_favours_one_of_two_equal_systems_seldom_makes_it_better():
    covered, better = comparing.once(EQUAL[1], 100, 200)
    assert covered >= 0.93 and better <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("world", [EQUAL[1], EQUAL[4], EQUAL[6]], ids=lambda world: world.name)
def test_stopping_when_clear_seldom_names_a_wrong_winner(world):
    covered, better, *_ = comparing.stopping(world, 400)
    assert covered >= 0.93 and better <= 0.05


@pytest.mark.slow
def test_the_interval_covers_the_peoples_difference_for_all_of_nq301s_systems(data):
    found = comparing.replayed(comparing.nq301(data), 20)
    assert len(found) == 66 and found[:, 0].mean() >= 0.93
