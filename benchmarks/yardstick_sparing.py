"""What reading only fails twice does to a judge on its bound: `python -m benchmarks.yardstick_sparing`.

The chance that its catch rate is met, over every check, computed exactly for one question and a random sample.
"""

import numpy as np
from scipy.stats import binom

from benchmarks.coverage_world import percent, print_table
from benchmarks.yardstick_world import BOUND, PEOPLE_RIGHT
from blindcheck.stats import sequential
from blindcheck.stats.intervals import score_interval

SLIP = 1 - PEOPLE_RIGHT
# For each way of reading, the chance of a gold fail: for a true fail, and for a true pass.
MAJORITY_WRONG = SLIP**2 * (3 - 2 * SLIP)
TWICE = np.array([1 - MAJORITY_WRONG, MAJORITY_WRONG])
SPARED = 0.1 * TWICE + 0.9 * np.array([PEOPLE_RIGHT * (1 - SLIP**2), SLIP * (1 - PEOPLE_RIGHT**2)])


def true_share(fails, reading):
    """The share of gold fails that are true fails."""
    true, false = reading * [fails, 1 - fails]
    return true / (true + false)


def measured(skill, fails, reading):
    """The catch rate against gold, of a judge that is right so often on either class."""
    share = true_share(fails, reading)
    return share * skill + (1 - share) * (1 - skill)


def chance_met(rate):
    undecided, met = np.ones(1), 0  # The chance of each count of catches, among the rounds that still go on.
    for check in range(1, sequential.MOST_CHECKS + 1):
        count = sequential.per_class(check)
        more = count - (len(undecided) - 1)
        undecided = np.convolve(undecided, binom.pmf(np.arange(more + 1), more, rate))
        lower, upper = score_interval(np.arange(count + 1), count, sequential.level(check))
        met += undecided[lower >= BOUND].sum()
        undecided[(lower >= BOUND) | (upper < BOUND)] = 0
    return met


def rows():
    for fails in (0.3, 0.2, 0.1, 0.05, 0.03):
        skill = 0.5 + (BOUND - 0.5) / (2 * true_share(fails, TWICE) - 1)  # It measures BOUND when all is read twice.
        rates = measured(skill, fails, TWICE), measured(skill, fails, SPARED), measured(BOUND, fails, SPARED)
        yield f"{fails:.0%}", percent(skill), *(percent(chance_met(rate)) for rate in rates)


if __name__ == "__main__":
    print_table(["Fails", "True catch rate", "Met, all read twice", "Met, spared", "Met, spared, if truly 80%"], rows())
