import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindcheck.files import csv_lines, jsonl_lines


def cells(columns, rows):
    content = "".join(csv_lines(columns, rows)).encode()
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("formula", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_a_formula_stays_text(formula):
    assert cells([formula], [{formula: formula}]) == [[f"'{formula}"]] * 2


def test_numbers_and_other_scripts_stay_themselves():
    row = {"a": -0.25, "b": "-3", "c": '你好, "नमस्ते"\n🙂', "d": None, "e": True, "f": ["é"], "g": -1e-9}
    assert cells([*row, "absent"], [row])[1] == ["-0.25", "-3", row["c"], "", "true", '["é"]', "-1e-09", ""]


def test_a_semicolon_cannot_start_a_cell_of_its_own():
    assert list(csv_lines(["a"], [{"a": "x;=1+1"}]))[1] == '"x;=1+1"\r\n'


@given(st.lists(st.fixed_dictionaries({"t": st.text(st.sampled_from('=a\n\r\0"\\\u2028\x85你🙂'))})))
def test_json_lines_keep_every_text(rows):
    assert [json.loads(line) for line in "".join(jsonl_lines(rows)).splitlines()] == rows


def test_an_id_that_can_run_nothing_is_exported_as_it_is():
    rows = [{"id": "-abc31", "note": "-abc31"}, {"id": "-cmd|x!A1"}]
    assert cells(["id", "note"], rows)[1:] == [["-abc31", "'-abc31"], ["'-cmd|x!A1", ""]]
