import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from blindcheck.stats.intervals import score_interval
from blindcheck.stats.sequential import MOST_CHECKS, Progress, is_due, level, next_step, per_class

MET, OPEN = Progress(400, 100, 1, "met"), Progress(445, 55, 1, "inconclusive")
RARE = Progress(497, 3)


def test_the_first_check_is_at_the_floor_and_at_95_percent():
    assert (per_class(1), per_class(2), per_class(1, 80), per_class(2, 80), level(1)) == (50, 60, 80, 96, 0.95)


@pytest.mark.parametrize("bound", [0.6, 0.7, 0.8, 0.9, 0.95])
def test_a_rate_exactly_on_its_bound_is_met_at_most_one_time_in_twenty_over_all_checks(bound):
    undecided, met, before = np.ones(1), 0, 0
    for check in range(1, MOST_CHECKS + 1):
        n = per_class(check)
        undecided = np.convolve(undecided, binom.pmf(np.arange(n - before + 1), n - before, bound))
        lower, upper = score_interval(np.arange(n + 1), n, level(check))
        met, before = met + undecided[lower >= bound].sum(), n
        undecided[(lower >= bound) | (upper < bound)] = 0
    assert 0 < met <= 0.05


@pytest.mark.parametrize(
    ("questions", "budget", "stop"),
    [
        ([OPEN, Progress(400, 100, 2, "not_met")], 2000, "not_met"),
        ([MET, MET], 2000, "met"),
        ([MET, Progress(400, 100, 1, None)], 2000, "no_criteria"),
        ([MET, OPEN], 500, "budget"),
        ([MET, RARE], 1000, "floor"),
        ([MET, Progress(250, 250, MOST_CHECKS, "inconclusive")], 2000, "checks"),
        ([MET, RARE], 20_000, None),
        ([OPEN, RARE], 1000, None),
        ([OPEN], 501, None),
    ],
)
def test_labelling_stops_only_when_more_would_settle_nothing(questions, budget, stop):
    assert next_step(questions, 500, budget).stop == stop


def test_a_question_that_cannot_reach_its_floor_does_not_lengthen_the_forecast():
    assert next_step([OPEN, RARE], 500, 1000) == next_step([OPEN], 500, 1000) == (None, 545, 545)


def test_the_check_at_the_budgets_end_needs_only_the_floor():
    assert [is_due(OPEN), is_due(OPEN, last=True)] == [False, True]
    assert not is_due(RARE, last=True) and not is_due(MET, last=True)


@given(st.integers(0, 900), st.integers(0, 900), st.integers(0, 50), st.integers(100, 3000))
def test_while_labelling_goes_on_it_aims_past_the_present_and_within_the_budget(passes, fails, left_out, budget):
    items = passes + fails + left_out
    step = next_step([Progress(passes, fails), Progress(items // 2, items // 2)], items, budget)
    assert not step.goes_on or items < step.next_check <= step.items <= budget
