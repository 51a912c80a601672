import datetime
import io

import openpyxl
import pytest

from blindcheck.errors import BadInput


def workbook(formats=(), hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cell, number_format in dict(formats).items():
            sheet[cell].number_format = number_format
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def test_cells_read_as_they_were_typed(read):
    rows = [
        ["Items"],
        [],
        ["id", "n", "text"],
        [7, 1.5, "NA"],
        [],
        [8.0, 1.234, datetime.date(2024, 2, 1)],
        ["x", True],
    ]
    assert read(workbook({"A4": "000", "B4": "0.00", "B6": "0.00"}, Items=rows), "a.xlsx") == [
        {"id": "007", "n": "1.50", "text": "NA"},
        {"id": "8", "n": "1.234", "text": "2024-02-01"},
        {"id": "x", "n": "TRUE", "text": ""},
    ]


def test_the_sheet_is_chosen_only_where_that_is_clear(read):
    items, labels = [["id", "text"], [1, "a"]], [["id", "label"], [1, "pass"]]
    assert read(workbook(Notes=[["Read me"], ["first"]], Items=items, Blank=[]), "a.xlsx") == [{"id": "1", "text": "a"}]
    assert read(workbook(hidden=["Labels"], Items=items, Labels=labels), "a.xlsx") == [{"id": "1", "text": "a"}]
    assert read(workbook(Items=items, Labels=labels), "a.xlsx", ["label"]) == [{"label": "pass"}]
    with pytest.raises(BadInput, match="several sheets: 'Items', 'Labels'"):
        read(workbook(Items=items, Labels=labels), "a.xlsx")


def test_a_note_beside_the_table_is_named(read):
    rows = [["id", "text"], [1, "a"], [2, "b", None, "check this"], [3, "c"]]
    with pytest.raises(BadInput, match=r"row 3 has 4 cells.* Give every column a name"):
        read(workbook(Items=rows), "a.xlsx")


def test_a_damaged_or_empty_workbook_is_named(read):
    with pytest.raises(BadInput, match="is damaged"):
        read(workbook(Items=[["id"], [1]])[:900], "a.xlsx")
    with pytest.raises(BadInput, match="has no rows"):
        read(workbook(Items=[["id", "text"]]), "a.xlsx")
