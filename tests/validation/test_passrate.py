import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck import passrate
from blindcheck.combine import Verdict, combine

SIZE = 400


def data(seed=1):
    rng = random.Random(seed)
    return [(str(number), [rng.randint(1, 300)]) for number in range(1, SIZE + 1)]


def record_of(rows, *hashes, passed_over=0):
    """The parts of a record that say what it was drawn from."""
    drawn = random.Random(7).sample(rows, 100)
    stored = {"id": [item_id for item_id, _ in drawn], "lengths": [[lengths[0] for _, lengths in drawn]]}
    sample = {"dataset_size": SIZE, "files": [{"content_hash": each} for each in hashes], "passed_over": passed_over}
    return {"format": 2, "sample": sample, "rows": {"items": stored}}


@pytest.mark.parametrize(
    ("hashes", "passed_over", "validated"),
    [(["ab"], 0, True), (["cd"], 0, False), ([], 0, False), (["ab", "cd"], 0, False), (["ab"], 3, False)],
    ids=["its one file", "another file", "no file", "one of two files", "items passed over"],
)
def test_the_validated_data_is_known_by_its_hash(hashes, passed_over, validated):
    assert passrate.is_validated_data(record_of(data(), *hashes, passed_over=passed_over), "ab") == validated


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(data(seed=2), "other text"), (data()[:200], "it lacks"), ([*data(), ("new", [5])], "it has 401 items")],
    ids=["same row numbers", "fewer", "more"],
)
def test_other_data_is_told_apart(rows, cause):
    assert passrate.mismatch(record_of(data()), data()) == ""
    assert cause in passrate.mismatch(record_of(data()), rows)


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
