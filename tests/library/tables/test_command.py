import doctest
import json
import shlex

import pytest

from blindcheck import BadInput, Refused, result
from blindcheck_server.cli import run
from tests.library.tables.made import COUNTS, IDS, frame, human, judge


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_command_that_a_refusal_prints_works(capsys):
    frame(**{"my verdict": [*human(1, 0), -1]}, judge=[*judge(0.9, 0.1), 0.9], a="x", b="y").to_csv("my sheet.csv")
    words = ["validate", "my sheet.csv", "--json", "--draws", "200", "--group-by", "a", "--group-by", "b"]
    for _ in ("the column", "the threshold", "the placeholder"):
        with pytest.raises(BadInput, match="would probably work") as refusal:
            run(words)
        words = shlex.split(str(refusal.value).splitlines()[-1])[1:]
    assert run(words) == 0
    made = json.loads(capsys.readouterr().out)
    assert (made["agreement"]["counts"], made["segment_by"]) == (COUNTS, ["a", "b"])


def test_below_the_floor_there_are_provisional_figures_and_no_record(tmp_path, capsys):
    frame(human=human(), judge=judge())[-40:].to_csv("short.csv")
    with pytest.raises(Refused, match="30 more positives"):
        run(["validate", "short.csv", "-o", "record.json", "--html", "report.html"])
    printed = capsys.readouterr().out
    assert "provisional" in printed.lower() and "0.300" in printed
    assert [path.name for path in tmp_path.glob("re*")] == []


def test_labels_alone_give_the_agreement_between_the_people(capsys):
    frame(id=IDS, rater1=human("x", "y"), rater2=judge("x", "y")).to_csv("labels.csv")
    with pytest.raises(Refused, match="labels alone"):
        run(["validate", "--labels", "labels.csv"])
    assert "0.785" in capsys.readouterr().out


def test_the_example_in_the_docstring_holds():
    assert doctest.testmod(result) == (0, 2)
