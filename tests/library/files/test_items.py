import subprocess
import sys

import pytest

from blindcheck.errors import BadInput
from blindcheck.files import Table, csv_lines, read_items
from tests.needs import ROOT


def test_ids_come_from_the_file_or_else_count_the_rows(save):
    assert list(read_items(save("Item ID,Text\n 007 ,a\n7,\n"), ["text"])) == [
        ("007", {"text": "a"}),
        ("7", {"text": ""}),
    ]
    assert [key for key, _ in read_items(save("question_id,text\n5,a\n\n5,b\n"), ["text"])] == ["1", "2"]


def test_a_field_that_first_appears_late_is_still_known(save):
    path = save('{"a": "x"}\n' * 300 + '{"a": "x", "b": "y"}', "a.jsonl")
    assert Table(path).has("B") and not Table(path).has("b.c")
    assert list(read_items(path, ["a", "b"], optional=["b"]))[-2:] == [
        ("300", {"a": "x", "b": ""}),
        ("301", {"a": "x", "b": "y"}),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,answer\nq1,a\nq2,b\nq1 ,c\n", "line 4 repeats the id 'q1' of line 2"),
        ("id,answer\nq1,a\n,b\n", "line 3 has no 'id'"),
        (f"id,answer\n{'x' * 201},a\n", "line 2 has an id of over 200"),
        ("id,answers\nq1,a\n", "no column 'answer'. Did you mean 'answers'"),
        ('{"id": 1, "outputs_of_run": {"answer": "a"}}\n{"id": 2}', "Did you mean 'outputs_of_run.answer'"),
        ('[{"id": 1, "answer": "a"}, {"id": 2, "answer": null}]', r"row 2 \(id '2'\) has no 'answer'"),
    ],
)
def test_a_fault_is_named(save, content, message):
    with pytest.raises(BadInput, match=message):
        list(read_items(save(content), ["answer"]))


def test_reading_csv_loads_no_heavy_library(save):
    script = "import sys; from blindcheck.files import Table; list(Table(sys.argv[1])); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, save("a\n1\n")], cwd=ROOT, text=True).split()
    assert "blindcheck.files.delimited" in loaded
    assert not {"django", "numpy", "openpyxl", "pandas", "psutil"} & set(loaded)


@pytest.mark.parametrize(
    ("content", "chosen", "keys"),
    [
        ("ticket_id,user_id,answer\nT7,u,a\nT9,u,b\n", None, ["T7", "T9"]),
        ("traceId,answer\nT7,a\nT9,b\n", None, ["T7", "T9"]),
        ("valid,answer\nyes,a\nno,b\n", None, ["1", "2"]),
        ("ticket_id,user_id,answer\nT7,u,a\nT9,v,b\n", None, ["1", "2"]),
        ("ticket_id,user_id,answer\nT7,u,a\nT9,v,b\n", "user_id", ["u", "v"]),
        ("id,answer\nroot,a\nroot,b\n", "", ["1", "2"]),
    ],
)
def test_the_id_column_is_the_chosen_or_the_plain_one(save, content, chosen, keys):
    assert [key for key, _ in read_items(save(content), ["answer"], id_column=chosen)] == keys


def test_a_likely_id_that_repeats_late_is_not_used(save):
    content = "ticket_id,answer\n" + "".join(f"T{number % 300},a\n" for number in range(301))
    assert next(read_items(save(content), ["answer"]))[0] == "1"


def test_an_id_that_looks_like_a_formula_is_the_same_after_a_csv_export(save):
    exported = "".join(csv_lines(["id", "answer"], [{"id": "-abc31", "answer": "a"}, {"id": "=A1", "answer": "b"}]))
    assert [key for key, _ in read_items(save(exported), ["answer"])] == ["-abc31", "=A1"]
