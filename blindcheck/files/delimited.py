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
        if header is None:
            return
        if dialect["delimiter"] == "\t" and _quotes_are_text(text, header):
            dialect["quoting"] = csv.QUOTE_NONE
        text.seek(start)
        yield from grid.named_rows(source, _cells(source, text, dialect, 1 if hint else 0), header, ragged=False)


def _layout(sample: str, separators: str, expect: frozenset[str]) -> tuple[dict[str, Any], int | None]:
    """The dialect under which the first rows look most like a table, and the index of its header."""
    dialects: list[dict[str, Any]] = [{"delimiter": separator} for separator in separators]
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


def _quotes_are_text(text: TextIO, header_index: int) -> bool:
    """Databases and scripts write TSV without quoting, so a cell may begin with a quotation mark of its own.

    Such a file has the header's number of tabs on every line, to its end, and a line that is not a quoted row.
    """
    lines = islice(iter(lambda: text.readline(limits.ROW_CHARACTERS + 1), ""), header_index, None)
    tabs, stray_quote = next(lines, "").count("\t"), False
    for line in lines:
        if line.count("\t") != tabs and line.strip():
            return False
        if not stray_quote and '"' in line:
            try:
                next(csv.reader([line], delimiter="\t", strict=True))
            except csv.Error:
                stray_quote = True
    return stray_quote and tabs > 0


def _cells(source: Source, text: TextIO, dialect: dict[str, Any], skipped: int) -> Iterator[tuple[int, grid.Cells]]:
    start, length, line = skipped + 1, 0, ""

    def lines() -> Iterator[str]:
        nonlocal length, line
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
        if '\\"' in line:
            problem = 'has a backslash before a quotation mark (\\"), which CSV does not take for an escape.'
        else:
            problem = "has a quoted cell that is not closed just before a separator or the end of the row."
        cure = 'Put double quotes around the whole cell, and write those inside it twice ("").'
        raise source.fault(start, f"{problem} {cure}") from None
