"""The order in which a spot check shows the two systems' outputs."""

import random
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from validation.rules.comparing import BLOCK, turns


@given(st.integers(0, 75), st.integers())
def test_each_output_has_one_turn_and_is_far_from_its_rival(count, seed):
    ordered = turns(range(count), random.Random(seed), pairwise=False)
    assert sorted(ordered) == [(pair, system) for pair in range(count) for system in (0, 1)]
    place = {turn: number for number, turn in enumerate(ordered)}
    assert all(abs(place[pair, 0] - place[pair, 1]) >= min(BLOCK, count) for pair in range(count))
    complete_at = [max(place[pair, 0], place[pair, 1]) for pair in range(count)]
    assert complete_at == sorted(complete_at)


def test_no_place_in_the_queue_favours_a_system():
    for pairwise in (False, True):
        orders = [turns(range(25), random.Random(seed), pairwise=pairwise) for seed in range(200)]
        others_at = Counter(place for order in orders for place, turn in enumerate(order) if turn.system)
        assert all(70 < others_at[place] < 130 for place in range(len(orders[0])))
