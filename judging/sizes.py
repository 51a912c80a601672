"""Bounds on how much text is held or written at once. Text is measured in characters."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connections

from judging.models import DATABASE

PER_TRANSACTION = 4_000_000
READY_PER_RUN = 8_000_000  # In calls that are leased and wait to be sent.
IN_FLIGHT_PER_ENDPOINT = 32_000_000
PER_ROW = 200  # What a row counts for, beside its text.

T = TypeVar("T")


def chunks(rows: Iterable[T], size: Callable[[T], int], most_rows: int) -> Iterator[list[T]]:
    """As many rows at a time as suit one transaction, and at least one."""
    chunk: list[T] = []
    total = 0
    for row in rows:
        chunk.append(row)
        total += size(row)
        if len(chunk) >= most_rows or total >= PER_TRANSACTION:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


@contextmanager
def taking_turns() -> Iterator[None]:
    """Goes round each of a long series of transactions.

    SQLite has no queue for its write lock: a writer that waits only tries again now and then. So it gets its turn only
    if the lock is left free for a fair share of the time.
    """
    began = time.monotonic()
    yield
    connection = connections[DATABASE]
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min((time.monotonic() - began) / 2, 0.2))
