"""The alarm of a watch."""

import numpy as np
import pytest

from benchmarks import alarm as simulation
from benchmarks.alarm import RATES
from blindcheck.stats.alarm import Period, Rate, period, watch
from blindcheck.stats.criteria import Criteria

GOOD, BAD = Period(Rate(30, 32), Rate(7, 8)), Period(Rate(30, 32), Rate(4, 8))


def alarm_of(periods, criteria=RATES):
    return watch([{"main": each} for each in periods], {"main": criteria}).alarm


def test_a_period_counts_passes_and_fails_with_their_clusters():
    found = period([1, 1, 1, 0, 0], [1, 1, 0, 0, 1], cluster=[7, 7, 8, 8, 9])
    assert found == Period(Rate(2, 3, 5 / 3), Rate(1, 2))


def test_the_alarm_says_what_fell_and_since_when():
    found = alarm_of([GOOD] * 10 + [BAD] * 10)
    assert (found.period, found.since, found.figure, found.bound, found.estimate) == (12, 10, "specificity", 0.8, 0.5)


def test_a_long_good_past_does_not_hide_a_bad_month():
    assert alarm_of([GOOD] * 500 + [BAD] * 4).period - 500 <= alarm_of([BAD] * 4).period


def test_later_good_periods_do_not_take_an_alarm_back():
    assert alarm_of([BAD] * 4 + [GOOD] * 20) == alarm_of([BAD] * 4) is not None


def test_periods_with_no_labels_neither_raise_nor_clear_suspicion():
    levels = watch([{"main": BAD}, {"main": Period()}, {}] + [{}] * 2000, {"main": RATES}).levels
    assert 0 < levels[0] == levels[-1] < 1


def test_only_a_figure_with_a_criterion_is_watched():
    assert alarm_of([BAD] * 20, Criteria(min_sensitivity=0.8)) is None
    assert alarm_of([BAD] * 20, Criteria()) is None


def test_kappa_is_watched():
    found = alarm_of([Period(Rate(26, 32), Rate(4, 8))] * 20, Criteria(min_kappa=0.6))
    assert (found.figure, found.estimate) == ("kappa", pytest.approx(0.286, abs=0.01))


def test_swap_inconsistency_is_watched():
    found = alarm_of([Period(swaps=Rate(960, 1000)), Period(swaps=Rate(750, 1000))], Criteria(max_swap=0.1))
    assert (found.period, found.figure, found.estimate) == (1, "swap", 0.25)


def test_the_question_that_fell_is_named():
    assert watch([{"tone": GOOD, "facts": BAD}] * 9, {"tone": RATES, "facts": RATES}).alarm.question == "facts"


def test_more_questions_need_more_evidence():
    alone, among = (watch([{0: BAD}] * 2, dict.fromkeys(range(count), RATES)).levels[-1] for count in (1, 10))
    assert among < alone


def test_copies_of_an_item_in_its_cluster_add_no_evidence():
    gold, judge = np.arange(10) < 5, np.arange(10) < 8
    once, copied = period(gold, judge), period(gold.repeat(4), judge.repeat(4), np.arange(40) // 4)
    levels = [watch([{"main": each}], {"main": RATES}).levels for each in (once, copied)]
    assert levels[0] == pytest.approx(levels[1]) and levels[0][0] > 0


def test_a_bound_of_one_can_be_watched():
    assert alarm_of([BAD], Criteria(min_specificity=1)).period == 0


def test_a_judge_with_five_points_to_spare_seldom_raises_an_alarm():
    assert simulation.false_alarms(simulation.GOOD[0], 150) <= 0.05


def test_a_fall_from_90_to_60_percent_is_found_within_six_periods():
    assert np.median(simulation.delays(*simulation.FALLS[0], 100)) <= 6
