"""A record from labels that exist already."""

from typing import Any, Literal, Self

from blindcheck.client import waiting
from blindcheck.client.records import StoredRecord
from blindcheck.client.resources import Addressed
from blindcheck.errors import BadInput, Refused


class LabelImport(Addressed):
    collection = "label-imports"
    name: str
    state: Literal["reading", "confirming", "measuring", "recorded", "provisional", "failed"]
    preview: dict[str, Any] | None
    error: str
    suggested: dict[str, Any] | None
    notes: list[str]
    figures: dict[str, Any] | None
    record_id: int | None

    def wait(self, timeout: float | None = None) -> Self:
        """Until the server has read or measured the files. Raises BadInput if it cannot use them at all."""

        def look() -> waiting.Pending | None:
            is_busy = self.refresh().state in ("reading", "measuring")
            return waiting.Pending(f"The server is {self.state} {self.name}.") if is_busy else None

        waiting.until_done(look, timeout)
        if self.state == "failed":
            raise BadInput(self.error)
        return self

    def confirm(self, *, timeout: float | None = None, **choices: Any) -> StoredRecord:
        """Has the files measured, and gives their record. With no choices, they are read as `preview` shows.

        After a BadInput, confirm again with other choices, such as `**suggested`. After a Refused there were too few
        labels, and `figures` has what can be said so far.
        """
        self._change("POST", "/confirm", choices).wait(timeout)
        if self.record_id is None:
            raise Refused(self.error) if self.state == "provisional" else BadInput(self.error)
        return StoredRecord(self._connection, self._parent, {"id": self.record_id}).refresh()

    def delete(self) -> None:
        """Only one that has no record, with its files."""
        self._connection.write("DELETE", self._path)
