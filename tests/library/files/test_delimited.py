import csv
import io

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from blindcheck.errors import BadInput
from blindcheck.files import Table

HEADER = ["id", "question", "answer", "score"]
BODY = [["007", "Why; or, why not?", 'She said "no".\nTwice.', "1.50"], ["NA", "你好 🙂", " null ", ""]]
ROWS = [dict(zip(HEADER, cells, strict=True)) for cells in BODY]


def text(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("expect", [(), HEADER])
@pytest.mark.parametrize(
    "above",
    [
        [],
        [[], ["", "", "", ""]],
        [["Items of March"]],
        [["Items, March; final", "", "", ""]],
        [["Items"], ["Exported by", "Kim"], []],
        [["Exported by", "Kim", "", ""]],
        [["# made by a script"]],
    ],
)
def test_separators_and_titles_change_nothing(read, separator, expect, above):
    assert read(text([*above, HEADER, *BODY], delimiter=separator), expect=expect) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + text([HEADER, *BODY]),
        text([HEADER, *BODY], lineterminator="\r", quoting=csv.QUOTE_ALL),
        text([HEADER, [], BODY[0], ["", " ", "", ""], BODY[1], []], lineterminator="\n"),
        text([[" ID", "Question ", "ANSWER", "score"], *BODY]),
        text([[*cells, "", ""] for cells in [HEADER, *BODY]]),
        text([HEADER, BODY[0], HEADER, BODY[1]]),
        "sep=;\r\n" + text([HEADER, *BODY], delimiter=";"),
    ],
)
def test_the_ways_people_save_a_file_change_nothing(read, content):
    assert read(content, expect=HEADER) == ROWS


def test_a_space_after_each_comma_is_not_part_of_the_text(read):
    assert read('id, text\n1, "a, b"\n') == [{"id": "1", "text": "a, b"}]


def test_one_column_of_sentences_is_not_split_at_its_commas(read):
    lines = ["Well, that went badly for us.", "Yes, it did."]
    assert read("\n".join(["text", *lines])) == [{"text": line} for line in lines]


def test_a_saved_index_gets_a_name(read):
    assert read(",text\n0,a\n1,b\n") == [{"column 1": "0", "text": "a"}, {"column 1": "1", "text": "b"}]


def test_tsv_without_quoting_keeps_its_quotation_marks(read):
    assert read('id\ttext\n1\t"Go" she said\n2\t"open\n', "a.tsv") == [
        {"id": "1", "text": '"Go" she said'},
        {"id": "2", "text": '"open'},
    ]


def test_line_numbers_count_the_lines_of_the_file(save):
    assert [line for line, _ in Table(save('Title\n\nid,text\n1,"a\nb"\n\n2,c\n'))] == [4, 7]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,a\n2,b, c\n", r"line 3 has 3 cells, but the header \(line 1\) has 2"),
        ("id,text\n1,a, b\n2,c, d\n3,e, f\n", "line 2 has 3 cells"),
        ("Title\nid,text\n1,a\n2,b, c\n3,d\n", "line 4 has 3 cells"),
        ("id,text\n1,a\nmore\n2,b\n", "line 3 has 1 cell,"),
        ('id,text\n1,a\n2,"never closed\n3,c\n', "line 3 has a quoted cell that is not closed"),
        ("id,text,text\n1,a,b\n", "2 columns named 'text'"),
        ("id,text,score\n1,a,2\nTotal,,2\n", "line 3 looks like a total"),
        ("id,text\n", "has no rows"),
        ("", "has no rows"),
        ("\n,,\n", "has no rows"),
        ("id,text\n1,a\n2,café\n".encode("cp1252"), "line 3 is not UTF-8"),
        (b"\x89PNG\r\n\x1a\n\0\0", "a picture"),
        ("id,text\n1,a\n".encode("utf-16"), "UTF-16"),
        ("id,text\n1,a\n".encode("utf-16-le"), "UTF-16"),
        ("```csv\nid,text\n1,a\n```", "code fence"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(BadInput, match="cannot be read: No such file"):
        list(Table(tmp_path / "gone.csv"))
    with pytest.raises(BadInput, match="is a folder"):
        list(Table(tmp_path))


CELLS = st.text(st.sampled_from('ab1 ,;|\t"\n\r#é'), max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_any_cells_come_back_as_written(tmp_path_factory, cells, separator):
    rows = [{"id": f"q{number}", "question": one, "answer": other} for number, (one, other) in enumerate(cells)]
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    content = text([rows[0], *(row.values() for row in rows)], delimiter=separator)
    # A quoted cell whose own tabs make each of its lines a whole row is the same bytes as TSV without quoting.
    lines = [line for line in content.splitlines() if line.strip()]
    assume(separator != "\t" or len(lines) == len(rows) + 1 or any(line.count("\t") != 2 for line in lines))
    path.write_bytes(content.encode())
    assert [row for _, row in Table(path)] == rows


@given(
    st.lists(st.sampled_from([*'a1,;\t"\n\r {}[]:\0', '"a":', "\xff"]), max_size=30), st.sampled_from(["csv", "json"])
)
def test_any_content_gives_rows_or_a_message(tmp_path_factory, pieces, suffix):
    path = tmp_path_factory.getbasetemp() / f"noise.{suffix}"
    path.write_bytes("".join(pieces).encode("latin-1"))
    try:
        assert list(Table(path))
    except BadInput as error:
        assert str(error).startswith(str(path))
