import pytest

from blindcheck.files import csv_lines
from tests.library.tables.made import COUNTS, IDS, counts, frame, human, judge, labels, suggestion, verdicts


@pytest.mark.parametrize("shared", ["trace_id", "question"])
@pytest.mark.parametrize("counter", ["id", "item_id"])
def test_files_are_not_joined_on_their_row_numbers(counter, shared):
    people = frame(**{counter: range(130), shared: IDS[::-1]}, label=human()[::-1])
    calls = frame(**{counter: range(130), shared: IDS}, verdict=judge())
    assert suggestion(labels=people, verdicts=calls) == f"--column id={shared}"
    assert counts(labels=people, verdicts=calls, column={"id": shared}) == COUNTS


def test_row_numbers_beside_the_items_ids_are_passed_over():
    assert counts(labels=labels()[::-1].assign(id=range(130)), verdicts=verdicts(id=range(130))) == COUNTS


def test_the_one_id_that_both_files_have_is_plain():
    people, calls = frame(trace_id=IDS, label=human()), frame(trace_id=IDS, verdict=judge())
    assert counts(labels=people[::-1], verdicts=calls) == COUNTS


def test_each_file_may_have_its_own_name_for_the_id():
    people, calls = frame(ticket=IDS, label=human()), frame(case=IDS, verdict=judge())
    assert counts(labels=people, verdicts=calls, column=["labels.id=ticket", "verdicts.id=case"]) == COUNTS


def test_an_id_saved_as_a_float_still_joins():
    assert (
        counts(labels=labels(item_id=range(130)), verdicts=verdicts(item_id=[f"{n}.0" for n in range(130)])) == COUNTS
    )


@pytest.mark.parametrize("start", ["-abc", "+abc", "=abc", "'-abc"])
def test_an_id_still_joins_after_our_export(tmp_path, start):
    ids = [f"{start}{n}" for n in range(130)]
    lines = csv_lines(["item_id", "label"], labels(item_id=ids).to_dict("records"))
    (tmp_path / "labels.csv").write_text("".join(lines), encoding="utf-8", newline="")
    assert counts(labels=tmp_path / "labels.csv", verdicts=verdicts(item_id=ids)) == COUNTS
