"""CSV and TSV, with commas, tabs, semicolons or bars between the cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from blindcheck.files import grid, limits
from blindcheck.files.source import Rows, Source

SEPARATORS = ",\t;|"
SAMPLE_CHARACTERS = 500_000
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n])"?[,;\t]*\r?\n?', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_CHARACTERS))


def read(source: Source) -> Rows:
    with source.text() as text:
        hint = _EXCEL_HINT.fullmatch(text.readline(100))
        if not hint:
            text.seek(0)
        start = text.tell()
        sample = text.read(SAMPLE_CHARACTERS)
        text.seek(start)
        dialect, header = _layout(sample, hint[1] if hint else SEPARATORS, source.expect)
        if header is not None:
            yield from grid.named_rows(source, _cells(source, text, dialect, 1 if hint else 0), header, ragged=False)


def _layout(sample: str, separators: str, expect: frozenset[str]) -> tuple[dict[str, Any], int | None]:
    """The dialect under which the first rows look most like a table, and the index of its header."""
    dialects: list[dict[str, Any]] = [{"delimiter": separator} for separator in separators]
    if "\t" in separators and _quotes_are_text(sample):
        dialects[separators.index("\t")]["quoting"] = csv.QUOTE_NONE
    tried = []
    for dialect in dialects:
        rows = list(islice(csv.reader(io.StringIO(sample, newline=""), **dialect), grid.SAMPLE_ROWS))
        index = grid.find_header(rows, expect)
        if index is None:
            return dialect, None
        header, body = rows[index], [cells for cells in rows[index + 1 :] if grid.filled(cells)]
        even = sum(len(cells) == len(header) for cells in body) / len(body) if body else float(index == 0)
        titled = any(map(grid.filled, rows[:index]))
        splits = len(header) > 1 and not (titled and _is_sentence(header, even))
        if len(header) > 1 and all(cell.startswith(" ") for cell in header[1:]):
            dialect["skipinitialspace"] = True
        fit = (even == 1) + (even >= 0.5) if splits else -1
        merit = (grid.matches(header, expect), fit, -index, even, len(header))
        tried.append((merit, dialect, index))
    return max(tried, key=lambda attempt: attempt[0])[1:]


def _is_sentence(header: grid.Cells, even: float) -> bool:
    """One column of text with commas in it looks much like a table under a title."""
    wordy = any(len(cell.split()) > 3 or cell.endswith((".", "?", "!")) for cell in header)
    return even < 0.5 or (header[1].startswith(" ") and (wordy or even <= 0.8))


def _quotes_are_text(sample: str) -> bool:
    """Databases and scripts write TSV without quoting, so a cell may begin with a quotation mark of its own."""
    lines = [line for line in sample.split("\n")[: grid.SAMPLE_ROWS] if line.strip()]
    if len({line.count("\t") for line in lines}) != 1 or "\t" not in lines[0]:
        return False
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error:
        return True
    return False


def _cells(source: Source, text: TextIO, dialect: dict[str, Any], skipped: int) -> Iterator[tuple[int, grid.Cells]]:
    start, length = skipped + 1, 0

    def lines() -> Iterator[str]:
        nonlocal length
        while line := text.readline(limits.ROW_CHARACTERS + 1):
            length += len(line)
            if length > limits.ROW_CHARACTERS:
                raise source.fault(start, f"{limits.TOO_LONG} A quotation mark that is never closed has this effect.")
            yield line

    reader = csv.reader(lines(), strict=True, **dialect)
    try:
        for cells in reader:
            yield start, cells
            start, length = skipped + reader.line_num + 1, 0
    except csv.Error:
        raise source.fault(
            start,
            "has a quoted cell that is not closed just before a separator or the end of the row. "
            'Put double quotes around the whole cell, and write those inside it twice ("").',
        ) from None
