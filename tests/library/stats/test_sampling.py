import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from blindcheck.stats import sampling
from blindcheck.stats.sampling import NEGATIVE, NO_CALL, POSITIVE

pools = st.lists(st.sampled_from([0, 1, 3, 40, 900]), min_size=5, max_size=5).filter(any)


def pool(counts):
    """Calls and their unanimity, from a count of each kind."""
    call = np.repeat([POSITIVE, POSITIVE, NO_CALL, NEGATIVE, NEGATIVE], counts)
    return call, np.repeat([True, False, False, False, True], counts)


def test_a_seed_gives_the_same_orders_for_ever():
    assert sampling.random_order(10, 1).tolist() == [2, 9, 6, 4, 0, 3, 1, 7, 8, 5]
    assert sampling.serving_order([0] * 3 + [1] * 7, 1).tolist() == [3, 8, 1, 6, 4, 7, 9, 0, 2, 5]


def test_strata_have_readable_names():
    assert sampling.stratify(*pool([500] * 5), 300).names == sampling.KINDS
    assert sampling.stratify(pool([50, 0, 0, 0, 500])[0], None, 300).names == ("positive", "negative")
    merged = sampling.stratify(*pool([300, 1, 1, 400, 3000]), 200)
    assert merged.names == ("positive", "negative, split or no call", "negative, unanimous")
    assert merged.sizes == (301, 401, 3000)


@given(pools, st.integers(100, 1000))
def test_strata_hold_every_item_and_never_mix_positive_calls_with_others(counts, expected):
    call, unanimous = pool(counts)
    strata = sampling.stratify(call, unanimous, expected)
    assert tuple(np.bincount(strata.stratum)) == strata.sizes
    assert len(set(strata.names)) == len(strata.sizes)
    assert not set(strata.stratum[call == POSITIVE]) & set(strata.stratum[call != POSITIVE])


@given(pools, st.integers(0, 2**63))
def test_the_whole_pool_is_served_and_every_stratum_comes_early(counts, seed):
    stratum = np.repeat(np.arange(5), counts)
    order = sampling.serving_order(stratum, seed)
    assert sorted(order) == list(range(len(stratum)))
    assert (np.bincount(stratum[order[:50]], minlength=5) >= np.minimum(counts, 2)).all()


def test_strata_come_by_the_square_root_of_their_size_until_they_run_out():
    stratum = np.repeat([0, 1, 2], [100, 900, 3600])
    served = stratum[sampling.serving_order(stratum, 3)]
    assert np.bincount(served[:500]) == approx([50, 150, 300], abs=2)
    assert np.bincount(served[:1900]) == approx([100, 600, 1200], abs=2)


def test_one_items_stratum_says_next_to_nothing_of_the_next():
    stratum = np.repeat([0, 1], 10_000)
    served = stratum[sampling.serving_order(stratum, 1)]
    assert np.mean(served[1:] == served[:-1]) == approx(0.5, abs=0.03)


@given(st.lists(st.sampled_from([1, 0, -1]), max_size=40), st.integers(1, 5), st.none() | st.integers(1, 20))
def test_a_run_stops_at_the_first_moment_that_nothing_is_lacking(gold, minimum, size):
    lacking = [sampling.shortfall(gold[:n].count(1), gold[:n].count(0), minimum, size).items for n in range(41)]
    assert sampling.stop_at(gold, minimum, size) == (lacking.index(0) if 0 in lacking else None)


def test_49_positives_are_not_enough():
    assert sampling.stop_at([1] * 49 + [0] * 500) is None
    assert sampling.stop_at([1] * 49 + [0] * 500 + [-1, 1, 0]) == 551


def test_the_rare_class_sets_how_many_items_are_left():
    assert sampling.shortfall(20, 180, guess=0.1) == sampling.Shortfall(positives=30, negatives=0, size=0, items=300)
