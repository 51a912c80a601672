"""Rows of cells, as CSV and spreadsheets hold them: which is the header, and what is wrong with the others."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from blindcheck.files import limits
from blindcheck.files.source import Rows, Source
from blindcheck.files.values import fold

Cells = list[str]

SAMPLE_ROWS = 60
TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?[\d.,]+%?")
_TOTALS = ("total", "totals", "grand total", "sum", "average", "avg", "mean")


def filled(cells: Cells) -> int:
    return sum(1 for cell in cells if cell.strip())


def matches(cells: Cells, expect: frozenset[str]) -> int:
    return len(expect.intersection(map(fold, cells)))


def find_header(sample: Sequence[Cells], expect: frozenset[str]) -> int | None:
    """The index of the header among the first rows, or None if they are all blank."""
    rows = [index for index, cells in enumerate(sample) if filled(cells)]
    if not rows:
        return None
    width = Counter(filled(sample[index]) for index in reversed(rows)).most_common(1)[0][0]
    first = next((index for index in rows[:TITLE_ROWS] if not _is_title(sample, index, width)), rows[0])
    if first != rows[0] and not _could_be_header(sample[first]):
        first = rows[0]
    # The expected names outweigh the shape, but a lone cell of data that happens to be such a name does not.
    best = max(rows[:TITLE_ROWS], key=lambda index: matches(sample[index], expect))
    gain = matches(sample[best], expect) - matches(sample[first], expect)
    return (
        best if gain > 1 or (gain == 1 and (best < first or len(expect) == 1 or _wider(sample, best, first))) else first
    )


def _wider(sample: Sequence[Cells], one: int, other: int) -> bool:
    return filled(sample[one]) > filled(sample[other])


def _is_title(sample: Sequence[Cells], index: int, width: int) -> bool:
    cells = sample[index]
    if cells[0].startswith("# ") and filled(cells) != width:
        return True
    if filled(cells) >= width:
        return False
    if filled(cells) == 1:
        # A saved index has no name, so `,text` can be a header.
        return bool(cells[0].strip()) or len(cells) > 2
    if 2 * filled(cells) <= width and len(cells) >= width:
        return True
    # A narrow block such as "Exported by, Kim" that a blank row sets apart from the table.
    following = next((row for row in sample[index:] if filled(row) >= width or not filled(row)), cells)
    return not filled(following)


def _could_be_header(cells: Cells) -> bool:
    names = [cell.strip() for cell in cells if cell.strip()]
    return not any(len(name) > 200 for name in names) and not _NUMBER.fullmatch(names[0])


def named_rows(source: Source, rows: Iterator[tuple[int, Cells]], header_index: int, *, ragged: bool) -> Rows:
    """Turns cells into rows. Only in a `ragged` grid may a row stop before the header does."""
    for _ in range(header_index + 1):
        header_line, header = next(rows)
    names = _names(source, header_line, header)
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]
    width = len(names)
    needed = max(index for index, cell in enumerate(header) if cell.strip()) + 1
    blanks = 0
    last = (header_line, header)
    for line, cells in _without_survey_headers(rows):
        # Files joined end to end repeat their header.
        if not any(map(str.strip, cells)) or (cells == header and width > 1):
            blanks += 1
            if blanks > limits.ROWS:
                raise source.fault(line, f"follows more than {limits.ROWS:,} empty rows. Delete them.")
            continue
        if len(cells) != width:
            if filled(cells[width:]) or (len(cells) < needed and not ragged):
                cure = (
                    "Give every column a name."
                    if ragged
                    else "Every row needs a cell for each column, and a cell with a separator or a line break in it "
                    "needs double quotes around it."
                )
                count = f"{len(cells):,} cell{'s' * (len(cells) != 1)}"
                raise source.fault(
                    line, f"has {count}, but the header ({source.unit} {header_line}) has {width}. {cure}"
                )
            cells = cells[:width] + [""] * (width - len(cells))
        row = dict(zip(names, cells, strict=True))
        for name in unnamed:
            if not row[name].strip():
                del row[name]
        last = (line, cells)
        yield line, row
    if _is_total(last[1]):
        raise source.fault(last[0], "looks like a total, not a row of data. Delete it.")


def _without_survey_headers(rows: Iterator[tuple[int, Cells]]) -> Iterator[tuple[int, Cells]]:
    """Under the header, Qualtrics writes a row with each question's wording and a row with its own ids."""
    first = list(islice(rows, 2))
    if len(first) == 2 and any(cell.startswith('{"ImportId":') for cell in first[1][1][:1]):
        return rows
    return chain(first, rows)


def _is_total(cells: Cells) -> bool:
    word, *figures = (cell.strip() for cell in cells if cell.strip())
    named = word.casefold().rstrip(":") in _TOTALS
    return named and len(cells) > 1 and all(map(_NUMBER.fullmatch, figures))


def _names(source: Source, line: int, header: Cells) -> list[str]:
    if len(header) > limits.COLUMNS:
        raise source.fault(line, limits.TOO_WIDE)
    names = [cell.strip() or f"column {number}" for number, cell in enumerate(header, 1)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise source.fault(line, f"is taken as the header, and has {count} columns named {name[:80]!r}. Rename one.")
    return names
