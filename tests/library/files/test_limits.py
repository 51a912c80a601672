import io
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from blindcheck.errors import BadInput
from blindcheck.files import Table, limits
from tests.library.files.test_parquet import parquet
from tests.library.files.test_workbook import workbook
from tests.needs import ROOT, need

LONG = "x" * (limits.ROW_CHARACTERS + 1)
CAPPED = """
import resource, sys
from blindcheck.errors import BadInput
from blindcheck.files import Table
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000, 1_500_000_000))
for path in sys.argv[1:]:
    try:
        print(sum(1 for _ in Table(path)))
    except BadInput as error:
        print(error)
"""


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        pytest.param("a.csv", f"id,t\n1,a\n2,{LONG}", "line 3 is longer than", id="long cell"),
        pytest.param("a.csv", 'id,t\n1,"' + ("y" * 999 + "\n") * 4100, "line 2 is longer than", id="open quote"),
        pytest.param("a.jsonl", f'{{"t": "{LONG}"}}', "line 1 is longer than", id="long line"),
        pytest.param("a.json", f'[{{"t": "{LONG * 3}"}}]', "is longer than", id="long value"),
        pytest.param("a.csv", ",".join(f"c{n}" for n in range(1001)) + "\n" + "1," * 1000, "1,000 columns", id="wide"),
        pytest.param("a.jsonl", "".join(f'{{"k{n}": 1}}\n' for n in range(1001)), "1,000 columns", id="many keys"),
        pytest.param("a.jsonl", '{"a":' * 51 + "1" + "}" * 51, "nested more than 50", id="deep"),
        pytest.param("a.jsonl", '{"a":' * 100_000, "nested more than 50", id="very deep"),
        pytest.param("a.json", "[" * 100_000, "nested more than 50", id="deep lists"),
        pytest.param("a.json", '{"a":' * 100_000, "nested more than 50", id="deep wrappers"),
    ],
)
def test_past_a_limit_is_refused(read, name, content, message):
    with pytest.raises(BadInput, match=message):
        read(content, name)


def test_too_many_rows(read, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 2)
    assert len(read("a\n1\n2\n")) == 2
    for name, content in [("a.csv", "a\n1\n2\n3\n"), ("a.json", "[{},{},{}]"), ("a.parquet", parquet(a=[1, 2, 3]))]:
        with pytest.raises(BadInput, match="rows, which is the limit"):
            read(content, name)


def test_too_large_a_file_is_not_read(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(BadInput, match="larger than 2,000 MB"):
        list(Table(tmp_path / "a.csv"))


def stuffed_workbook(part, before, stuffing):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(Items=[["id", "text"], [1, "a"]]))) as plain,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as stuffed,
    ):
        for name in plain.namelist():
            content = plain.read(name)
            stuffed.writestr(name, content.replace(before, stuffing + before, 1) if part in name else content)
    return buffer.getvalue()


def test_compressed_bombs_are_refused_under_a_memory_cap(save, tmp_path):
    need(sys.platform == "linux", "the memory cap needs Linux")
    repeated = pa.DictionaryArray.from_arrays([0] * 5_000, ["x" * 5_000_000])
    listed = pa.ListArray.from_arrays([0, *[5_000] * 1_000], repeated)
    for name, column in {"repeated": repeated, "listed": listed, "packed": ["x" * 30_000_000]}.items():
        pq.write_table(
            pa.table({"t": column}),
            tmp_path / name,
            compression="zstd",
            store_schema=False,
            dictionary_pagesize_limit=10**8,
            write_statistics=False,
        )
    bombs = {
        save(stuffed_workbook("sheet1", b"</sheetData>", b"<row></row>" * 3_000_000), "rows.xlsx"): "unpacks to 33 MB",
        save(stuffed_workbook("sheet1", b"</row>", b"<c/>" * 4_000_000), "cells.xlsx"): "one row",
        save(stuffed_workbook("styles", b"</cellXfs>", b"<xf/>" * 3_000_000), "styles.xlsx"): "list of styles",
        save(stuffed_workbook("sheet1", b"</sheetData>", b'<row r="2000000000"/>'), "far.xlsx"): "past the last row",
        tmp_path / "repeated": "row 1 is longer than 4,000,000 characters",
        tmp_path / "listed": "row 1 or one soon after it is longer than 4,000,000 characters",
        tmp_path / "packed": "unpacks to 30 MB",
    }
    printed = subprocess.check_output([sys.executable, "-c", CAPPED, *bombs], cwd=ROOT, text=True, timeout=100)
    for message, line in zip(bombs.values(), printed.splitlines(), strict=True):
        assert message in line
