"""A file of any format, read as rows."""

import codecs
import difflib
import importlib
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.paths import first_step, offered, present
from blindcheck.files.source import Rows, Source
from blindcheck.files.values import Row, fold, measure, storable

HEAD_ROWS = 200
HEAD_CHARACTERS = 2_000_000
FORMATS = "CSV, TSV, xlsx, JSON, JSON Lines or Parquet"

_JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*[{\]])')
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx with no password, or as CSV.",
    b"\x1f\x8b": "compressed with gzip. Unpack it first.",
    b"```": "inside a Markdown code fence. Delete the first and last lines, which start with ```.",
    b"%PDF-": f"a PDF. Use {FORMATS}.",
    b"\x89PNG": f"a picture. Use {FORMATS}.",
    b"\xff\xd8\xff": f"a picture. Use {FORMATS}.",
}
# Any text can be read as a table of one column, so these are known by their names.
_NOT_TABLES = {
    (".toml",): "a judge file or other settings",
    (".yaml", ".yml", ".ini", ".cfg", ".env"): "a file of settings",
    (".py", ".js", ".ts", ".sh", ".sql", ".r", ".ipynb"): "code",
    (".md", ".rst", ".rtf", ".tex", ".html", ".htm", ".xml", ".svg"): "a document",
}


class Table:
    """Iterate over it, as often as you like, for (line number, row). It never yields no rows."""

    def __init__(self, path: str | os.PathLike[str], name: str | None = None, expect: Iterable[str] = ()) -> None:
        self.path = Path(path)
        self.name = name or str(path)
        self._expect = frozenset(fold(part) for column in expect for part in (column, first_step(column)))
        self._source: Source | None = None
        self._size = 0
        self._reader = ""
        self._read_through = False
        self._keys: dict[str, None] = {}

    def __iter__(self) -> Rows:
        try:
            self._check_file()
            with self.path.open("rb") as file:
                self._source = source = Source(file, self.name, self._expect)
                # Imported by name, because two of the formats need libraries that are slow to load.
                self._reader = self._format(file.read(4096))
                reader = importlib.import_module(f"blindcheck.files.{self._reader}")
                file.seek(0)
                yield from self._within_limits(source, reader.read(source))
                self._read_through = True
        except UnicodeDecodeError:
            raise self._not_utf8() from None
        except OSError as error:
            raise BadInput(f"{self.name} cannot be read: {error.strerror}.") from None

    def where(self, line: int) -> str:
        """The start of a message about a row, such as "items.csv, line 7"."""
        return self._source.where(line) if self._source else f"{self.name}, line {line:,}"

    @property
    def fraction(self) -> float:
        """About how much of the file the latest reading has covered, from 0 to 1."""
        if self._source is None or self._source.file.closed:
            return float(self._source is not None)
        return self._source.fraction or self._source.file.tell() / max(1, self._size)

    @cached_property
    def head(self) -> list[Row]:
        """The first rows."""
        rows, size = [], 0
        for _, row in self:
            rows.append(row)
            size += measure(row)
            if len(rows) == HEAD_ROWS or size > HEAD_CHARACTERS:
                break
        return rows

    @property
    def columns(self) -> list[str]:
        """The columns and paths of the first rows, and the columns of any later rows that have been read."""
        return list(dict.fromkeys([*offered(self.head), *map(storable, self._keys)]))

    def keys(self) -> list[str]:
        """The columns, without the paths into them. In JSON, a field may first appear in the last row."""
        if self.head and self._reader == "documents" and not self._read_through:
            deque(self, maxlen=0)
        return list(map(storable, self._keys))

    def has(self, column: str) -> bool:
        """Whether any row has this column or path."""
        if any(present(row, column) for row in self.head):
            return True
        steps = {fold(column), fold(first_step(column))}
        return any(fold(key) in steps for key in self.keys()) and any(present(row, column) for _, row in self)

    def require(self, columns: Iterable[str]) -> None:
        for column in columns:
            if not self.has(column):
                known = {fold(name): name for name in self.columns}
                close = [known[name] for name in difflib.get_close_matches(fold(column), known)]
                close = close or [name for name in self.columns if fold(name).endswith(f".{fold(column)}")][:3]
                hint = f" Did you mean {_listed(close, ' or ')}?" if close else ""
                more = " and more" if len(self.columns) > 12 else ""
                has = _listed(self.columns[:12], ", ")
                raise BadInput(f"{self.name} has no column {column!r}.{hint} It has {has}{more}.")

    def _check_file(self) -> None:
        self._size = self.path.stat().st_size
        if not self.path.is_file():
            raise BadInput(f"{self.name} is a folder or a stream. Give the name of a file.")
        limits.check_size(self.name, self._size)

    def _format(self, start: bytes) -> str:
        for signature, description in _NOT_READ.items():
            if start.startswith(signature):
                raise BadInput(f"{self.name} is {description}")
        if start.startswith(b"PK\x03\x04"):
            return "workbook"
        if start.startswith(b"PAR1\x15") or (start.startswith(b"PAR1") and self.name.lower().endswith(".parquet")):
            return "parquet"
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or start.count(0) > len(start) / 4:
            raise BadInput(f"{self.name} is UTF-16 or binary, not UTF-8 text. {_SAVE_AS_UTF8}")
        for endings, description in _NOT_TABLES.items():
            if self.name.lower().endswith(endings):
                raise BadInput(f"{self.name} is {description}, not a table. Use {FORMATS}.")
        named_json = self.name.lower().endswith((".json", ".jsonl", ".ndjson"))
        return "documents" if named_json or _JSON_START.match(start.removeprefix(codecs.BOM_UTF8)) else "delimited"

    def _within_limits(self, source: Source, rows: Rows) -> Iterator[tuple[int, Row]]:
        count = total = 0
        flat = self._reader in ("delimited", "workbook")
        for line, row in rows:
            try:
                size = len(row) + sum(map(len, row.values())) if flat else measure(row)
            except RecursionError:
                raise source.fault(line, limits.TOO_DEEP) from None
            count += 1
            total += size
            if size > limits.ROW_CHARACTERS:
                raise source.fault(line, limits.TOO_LONG)
            if not row.keys() <= self._keys.keys():
                self._keys |= dict.fromkeys(row)
            if len(self._keys) > limits.COLUMNS:
                raise BadInput(f"{self.name} {limits.TOO_WIDE}")
            if count > limits.ROWS:
                raise BadInput(f"{self.name} {limits.TOO_MANY}")
            if total > limits.FILE_BYTES:
                limits.check_size(f"{self.name}, unpacked,", total)
            if row:
                yield line, row
            else:
                count -= 1
        if not count:
            raise BadInput(f"{self.name} has no rows. It needs the columns' names and at least one row of data.")

    def _not_utf8(self) -> BadInput:
        with self.path.open(encoding="utf-8", errors="surrogateescape") as text:
            line = 1
            while (chunk := text.read(limits.MB)) and not (stray := re.search("[\udc80-\udcff]", chunk)):
                line += chunk.count("\n")
        if chunk and stray:
            line += chunk.count("\n", 0, stray.start())
        return BadInput(f"{self.name}, line {line:,} is not UTF-8 text: the file has another encoding. {_SAVE_AS_UTF8}")


_SAVE_AS_UTF8 = 'Save it with the encoding UTF-8; in Excel, choose "CSV UTF-8" or xlsx.'


def _listed(names: list[str], joint: str) -> str:
    return joint.join(repr(name[:80]) for name in names)
