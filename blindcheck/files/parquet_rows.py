"""The process that unpacks a Parquet file. It reads the file from its input, and writes each row as a pickle.

Its arguments are how many rows to unpack at once, and how many to pass over first.
"""

import math
import pickle
import sys
from collections.abc import Iterator
from decimal import Decimal
from importlib import import_module
from itertools import islice
from typing import Any
from uuid import UUID

from arro3.core import Array, DataType, Field
from arro3.io import read_parquet

from blindcheck.files.values import Number, Row


def rows(at_once: int) -> Iterator[Row]:
    batches = read_parquet("/dev/stdin", batch_size=at_once)
    fields = [batches.schema.field(index) for index in range(len(batches.schema))]
    names = [field.name for field in fields]
    for batch in batches:
        columns = [_cells(column, field) for column, field in zip(batch.columns, fields, strict=True)]
        for cells in zip(*columns, strict=True):
            yield dict(zip(names, cells, strict=True))


def _cells(column: Array, field: Field) -> list[Any]:
    values = list(column.to_pylist())
    if (DataType.is_timestamp(field) or DataType.is_duration(field)) and field.type.time_unit == "ns":
        values = _with_nanoseconds(column, values)
    # The library gives a UUID as 16 bytes. Only a type's name tells what a map holds.
    has_uuids = "FixedSizeBinary(16)" in str(field.type)
    return [_plain(value, has_uuids) for value in values]


def _with_nanoseconds(column: Array, values: list[Any]) -> list[Any]:
    """Python's own times stop at microseconds."""
    counts = column.cast(DataType.int64()).to_pylist()
    if DataType.is_duration(column):
        return [count if count is None else import_module("pandas").Timedelta(count) for count in counts]
    return [
        import_module("pandas").Timestamp(count, tz=value.tzinfo) if count and count % 1000 else value
        for count, value in zip(counts, values, strict=True)
    ]


def _plain(value: Any, has_uuids: bool) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(part, has_uuids) for key, part in value.items()}
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):  # A map.
            return {str(key): _plain(part, has_uuids) for key, part in value}
        return [_plain(part, has_uuids) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, int | float | Decimal):
        return Number(value)
    if isinstance(value, bytes):
        return str(UUID(bytes=value)) if has_uuids and len(value) == 16 else value.decode(errors="replace")
    return str(value)


if __name__ == "__main__":
    at_once, passed_over = map(int, sys.argv[1:])
    for row in islice(rows(at_once), passed_over, None):
        pickle.dump(row, sys.stdout.buffer)
