"""Parquet files.

A few bytes of Parquet can stand for gigabytes, such as one long text that every row repeats, and the footer does not
show that. So the rows are unpacked in a process of their own, which is stopped if it takes too much memory.
"""

import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.parquet_footer import RowGroup, row_groups
from blindcheck.files.source import Rows, Source
from blindcheck.files.values import Row

BATCH_ROWS = 256
BATCH_BYTES = 32 * limits.MB
SPARE_BYTES = 200 * limits.MB  # For the process itself and a batch, beside the row group that it unpacks.
WATCH_SECONDS = 0.01


class _TooMuchMemory(Exception):
    pass


def read(source: Source) -> Rows:
    source.unit = "row"
    try:
        groups = row_groups(source.file)
    except ValueError:
        raise _damaged(source) from None
    _check_size(source, groups)
    count, number = sum(group.rows for group in groups), 0
    row_bytes = max((group.unpacked // max(1, group.rows) for group in groups), default=0)
    memory = SPARE_BYTES + 3 * max((group.unpacked for group in groups), default=0)
    # If some rows are far longer than the footer suggests, the rest of the file is read a row at a time.
    for at_once in (max(1, min(BATCH_ROWS, BATCH_BYTES // max(1, row_bytes))), 1):
        with suppress(_TooMuchMemory):
            for row in _unpacked(source, at_once, number, memory):
                number += 1
                source.fraction = number / max(count, number)
                yield number, row
            if number != count:
                raise _damaged(source)
            return
    raise source.fault(number + 1, f"or one soon after it {limits.TOO_LONG}")


def _check_size(source: Source, groups: list[RowGroup]) -> None:
    if sum(group.rows for group in groups) > limits.ROWS:
        raise BadInput(f"{source.name} {limits.TOO_MANY}")
    for group in groups:
        if group.columns > limits.COLUMNS:
            raise BadInput(f"{source.name} {limits.TOO_WIDE}")
        if group.unpacked > limits.ROW_GROUP_BYTES or limits.overpacked(group.packed, group.unpacked):
            raise BadInput(
                f"{source.name} has a row group that unpacks to {group.unpacked // limits.MB:,} MB. One may unpack to "
                f"{limits.ROW_GROUP_BYTES // limits.MB:,} MB, and to {limits.PACKING_RATIO} times its size. "
                "Write it with a smaller row_group_size, or as JSON Lines."
            )


def _unpacked(source: Source, at_once: int, passed_over: int, memory: int) -> Iterator[Row]:
    # -P keeps the user's own folder off the import path. The library's errors may quote the file, so they are dropped.
    command = [sys.executable, "-P", "-m", "blindcheck.files.parquet_rows", str(at_once), str(passed_over)]
    with subprocess.Popen(command, stdin=source.file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        try:
            threading.Thread(target=_hold_to, args=(child, memory), name="Parquet watch", daemon=True).start()
            with suppress(EOFError, pickle.UnpicklingError):  # Its exit code says whether that was the last row.
                while True:
                    yield pickle.load(child.stdout)
            child.wait()
        finally:
            child.kill()
    if child.returncode < 0:  # It was killed, or could get no more memory.
        raise _TooMuchMemory
    if child.returncode:
        raise _damaged(source)


def _hold_to(child: subprocess.Popen[bytes], memory: int) -> None:
    """macOS does not enforce a limit that a process sets on its own memory, so it is watched from outside."""
    with suppress(psutil.Error):
        process = psutil.Process(child.pid)
        while child.returncode is None and process.memory_info().rss <= memory:
            time.sleep(WATCH_SECONDS)
        child.kill()


def _damaged(source: Source) -> BadInput:
    return BadInput(f"{source.name} is damaged, or is not a Parquet file. Export it again.")
