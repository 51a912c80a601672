"""Every item is in a pair, or is counted and listed as unmatched."""

import pytest

from blindcheck.errors import BadInput
from tests.cast import client_of
from tests.scene import BOTH_DATABASES
from tests.validation.comparing.made import compare, outputs, share_right
from validation.comparing import results

pytestmark = BOTH_DATABASES


def test_items_are_matched_by_id_and_the_rest_are_listed(scene):
    old, new = outputs("oldish", 24, 0.4), outputs("newish", 25, 0.8, start=2)[::-1]
    new[-1]["reply"] = None
    comparison = compare(scene, old, new, annotator_ids=[])
    figures = results.stored(comparison)
    assert (figures.only_in_baseline, figures.only_in_other, figures.on(None).difference.pairs) == (3, 3, 21)
    assert figures.raw.estimate == pytest.approx(share_right(new[3:-1]) - share_right(old[3:]))
    assert (figures.answer, figures.corrected) == ("unclear", None)
    listed = client_of(scene.cast.reviewer).get(f"{comparison.get_absolute_url()}unmatched/").text
    assert [number for number in range(27) if f"hidden-id-{number}<" in listed] == [0, 1, 2, 24, 25, 26]


def test_rows_with_no_ids_pair_only_where_their_contexts_agree(scene):
    old, new = ([{**row, "id": None} for row in outputs(system, 22, 0.5)] for system in ("oldish", "newish"))
    new[0], new[1] = new[1], new[0]
    comparison = compare(scene, old, new, annotator_ids=[])
    assert (comparison.matching["pairs"], comparison.matching["other_context"]) == (20, 2)


def test_files_whose_ids_differ_fail_before_a_call_is_made(scene):
    comparison = compare(scene, outputs("oldish", 20, 0.5), outputs("newish", 20, 0.5, start=100))
    assert comparison.state == "failed" and "“hidden-id-0” in before and “hidden-id-100” in after" in comparison.error
    assert comparison.run.calls_total == 0


def test_one_column_cannot_be_both_systems(scene):
    with pytest.raises(BadInput, match="cannot hold both systems' outputs"):
        compare(scene, outputs("oldish", 20, 0.5), baseline_column="reply", other_column="reply")
