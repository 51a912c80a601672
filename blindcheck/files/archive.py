"""A workbook's zip archive, which checks each part before the XML parser gets it."""

import re
import zipfile
from typing import IO, Any

from blindcheck.errors import BadInput
from blindcheck.files import limits
from blindcheck.files.source import Source

MAX_OPENINGS = 2_000
# The parser lets go of what it has read only at the end of a row or of a shared string.
_RELEASE = re.compile(rb"</(?:\w+:)?(?:row|si)>")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")


class Archive(zipfile.ZipFile):
    def __init__(self, source: Source) -> None:
        super().__init__(source.file)
        self._source = source
        self._checked: dict[str, zipfile.ZipInfo] = {}
        self._openings = 0
        self.has_formulas = False  # In any part that has been opened.
        if not any(name.startswith("xl/") for name in self.namelist()):
            raise BadInput(
                f"{source.name} is an archive, but not an xlsx workbook. Unpack it, or save it as xlsx or CSV. "
                "For an Inspect log, run `inspect log convert --to json` first."
            )

    def open(self, name: Any, *args: Any, **kwargs: Any) -> IO[bytes]:
        self._openings += 1
        if self._openings > MAX_OPENINGS:
            raise self._too_big("it has too many sheets")
        if name not in self._checked:
            self._checked[name] = self.getinfo(name)
            self._check(self._checked[name])
        self._latest = (super().open(name, *args, **kwargs), self._checked[name].file_size)
        return self._latest[0]

    @property
    def fraction(self) -> float:
        """How much has been read of the part that was opened last."""
        part, size = self._latest
        return 1 if part.closed else part.tell() / max(1, size)

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        with self.open(name) as part:
            return part.read(self.getinfo(name).file_size)  # With no size, zipfile unpacks first and cuts later.

    def _check(self, part: zipfile.ZipInfo) -> None:
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile
        unpacked = sum(checked.file_size for checked in self._checked.values())
        packed = sum(checked.compress_size for checked in self._checked.values())
        if unpacked > limits.WORKBOOK_BYTES or limits.overpacked(packed, unpacked):
            raise self._too_big(
                f"it unpacks to {unpacked // limits.MB:,} MB, and the limits are "
                f"{limits.WORKBOOK_BYTES // limits.MB} MB and {limits.PACKING_RATIO} times its size"
            )
        tags = size = 0
        tail = b""
        with super().open(part) as content:
            while chunk := content.read(1 << 16):
                self.has_formulas = self.has_formulas or bool(_FORMULA.search(tail + chunk))
                tail = chunk[-16:]
                if _RELEASE.search(chunk):
                    tags = size = 0
                tags += chunk.count(b"<")
                size += len(chunk)
                if tags > limits.WORKBOOK_RUN_TAGS or size > limits.WORKBOOK_RUN_BYTES:
                    raise self._too_big("one row, or its list of styles, is far larger than a table needs")

    def _too_big(self, reason: str) -> BadInput:
        return BadInput(f"{self._source.name} is too large to read as a workbook: {reason}. Save it as CSV.")
