import io
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from blindcheck.errors import BadInput
from blindcheck.files import Table, limits


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, row_group_size=1)
    return buffer.getvalue()


def test_nested_and_typed_values_become_text(read):
    content = parquet(
        id=[1, None],
        price=[Decimal("1.50"), None],
        score=[0.1, float("nan")],
        chat=[[{"role": "user", "content": "é"}], []],
        meta=pa.array([[("topic", "NA")], None], pa.map_(pa.string(), pa.string())),
    )
    columns = ["id", "price", "score", "chat.0.content", "meta.topic"]
    rows = read(content, "a.parquet", columns)
    assert [list(row.values()) for row in rows] == [["1", "1.50", "0.1", "é", "NA"], [None] * 5]


def test_a_damaged_file_is_named(read):
    with pytest.raises(BadInput, match="is damaged"):
        read(parquet(id=[1, 2])[:-20], "a.parquet")


def test_long_and_repeated_texts_in_lists_and_maps_are_read(read):
    texts = [f"{number % 400} " * 500 for number in range(900)]
    table = pa.table(
        {
            "chat": [[{"role": "user", "content": text}] for text in texts],
            "meta": pa.array([[("key " * 300, text)] for text in texts], pa.map_(pa.string(), pa.string())),
            "a.b": texts,
        }
    )
    buffer = io.BytesIO()
    pq.write_table(table, buffer, dictionary_pagesize_limit=100_000, write_batch_size=10)
    columns = ["chat.0.content", f"meta.{'key ' * 300}", "a.b"]
    assert read(buffer.getvalue(), "a.parquet", columns) == [dict.fromkeys(columns, text) for text in texts]


def test_times_and_uuids_are_spelt_out(read):
    uuids = pa.array([UUID(int=5).bytes], pa.uuid())
    content = parquet(
        day=[date(2020, 1, 2)],
        paris=pa.array([datetime(2020, 1, 2, 3, tzinfo=UTC)], pa.timestamp("ms", "Europe/Paris")),
        whole=pa.array([1_000], pa.timestamp("ns")),
        fine=pa.array([1_001], pa.timestamp("ns", "UTC")),
        took=[timedelta(days=1, seconds=5)],
        key=uuids,
        trace=pa.ListArray.from_arrays([0, 1], uuids),
        raw=[b"16 bytes of text"],
        links=pa.MapArray.from_arrays([0, 1], ["parent"], uuids),
    )
    expected = {
        "day": "2020-01-02",
        "paris": "2020-01-02 04:00:00+01:00",
        "whole": "1970-01-01 00:00:00.000001",
        "fine": "1970-01-01 00:00:00.000001001+00:00",
        "took": "1 day, 0:00:05",
        "raw": "16 bytes of text",
    } | dict.fromkeys(["key", "trace.0", "links.parent"], "00000000-0000-0000-0000-000000000005")
    assert read(content, "a.parquet", list(expected)) == [expected]


def test_damage_in_the_middle_gives_no_part_of_the_file(read):
    content = parquet(text=["first", "second", "third"])
    at = pq.read_metadata(io.BytesIO(content)).row_group(2).column(0).dictionary_page_offset
    with pytest.raises(BadInput, match="is damaged"):
        read(content[:at] + b"\xff" * 12 + content[at + 12 :], "a.parquet")


def repeating(save, short, long):
    """Short rows, and then rows that all repeat one text of 1 MB."""
    buffer, texts = io.BytesIO(), pa.DictionaryArray.from_arrays([0] * short + [1] * long, ["a", "x" * 1_000_000])
    pq.write_table(pa.table({"n": range(short + long), "text": texts}), buffer, store_schema=False)
    return Table(save(buffer.getvalue(), "a.parquet"))


def test_rows_too_long_to_unpack_together_are_each_read_once(save, monkeypatch):
    monkeypatch.setattr("blindcheck.files.parquet.SPARE_BYTES", 100 * limits.MB)
    rows = [(line, row["n"], len(row["text"])) for line, row in repeating(save, 512, 200)]
    assert rows == [(n + 1, str(n), 1 if n < 512 else 1_000_000) for n in range(712)]


def test_a_repeated_text_counts_each_time_towards_the_files_size(save, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 5 * limits.MB)
    with pytest.raises(BadInput, match="unpacked, is larger than 5 MB"):
        list(repeating(save, 0, 6))


def test_a_file_that_is_not_read_to_its_end_leaves_no_process(save):
    before = psutil.Process().children()
    next(iter(repeating(save, 0, 6)))
    assert psutil.Process().children() == before
