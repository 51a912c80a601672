"""Excel workbooks."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape

from blindcheck.errors import BadInput
from blindcheck.files import grid, limits
from blindcheck.files.archive import Archive
from blindcheck.files.source import Rows, Source

SHEET_ROWS = 1_048_576  # Excel's own limit.
_PLAIN_FORMAT = re.compile(r"0+(?:\.(0+))?")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    SyntaxError,
    TypeError,
    ValueError,
    RuntimeError,
)

# These are about styles and extensions that would be lost on saving, and nothing is saved.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def read(source: Source) -> Rows:
    source.unit = "row"
    try:
        archive = Archive(source)
        if chosen := _choose_sheet(source, _book(source, archive, values=True)):
            sheet, header = chosen
            rows = _with_formulas(source, archive, sheet) if archive.has_formulas else _rows(sheet)
            for numbered in grid.named_rows(source, _cells(source, rows), header, ragged=True):
                source.fraction = archive.fraction
                yield numbered
    except BadInput:
        raise
    except _DAMAGE as error:
        if isinstance(error.__cause__, BadInput):  # openpyxl wraps whatever is raised while it opens a workbook.
            raise error.__cause__ from None
        raise BadInput(f"{source.name} is damaged, or is not an xlsx workbook. Save it again as xlsx or CSV.") from None


def _book(source: Source, archive: Archive, *, values: bool) -> Any:
    """A formula's cell holds its saved value or else the formula. openpyxl gives only one of the two at a time."""
    reader = ExcelReader(source.file, read_only=True, data_only=values, keep_links=False)
    reader.archive = archive
    reader.read()
    return reader.wb


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
    return sheet.iter_rows()


def _with_formulas(source: Source, archive: Archive, sheet: Any) -> Iterator[Sequence[Any]]:
    """pandas saves text that starts with = as a formula that was never calculated. Such a cell is read as typed."""
    # XlsxWriter saves 0 in place of no value, and asks the spreadsheet to calculate everything on opening.
    unsaved = (None, 0) if b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml") else (None,)

    def cell(saved: Any, typed: Any) -> Any:
        uncalculated = saved.value in unsaved and saved.data_type == "n"
        return typed if uncalculated and typed.data_type == "f" and isinstance(typed.value, str) else saved

    formulas = _book(source, archive, values=False)[sheet.title]
    for saved, typed in zip(_rows(sheet), _rows(formulas), strict=True):
        yield list(map(cell, saved, typed))


def _choose_sheet(source: Source, book: Any) -> tuple[Any, int] | None:
    """The one visible sheet that holds a table, and the index of its header. A sheet of notes is passed over."""
    found = []
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sample = [cells for _, cells in islice(_cells(source, _rows(sheet)), grid.SAMPLE_ROWS)]
        header = grid.find_header(sample, source.expect)
        if header is not None and any(map(grid.filled, sample[header + 1 :])):
            found.append(
                ((grid.matches(sample[header], source.expect), grid.filled(sample[header]) > 1), sheet, header)
            )
    best = [(sheet, header) for rank, sheet, header in found if rank == max(entry[0] for entry in found)]
    if len(best) > 1:
        titles = ", ".join(repr(sheet.title) for sheet, _ in best[:8])
        raise BadInput(f"{source.name} has a table on several sheets: {titles}. Hide or delete all but one.")
    return best[0] if best else None


def _cells(source: Source, rows: Iterator[Sequence[Any]]) -> Iterator[tuple[int, grid.Cells]]:
    for number, row in enumerate(rows, 1):
        if number > SHEET_ROWS:
            raise source.fault(number, "is past the last row that a sheet can have. Save the file as CSV.")
        if any(cell.value is not None for cell in row[limits.COLUMNS :]):
            raise source.fault(number, limits.TOO_WIDE)
        cells = [_text(cell) for cell in row[: limits.COLUMNS]]
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        # 7 formatted as 000 was typed as 007, and 1.5 formatted as 0.00 as 1.50. No format may round a value.
        if plain := _PLAIN_FORMAT.fullmatch(cell.number_format):
            shown = f"{value:0{len(plain[0])}.{len(plain[1] or '')}f}"
            if float(shown) == value:
                return shown
        return str(value).removesuffix(".0")
    return str(value)
