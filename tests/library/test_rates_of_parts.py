"""Corrected rates from a record that names no item, or in which the question does not always apply."""

import random
from dataclasses import replace

import pytest

from blindcheck import passrate
from blindcheck.records.build import build, build_several
from blindcheck.records.evidence import Judgement, Sample
from tests.library.records import simulated
from tests.library.records.test_several import counted


def part_of(cells, **rest):
    evidence = counted(cells, **rest)
    evidence = replace(evidence, judges=[replace(evidence.judges[0], config=simulated.CONFIG.canonical())])
    return build_several({"a": evidence, "b": evidence})["questions"]["a"]


def scored(record, values, validated_data):
    marker, tally = passrate.Marker(record), passrate.Tally()
    for number, value in enumerate(values):
        marker.count(tally, str(number), Judgement("answered", value), "")
    return passrate.summary(record, tally, validated_data=validated_data)


def test_without_ids_the_validated_datas_rate_holds_the_truth_even_if_the_judge_now_errs_more():
    rng, held = random.Random(1), 0
    for _ in range(20):
        passes = sum(rng.random() < 0.6 for _ in range(200))
        cells = {("pass", "pass"): passes - 5, ("pass", "fail"): 5, ("fail", "fail"): 200 - passes}
        result = scored(part_of(cells, names_items=False), ["pass"] * 400 + ["fail"] * 600, True)
        held += result["corrected"]["lower"] <= 0.6 <= result["corrected"]["upper"]
        assert result["corrected"]["estimate"] == pytest.approx(passes / 200)
    assert held >= 18 and "names no item" in result["note"]


def test_without_ids_a_stratified_samples_weights_still_count():
    cells = {("pass", "pass", "p"): 90, ("fail", "pass", "p"): 10, ("fail", "fail", "f"): 100}
    record = part_of(cells, names_items=False, sample=Sample(pool={"p": 900, "f": 100}))
    assert scored(record, ["pass"] * 900 + ["fail"] * 100, True)["corrected"]["estimate"] == pytest.approx(0.81)


def test_without_ids_only_the_size_can_show_other_data():
    cells = {("pass", "pass"): 60, ("fail", "fail"): 60}
    record = build(counted(cells, names_items=False, sample=Sample(dataset_size=300)))
    assert passrate.mismatch(record, [(str(n), [5]) for n in range(300)]) == ""
    assert "it has 299 items" in passrate.mismatch(record, [(str(n), [5]) for n in range(299)])


@pytest.mark.parametrize("validated_data", [True, False])
def test_an_item_to_which_the_question_does_not_apply_is_no_pass(validated_data):
    """Three in ten truly pass. The judge also passes half of those to which the question does not apply."""
    cells = {("pass", "pass"): 60, ("fail", "fail"): 60, ("n/a", "pass"): 40, ("n/a", "n/a"): 40}
    values = [said for (_, said), count in cells.items() for _ in range(count)] * 5
    result = scored(part_of(cells), values, validated_data)
    assert (result["raw"]["estimate"], result["not_applicable"]) == (0.5, 200)
    assert result["corrected"]["estimate"] == pytest.approx(0.3)
