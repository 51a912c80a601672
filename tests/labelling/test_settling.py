import statistics

from hypothesis import given
from hypothesis import strategies as st

from blindcheck import gold
from labelling.models import Queue
from labelling.settling import Answer, settle
from tests.cast import queue_fields

SCALE = list("12345")
labels = st.lists(st.sampled_from(SCALE), min_size=1, max_size=6)


@given(labels)
def test_gold_on_a_scale_is_the_median_unless_the_two_middle_labels_differ(values):
    low, high = statistics.median_low(values), statistics.median_high(values)
    assert gold.agreed(values, SCALE) == (low if low == high else None)


def test_labels_of_1_and_5_get_a_tie_break():
    queue = Queue(**queue_fields(classes=SCALE, ordinal=True), labels_per_item=2, seed=1)
    answers = [Answer(0, "labelled", ["1"]), Answer(1, "labelled", ["5"])]
    assert settle(queue, 0, answers, lambda: range(3))[:2] == ("open", 3)


@given(labels, st.randoms(use_true_random=False))
def test_a_draw_is_one_of_the_labels_whoever_answered_first(values, rng):
    drawn = gold.drawn(values, seed=1, item_id="7")
    assert drawn in values
    assert drawn == gold.drawn(rng.sample(values, len(values)), seed=1, item_id="7")


@given(labels, st.integers(1, 3), st.booleans())
def test_an_item_with_any_label_is_never_dropped_and_settles_once_everyone_has_answered(values, per_item, ordinal):
    queue = Queue(**queue_fields(classes=SCALE, ordinal=ordinal), labels_per_item=per_item, seed=1, short_handed=True)
    answers = [Answer(person, "labelled", [value]) for person, value in enumerate(values)]
    settlement = settle(queue, 0, answers, lambda: range(len(values)))
    assert settlement.state in ("agreed", "drawn")
    assert settlement.wanted in (per_item, per_item + 1)
    counted = values[: settlement.wanted]
    assert min(counted) <= settlement.golds[0] <= max(counted)
