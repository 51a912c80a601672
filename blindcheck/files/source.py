"""An open file, and the words for places in it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, TextIO

from blindcheck.errors import BadInput
from blindcheck.files.values import Row

Rows = Iterator[tuple[int, Row]]


@dataclass
class Source:
    file: BinaryIO
    name: str
    expect: frozenset[str]
    unit: str = "line"  # What the format's row numbers count.
    fraction: float | None = None  # Set by a format whose progress is not the position in the file.

    def where(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number:,}"

    def fault(self, number: int, problem: str) -> BadInput:
        return BadInput(f"{self.where(number)} {problem}")

    def text(self) -> TextIO:
        return io.TextIOWrapper(self.file, encoding="utf-8-sig", newline="")
