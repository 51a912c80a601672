"""Records that a server keeps, and their re-checks."""

import csv
import io
import json
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blindcheck.client import waiting
from blindcheck.client.resources import Addressed, FilePath, download_file
from blindcheck.errors import Refused

if TYPE_CHECKING:
    from pandas import DataFrame

    from blindcheck.client.validations import Validation
    from blindcheck.result import Record


class StoredRecord(Addressed):
    """`summary` has every figure, and `standing` says whether it holds. One from a list also has its `headline`."""

    collection = "records"
    validation_id: int
    judge_id: int
    standing: dict[str, Any]
    summary: dict[str, Any] | None
    recheck: dict[str, Any] | None

    def download(self) -> "Record":
        """The signed record, as `blindcheck.validate` returns one. A notebook shows it as the report."""
        signed = json.loads(self._connection.download(f"{self._path}/download"))
        return import_module("blindcheck.result").Record(signed)

    def save(self, path: FilePath) -> Path:
        """The signed record as .json, or its rows as .csv."""
        return download_file(self._connection, f"{self._path}/download", path)

    def rows(self) -> "DataFrame":
        """The rows behind its figures, as text."""
        text = self._connection.download(f"{self._path}/download", format="csv").decode("utf-8-sig")
        unescaped = import_module("blindcheck.files.writing").unescaped
        columns, *rows = ([unescaped(cell) for cell in row] for row in csv.reader(io.StringIO(text, newline="")))
        return import_module("pandas").DataFrame(rows, columns=columns)

    def confirm(self) -> "Validation":
        """A draft that validates its judge on items that the judge was not tuned on."""
        draft = self._connection.write("POST", f"{self._path}/confirm")
        return import_module("blindcheck.client.validations").Validation(self._connection, self._parent, draft)

    def start_recheck(self) -> None:
        """Asks the judge again about the record's items. If it has moved, the record no longer holds."""
        self._fields["recheck"] = self._connection.write("POST", f"{self._path}/recheck")

    def wait_for_recheck(self, timeout: float | None = None) -> dict[str, Any]:
        """The latest re-check, once it has ended. Read its `moved`."""

        def look() -> waiting.Pending | None:
            recheck = self.refresh().recheck
            if recheck is None or any(run["state"] == "cancelled" for run in recheck["runs"]):
                raise Refused("No re-check of this record is under way.")
            if recheck["moved"] is not None:
                return None
            return waiting.for_runs(recheck["runs"], "The judge is being asked again.", problem=recheck["problem"])

        waiting.until_done(look, timeout)
        return self._fields["recheck"]

    def cancel_recheck(self) -> None:
        self._connection.write("POST", f"{self._path}/recheck/cancel")

    def delete(self) -> None:
        """Only a record of imported labels. Any other goes with its validation."""
        self._connection.write("DELETE", f"{self._parent}imported-records/{self.id}")
