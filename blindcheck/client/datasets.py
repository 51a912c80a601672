"""Datasets, and the verdicts that a judge gave on them elsewhere."""

from itertools import islice
from typing import Literal, Self

from blindcheck.client import uploads, waiting
from blindcheck.client.items import Item
from blindcheck.client.judges import Judge
from blindcheck.client.resources import Addressed, Listing, id_of
from blindcheck.errors import BadInput


class Dataset(Addressed):
    collection = "datasets"
    name: str
    state: Literal["importing", "ready", "failed"]
    percent: int
    error: str
    size: int
    id_column: str | None
    id_note: str
    content_hash: str
    columns: list[str]
    created_at: str

    def wait(self, timeout: float | None = None) -> Self:
        """Until it is imported. Raises BadInput with the fault in its file."""

        def look() -> waiting.Pending | None:
            if self.state == "importing" and self.refresh().state == "importing":
                return waiting.Pending(f"Importing {self.name}.", self.percent, 100, "percent")
            return None

        waiting.until_done(look, timeout)
        if self.state == "failed":
            raise BadInput(self.error)
        if self.id_note:
            waiting.log.warning("%s", self.id_note)
        return self

    def items(self, search: str = "", *, limit: int | None = None) -> Listing[Item]:
        """All, or those that hold every word and "phrase" of `search`. They have no column that annotators lack."""
        found = islice(self._connection.pages(f"{self._path}/items", search=search), limit)
        return Listing(Item(self._connection, f"{self._path}/", fields) for fields in found)

    def set_id_column(self, column: str) -> Self:
        """Before it is used. An empty name numbers the rows."""
        return self._change("PATCH", "", {"id_column": column})

    def import_judge(self, judge: uploads.JudgeSettings, verdicts: uploads.Rows, *, name: str = "") -> Judge:
        """Adds a judge that ran elsewhere. You will not be asked to label these items."""
        path, tables = f"{self._path}/verdicts", [("verdicts", verdicts)]
        added = uploads.upload(self._connection, path, tables, judge=judge, form={"name": name})
        return Judge(self._connection, self._parent, added)

    def add_verdicts(self, judge: Judge | int, verdicts: uploads.Rows) -> None:
        """Those of a judge that was imported with another dataset."""
        uploads.upload(self._connection, f"{self._path}/verdicts/{id_of(judge, Judge)}", [("verdicts", verdicts)])

    def delete(self) -> None:
        """For good, with every validation, label, record and scoring that rests on it."""
        self._connection.write("DELETE", self._path)
