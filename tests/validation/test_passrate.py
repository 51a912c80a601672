import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck import passrate
from blindcheck.combine import Verdict, combine
from blindcheck.stats import sampling

SIZE, SEED = 400, 7


def data(seed=1, longest=300):
    rng = random.Random(seed)
    return [(str(number), [rng.randint(1, longest)]) for number in range(1, SIZE + 1)]


def record_of(rows, places=None, **sample):
    """The parts of a record that say what it was drawn from."""
    drawn = [rows[place] for place in places or sampling.random_order(SIZE, SEED)[:100]]
    stored = {"id": [item_id for item_id, _ in drawn], "lengths": [[lengths[0] for _, lengths in drawn]]}
    return {"sample": {"dataset_size": SIZE, "seed": SEED, "stratified_by": None} | sample, "rows": {"items": stored}}


def test_the_validated_data_is_recognised_even_where_the_sample_passed_items_over():
    assert passrate.likeness(record_of(data()), data()).proven
    later = sampling.random_order(SIZE, SEED)[100::2].tolist()
    assert passrate.likeness(record_of(data(), later), data()).proven
    assert passrate.likeness(record_of(data(), later[::-1], stratified_by="Judge"), data()).proven


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(data(seed=2), "other text"), (data()[:200], "it lacks"), ([*data(), ("new", [5])], "it has 401 items")],
    ids=["same row numbers", "fewer", "more"],
)
def test_other_data_is_told_apart(rows, cause):
    like = passrate.likeness(record_of(data()), rows)
    assert (cause in like.mismatch, like.proven) == (True, False)


def test_what_cannot_be_told_is_not_taken_as_proven():
    letters = data(longest=1)  # Every model's answers to a multiple-choice test have these ids and lengths.
    from_a_table = record_of(data(), dataset_size=None, seed=None)
    del from_a_table["rows"]["items"]["lengths"]
    first_file_first = record_of(data(), list(range(150)))
    for record, rows in [(record_of(letters), letters), (from_a_table, data()), (first_file_first, data())]:
        assert passrate.likeness(record, rows) == passrate.Likeness("", proven=False)


def marker():
    stored = {"id": ["0", "1", "2"], "gold": ["pass", None, "fail"]}
    about = {"positive": ["pass"], "config": {"model": "gpt-4o"}, "served_models": ["gpt-4o-2024-08-06"]}
    return passrate.Marker(about | {"rows": {"items": stored}})


def judged(*values):
    """Two orders, with half of the values in each."""
    half = len(values) // 2
    return combine([Verdict(1 + n // half, n % half, value, ("pass", "fail")) for n, value in enumerate(values)], 2)


@pytest.mark.parametrize(
    ("source", "own"),
    [
        ("openai/GPT-4o", True),
        ("gpt-4o-2024-11-20", True),
        ('["llama", "gpt-4o"]', True),
        ("gpt-4o-mini", False),
        ("", False),
    ],
)
def test_self_judged(source, own):
    assert marker().marks(judged("pass", "pass"), source)["self_judged"] == own


@given(st.lists(st.lists(st.sampled_from(["pass", "pass", "fail", None]), min_size=6, max_size=6), max_size=12))
def test_the_tally_is_the_sum_of_the_marks(values):
    tally, judgements = passrate.Tally(), [judged(*each) for each in values]
    marks = [marker().count(tally, str(number), each, "") for number, each in enumerate(judgements)]
    assert tally.positive == sum(each.outcome == "answered" and each.value == "pass" for each in judgements)
    assert tally.doubtful == [str(number) for number, mark in enumerate(marks) if mark["doubtful"]]
    assert len(tally.doubtful) == tally.unresolved + tally.failed + tally.low_confidence
    assert tally.labelled_positive == [str(n) for n in (0, 2) if n < len(marks) and marks[n]["positive"]]
