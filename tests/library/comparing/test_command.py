"""`blindcheck compare`, and the forms in which a comparison is shown."""

import json

import pytest

from blindcheck import BadInput, Comparison, compare
from blindcheck_server.cli import run
from tests.library.comparing.made import save, table


@pytest.mark.parametrize(
    ("labelled", "baseline", "answer", "code"),
    [(100, "old", "better", 0), (100, "new", "worse", 1), (0, "old", "unclear", 3)],
)
def test_the_exit_code_follows_the_answer(tmp_path, capsys, labelled, baseline, answer, code):
    path = save(tmp_path / "pairs.csv", table(labelled=labelled))
    assert run(["compare", path, "--baseline", baseline, "--json"]) == code
    printed = json.loads(capsys.readouterr().out)
    assert (printed["answer"], printed["corrected"] is None) == (answer, not labelled)
    assert printed["raw"]["lower"] < printed["raw"]["estimate"] < printed["raw"]["upper"]


def test_the_first_line_says_which_is_better_and_by_how_much(tmp_path, capsys):
    run(["compare", save(tmp_path / "pairs.csv", table()), "--baseline", "new"])
    assert capsys.readouterr().out.startswith("“old” is worse than “new”, by 20.0 points (")


def test_an_unclear_answer_says_how_many_more_labels_would_settle_it():
    found = compare(table(labelled=10), baseline="old")
    assert found.answer == "unclear"
    assert f"About {found.to_dict()['more_labelled']} more labelled pairs would settle it" in str(found)


def test_the_summary_is_added_to_its_file(tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("Before\n")
    run(["compare", save(tmp_path / "pairs.csv", table()), "--baseline", "old", "--summary", str(summary)])
    assert summary.read_text().startswith("Before\n### Blindcheck comparison: better\n")
    assert "| Corrected by people | +20.0 |" in summary.read_text()


def test_the_summary_is_never_added_to_an_input(tmp_path):
    path = save(tmp_path / "pairs.csv", table())
    with pytest.raises(BadInput, match="is an input"):
        run(["compare", path, "--baseline", "old", "--summary", path])


def test_names_stay_text_in_markdown_and_in_a_terminal():
    name = "<b>@kim|[x](http://y)\x1b[2J"
    rows = [row | {"topic": name} for row in table(names=("old", name))]
    found = compare(rows, baseline="old", group_by="topic")
    assert not any(each in found.to_markdown() for each in ("<b>", "@kim", "m|", "[x]", "://"))
    assert "\x1b" not in str(found)


@pytest.mark.parametrize("questions", [["tone"], ["tone", "facts"]])
def test_the_json_gives_the_comparison_back_whatever_the_order_of_its_keys(questions):
    rows = [row | {"question": name, "topic": row["id"][-1]} for row in table(100, 50) for name in questions]
    found = compare(rows, baseline="old", group_by="topic")
    again = Comparison.from_dict(json.loads(json.dumps(found.to_dict() | {"cost": 1}, sort_keys=True)))
    assert (again, list(again.questions)) == (found, list(found.questions))


def test_rare_segments_are_taken_together():
    rows = [row | {"user": row["id"]} for row in table(30, 0)]
    *_, last = compare(rows, baseline="old", group_by="user").to_dict()["segments"]
    assert (last["name"], last["pairs"]) == (None, 10)
