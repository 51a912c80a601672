import io
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from blindcheck.errors import BadInput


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
