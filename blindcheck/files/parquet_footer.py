"""What a Parquet file says of its own size. The library that reads its rows does not tell."""

import io
import os
from typing import BinaryIO, NamedTuple

import thriftpy2
from thriftpy2.protocol import TCompactProtocolFactory
from thriftpy2.utils import deserialize

# The fields that are needed, under their numbers in the format's parquet.thrift. All others are passed over.
FIELDS = """
struct Sizes { 5: i64 values, 6: i64 unpacked, 7: i64 packed }
struct Column { 3: Sizes sizes }
struct Group { 1: list<Column> columns, 3: i64 rows }
struct Footer { 4: list<Group> groups }
"""
Footer = thriftpy2.load_fp(io.StringIO(FIELDS), module_name="parquet_footer_thrift").Footer


class RowGroup(NamedTuple):
    rows: int
    columns: int
    packed: int  # In bytes.
    unpacked: int


def row_groups(file: BinaryIO) -> list[RowGroup]:
    """Raises ValueError if the footer is damaged."""
    try:
        file.seek(-8, os.SEEK_END)  # A file ends with its footer, the footer's length and "PAR1".
        length = int.from_bytes(file.read(4), "little")
        file.seek(-8 - length, os.SEEK_END)
        found = []
        for group in deserialize(Footer(), file.read(length), TCompactProtocolFactory()).groups:
            sizes = [column.sizes for column in group.columns]
            # A run of equal values packs into a few bytes, but each takes room once it is read.
            unpacked = sum(each.unpacked + 8 * max(0, each.values - group.rows) for each in sizes)
            found.append(RowGroup(int(group.rows), len(sizes), sum(each.packed for each in sizes), unpacked))
    except Exception as error:  # Thrift has no one error for bytes that make no sense.
        raise ValueError("the footer is damaged") from error
    return found
