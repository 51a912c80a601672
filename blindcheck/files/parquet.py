"""Parquet files."""

import math
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.source import Rows, Source
from blindcheck.files.values import Number

BATCH_ROWS = 256
BATCH_BYTES = 32 * limits.MB
_STREAMING = {"buffer_size": limits.MB, "pre_buffer": False}


def read(source: Source) -> Rows:
    source.unit = "row"
    number = 0
    try:
        file = pq.ParquetFile(source.file, **_STREAMING)
        _check_size(source, file.metadata)
        for group in range(file.num_row_groups):
            size = _batch_rows(source, file.metadata, group)
            for batch in file.iter_batches(size, row_groups=[group], use_threads=False):
                if batch.nbytes > 4 * limits.ROW_CHARACTERS * batch.num_rows:
                    raise source.fault(number + 1, f"or one soon after it {limits.TOO_LONG}")
                for row in batch.to_pylist():
                    number += 1
                    source.fraction = number / file.metadata.num_rows
                    yield number, _plain(row)
    except BadInput:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise BadInput(f"{source.name} is damaged, or is not a Parquet file. Export it again.") from None


def _check_size(source: Source, metadata: Any) -> None:
    if metadata.num_rows > limits.ROWS:
        raise BadInput(f"{source.name} {limits.TOO_MANY}")
    if metadata.num_columns > limits.COLUMNS:
        raise BadInput(f"{source.name} {limits.TOO_WIDE}")
    for group in range(metadata.num_row_groups):
        chunks = _chunks(metadata, group)
        # A run of equal values packs into a few bytes, but each takes room once it is read.
        rows = metadata.row_group(group).num_rows
        unpacked = sum(chunk.total_uncompressed_size + 8 * max(0, chunk.num_values - rows) for chunk in chunks)
        packed = sum(chunk.total_compressed_size for chunk in chunks)
        if unpacked > limits.ROW_GROUP_BYTES or limits.overpacked(packed, unpacked):
            raise BadInput(
                f"{source.name} has a row group that unpacks to {unpacked // limits.MB:,} MB. One may unpack to "
                f"{limits.ROW_GROUP_BYTES // limits.MB:,} MB, and to {limits.PACKING_RATIO} times its size. "
                "Write it with a smaller row_group_size, or as JSON Lines."
            )


def _chunks(metadata: Any, group: int) -> list[Any]:
    return [metadata.row_group(group).column(index) for index in range(metadata.num_columns)]


def _batch_rows(source: Source, metadata: Any, group: int) -> int:
    """How many rows can safely be read at once."""
    rows = max(1, metadata.row_group(group).num_rows)
    row_bytes = 1
    for chunk in _chunks(metadata, group):
        row_bytes += chunk.total_uncompressed_size // rows
        could_swell = chunk.total_uncompressed_size * chunk.num_values > limits.MB
        if could_swell and chunk.has_dictionary_page and chunk.physical_type == "BYTE_ARRAY":
            row_bytes += _heaviest_row(source, metadata, group, chunk.path_in_schema)
        if row_bytes > BATCH_BYTES:
            raise BadInput(f"{source.name} has a row that {limits.TOO_LONG}")
    return min(BATCH_ROWS, BATCH_BYTES // row_bytes)


def _heaviest_row(source: Source, metadata: Any, group: int, column: str) -> int:
    """A dictionary stores a text once, however often it is used. This weighs the rows without spelling them out."""
    file = pq.ParquetFile(source.file, metadata=metadata, read_dictionary=[column], **_STREAMING)
    heaviest = total = entries = 0
    for batch in file.iter_batches(BATCH_ROWS, row_groups=[group], columns=[column], use_threads=False):
        texts = _leaves(batch.column(0)) if batch.num_columns else None
        # A dictionary that grows as it is read means that the writer went over to plain values, which cannot swell.
        if texts is None or not pa.types.is_dictionary(texts.type) or 0 < entries < len(texts.dictionary):
            break
        entries = len(texts.dictionary)
        weight = _weight(texts)
        total += weight
        if weight > BATCH_BYTES:
            weights = (_weight(_leaves(batch.column(0).slice(row, 1))) for row in range(batch.num_rows))
            heaviest = max(heaviest, *weights)
        if heaviest > BATCH_BYTES or total > limits.FILE_BYTES:
            break
        heaviest = max(heaviest, weight // BATCH_ROWS)
    limits.check_size(f"{source.name}, unpacked,", total)
    return heaviest


def _leaves(values: Any) -> Any:
    while values.type.num_fields:
        values = values.field(values.type.num_fields - 1) if pa.types.is_struct(values.type) else _elements(values)
    return values


def _elements(lists: Any) -> Any:
    if pa.types.is_map(lists.type):
        return lists.values[lists.offsets[0].as_py() : lists.offsets[-1].as_py()]
    return lists.flatten()


def _weight(texts: Any) -> int:
    return pc.sum(pc.binary_length(texts.dictionary).take(texts.indices)).as_py() or 0


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):  # A map.
            return {str(key): _plain(part) for key, part in value}
        return [_plain(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, int | float | Decimal):
        return Number(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)
