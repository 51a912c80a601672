"""How much one file may hold. docs/files.md states the same figures."""

from blindcheck.errors import BadInput

MB = 1_000_000

FILE_BYTES = 2_000 * MB
ROWS = 2_000_000
ROW_CHARACTERS = 4_000_000
COLUMNS = 1_000
NESTING = 50
ID_CHARACTERS = 200

# A workbook's strings and a Parquet row group are unpacked into memory, so they have limits of their own.
WORKBOOK_BYTES = 300 * MB
WORKBOOK_RUN_TAGS = 400_000
WORKBOOK_RUN_BYTES = 20 * MB
ROW_GROUP_BYTES = 1_000 * MB
PACKING_RATIO = 200
PACKING_GRACE_BYTES = 20 * MB

TOO_LONG = f"is longer than {ROW_CHARACTERS:,} characters, the limit for one row. Shorten it or leave it out."
TOO_DEEP = f"is nested more than {NESTING} levels deep, which is the limit. Flatten it."
TOO_WIDE = f"has more than {COLUMNS:,} columns, which is the limit. Leave out those that you don't need."
TOO_MANY = f"has more than {ROWS:,} rows, which is the limit. Split it, or take a random sample."


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        limit = FILE_BYTES // MB
        raise BadInput(f"{name} is larger than {limit:,} MB, which is the limit. Split it, or take a random sample.")


def overpacked(packed: int, unpacked: int) -> bool:
    return unpacked > max(PACKING_GRACE_BYTES, packed * PACKING_RATIO)
