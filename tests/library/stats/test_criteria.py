import pytest

from blindcheck.stats.criteria import OFFERED, Criteria, decide, look_level
from blindcheck.stats.intervals import Figure, undefined, wilson

GOOD = {"kappa": Figure(0.8, 0.6, 0.9), "sensitivity": wilson(95, 100), "specificity": wilson(95, 100)}


@pytest.mark.parametrize(
    ("swap", "result"),
    [
        (wilson(2, 200), "met"),
        (wilson(15, 200), "inconclusive"),
        (wilson(25, 200), "inconclusive"),
        (wilson(40, 200), "not_met"),
        (None, "not_met"),
        (undefined("one order"), "not_met"),
    ],
)
def test_the_worst_bound_decides(swap, result):
    decision = decide(OFFERED, n=200, swap=swap, **GOOD)
    assert decision.result == result
    assert [check.result for check in decision.checks] == ["met", "met", "met", result]


def test_without_criteria_nothing_is_met():
    assert decide(Criteria(), n=200, **GOOD).result is None


@pytest.mark.parametrize(("lower", "upper", "result"), [(-0.09, 0, "met"), (-0.2, -0.11, "not_met")])
def test_the_ceiling_is_held_to_its_margin(lower, upper, result):
    difference = Figure((lower + upper) / 2, lower, upper)
    assert decide(Criteria(ceiling_margin=0.1), n=200, ceiling=difference).result == result


@pytest.mark.parametrize("rate", [0.76, 0.84, 0.88])
def test_the_items_said_to_be_needed_do_settle_it(rate):
    def at(n):
        return decide(Criteria(min_sensitivity=0.8), n=n, sensitivity=wilson(round(rate * n), n))

    needed = at(50).items_needed
    assert at(needed).result != "inconclusive"
    assert at(needed // 2).result == "inconclusive"


def test_an_estimate_on_its_bound_cannot_be_settled():
    decision = decide(Criteria(min_sensitivity=0.8), n=50, sensitivity=wilson(40, 50))
    assert (decision.result, decision.items_needed) == ("inconclusive", None)
    assert "near the bound" in decision.checks[0].reason


def test_there_are_three_looks():
    assert [look_level(look) for look in (1, 2, 3)] == [0.95, 0.97, 0.98]
    with pytest.raises(ValueError, match="no look 0"):
        look_level(0)
