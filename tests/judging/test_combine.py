import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck.combine import Verdict, combine


def verdicts(*orders):
    """An order is a string with a letter for each draw, and "-" for a failed call."""
    return [
        Verdict(order, draw, None if value == "-" else value)
        for order, values in enumerate(orders, 1)
        for draw, value in enumerate(values)
    ]


@pytest.mark.parametrize(
    ("orders", "expected"),
    [
        (["a", "a"], ("answered", "a", None, None, True)),
        (["a"], ("answered", "a", None, None, None)),
        (["a", "b"], ("unresolved", None, None, "judge_inconsistent", False)),
        (["a", "a", "b"], ("unresolved", None, None, "judge_inconsistent", False)),
        (["a", "-"], ("failed", None, None, "judge_failed", None)),
        (["aab", "aa-"], ("answered", "a", 4 / 6, None, True)),
        (["aa--", "aaaa"], ("failed", None, None, "judge_failed", None)),
        (["ab-", "aaa"], ("unresolved", None, None, "judge_undecided", None)),
        ([], ("failed", None, None, "judge_failed", None)),
    ],
)
def test_known_cases(orders, expected):
    judged = combine(verdicts(*orders))
    assert (judged.outcome, judged.value, judged.confidence, judged.degradation, judged.consistent) == expected


def test_an_item_that_lacks_an_order_fails():
    assert combine(verdicts("a"), orders=2).outcome == "failed"


@given(st.lists(st.text("ab-", min_size=1, max_size=5), min_size=1, max_size=4), st.randoms())
def test_an_answer_leads_in_every_order_however_the_verdicts_arrive(orders, chance):
    given_verdicts = verdicts(*orders)
    chance.shuffle(given_verdicts)
    leaders = [
        one
        for one, other in ("ab", "ba")
        if all(draws.count(one) > draws.count(other) and draws.count("-") < len(draws) / 2 for draws in orders)
    ]
    assert combine(given_verdicts).value == (leaders[0] if leaders else None)


def test_one_unknown_price_makes_the_cost_unknown():
    assert combine([Verdict(1, 0, "a", usd=0.5), Verdict(2, 0, "a", usd=0.25)]).cost["usd"] == 0.75
    assert combine([Verdict(1, 0, "a", usd=0.5), Verdict(2, 0, "a")]).cost["usd"] is None
