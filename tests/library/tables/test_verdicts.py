import tracemalloc

import pandas as pd
import pytest

from blindcheck.tables.verdicts import read_verdicts
from tests.library.tables.made import COUNTS, counts, frame, human, judge, labels, record, suggestion, verdicts


def both_orders(first, second):
    return pd.concat([verdicts(order=1, verdict=first), verdicts(order=2, verdict=second)])


def test_an_order_that_numbers_the_rows_is_refused():
    calls = verdicts(order=range(130))
    assert suggestion(labels=labels(), verdicts=calls) == "--column order="
    assert counts(labels=labels(), verdicts=calls, column=["order="]) == COUNTS


def test_verdicts_by_position_are_refused_until_declared():
    files = {"labels": labels(label=human("a", "b")), "verdicts": both_orders(judge("A", "B"), judge("B", "A"))}
    assert suggestion(**files, positive="a") == "--verdicts-by position"
    assert counts(**files, positive="a", verdicts_by="position") == COUNTS
    assert record(**files, positive="a", verdicts_by="candidate")["n_unresolved"] == 130


def test_a_judge_that_always_picks_the_first_position_gets_its_record():
    made = record(labels=labels(label=human("a", "b")), verdicts=both_orders("a", "b"), positive="a")
    assert made["swap_inconsistency"]["x"] == 130


def test_the_long_form_can_say_that_an_item_flipped():
    calls = verdicts(verdict=[None] * 3 + judge()[3:], consistent=[False] * 3 + [True] * 127)
    made = record(labels=labels(), verdicts=calls)
    assert (made["swap_inconsistency"]["x"], made["swap_inconsistency"]["n"], made["n_unresolved"]) == (3, 130, 3)


def test_the_tuned_mark_comes_back_with_exported_rows():
    assert record(labels=labels(), verdicts=verdicts(tuned=True))["tuned"]
    assert record(frame(human=human(), judge=judge(), tuned=True))["tuned"]
    assert not record(labels=labels(), verdicts=verdicts(tuned=False))["tuned"]


@pytest.mark.parametrize(("config_hash", "tuned"), [("bb", False), ("cc", True), (None, True)])
def test_exported_labels_certify_only_the_judges_that_they_list(config_hash, tuned):
    assert record(labels=labels(certifies="aa bb"), verdicts=verdicts(config_hash=config_hash))["tuned"] == tuned


def test_an_upload_keeps_each_judges_reasons_and_the_datasets_ids(tmp_path):
    (tmp_path / "upload").write_text('item_id,judge,verdict,reason\n1.0,j,pass,"One,\ntwo"\n1.0,k,fail,No\n2.0,j,,\n')
    runs = read_verdicts(tmp_path / "upload", ["pass", "fail"], known_ids={"1", "2"})
    assert list(runs["j"].rows()) == [("1", 1, 0, "pass", "One,\ntwo"), ("2", 1, 0, None, "")]
    assert list(runs["k"].rows()) == [("1", 1, 0, "fail", "No")]


def test_an_uploads_reasons_are_not_held_in_memory(tmp_path):
    rows = 5_000
    lines = (f"item-{n},pass,{n}{' because' * 250}\n" for n in range(rows))
    (tmp_path / "upload").write_text("item_id,verdict,reason\n" + "".join(lines))
    tracemalloc.start()
    (run,) = read_verdicts(tmp_path / "upload", ["pass", "fail"]).values()
    characters = sum(len(row[4]) for row in run.rows())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert characters > 2_000 * rows > 2 * peak
