"""A validation, from its draft to its exports."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel

from blindcheck.client import waiting
from blindcheck.client.datasets import Dataset
from blindcheck.client.judges import Judge
from blindcheck.client.records import StoredRecord
from blindcheck.client.resources import (
    Addressed,
    FilePath,
    Listing,
    Resource,
    download_file,
    download_frame,
    id_of,
)
from blindcheck.errors import BadInput, Refused

if TYPE_CHECKING:
    from pandas import DataFrame

    from blindcheck.design import Choices


class Member(Resource):
    """Someone in a project. One who has just been invited also has a `link`."""

    collection = "members"
    username: str
    is_active: bool
    roles: list[str]


def chosen(design: "Choices | Mapping[str, Any] | None", choices: dict[str, Any]) -> dict[str, Any]:
    """Only what the caller set, so that the defaults and the bounds stay the server's."""
    given = design.model_dump(mode="json", exclude_unset=True) if isinstance(design, BaseModel) else dict(design or {})
    return {name: value for name, value in (given | choices).items() if value is not None}


class Validation(Addressed):
    """Each choice of its design is an attribute too. A step changes this object, and returns it."""

    collection = "validations"
    name: str
    state: Literal["draft", "running", "paused", "exhausted", "recorded", "cancelled"]
    look: int
    opened: bool
    dataset_ids: list[int]
    judge_ids: list[int]
    record_ids: list[int]
    annotator_ids: list[int]
    criteria: dict[str, Any]
    scoring_id: int | None
    created_at: str
    registered_at: str | None
    can_extend: bool

    def wait(self, timeout: float | None = None, *, judge: Judge | int | None = None) -> StoredRecord:
        """Waits while people label, and gives the last record of its first judge, or of `judge`.

        Raises Refused if it is cancelled or runs out of items, and TimeoutError after `timeout` seconds.
        """
        if self.refresh().scoring_id is not None:
            raise BadInput("A spot check has no record. Use its scoring's wait_for_spot_check().")
        if judge is not None and id_of(judge, Judge) not in self.judge_ids:
            raise BadInput(f"{judge!r} is not one of this validation's judges.")
        found: list[StoredRecord] = []

        def look() -> waiting.Pending | None:
            if pending := self._pending():
                return pending
            wanted = self.refresh().judge_ids[0] if judge is None else id_of(judge, Judge)
            found.extend(record for record in self.records() if record.judge_id == wanted)
            return None if found else waiting.Pending("It is waiting for this judge's record.")

        waiting.until_done(look, timeout)
        return found[0]

    def _pending(self) -> waiting.Pending | None:
        """Only a lead is told what it waits for, and only one who does not label gets the counts."""
        progress = self.progress()
        state, awaited, counts = progress["state"], progress["waiting_for"], progress["counts"]
        if state == "cancelled":
            raise Refused("This validation was cancelled.")
        if state == "recorded" and not awaited:
            return None
        text = f"{awaited['text']} {awaited['cure']}".strip() if awaited else f"This validation is {state}."
        if state == "exhausted":
            raise Refused(text if awaited else "This validation has run out of items. A lead can add more.")
        pending = waiting.for_runs(progress["judges"], text, problem=progress["problem"])
        if pending.done == pending.total or (awaited and awaited["reason"] == "labels"):
            total = progress["labels"] + counts["labels_likely_needed"] if counts else 0
            pending = pending._replace(done=progress["labels"], total=total, unit="labels")
        return pending._replace(stuck=pending.stuck or bool(awaited and awaited["stuck"]))

    def progress(self) -> dict[str, Any]:
        """Labels and calls so far, and what it is `waiting_for`. It never holds a verdict."""
        return self._connection.get(f"{self._path}/progress")

    def plan(self) -> dict[str, Any]:
        """What each kind of sample would take, and its chance of a clear answer."""
        return self._connection.get(f"{self._path}/plan")

    def records(self) -> Listing[StoredRecord]:
        """Newest first. Only its own are read, since the server notes who has read a record."""
        newest_first = reversed(self.refresh().record_ids)
        return Listing(StoredRecord(self._connection, self._parent, {"id": each}).refresh() for each in newest_first)

    def change(self, design: "Choices | Mapping[str, Any] | None" = None, **choices: Any) -> Self:
        """Changes a draft. What is left out stays as it is."""
        return self._change("PATCH", "", chosen(design, choices))

    def register(self) -> Self:
        """Locks a draft's design, and starts."""
        return self._change("POST", "/register")

    def pause(self) -> Self:
        return self._change("POST", "/pause")

    def resume(self) -> Self:
        return self._change("POST", "/resume")

    def cancel(self) -> Self:
        """Stops it for good."""
        return self._change("POST", "/cancel")

    def extend(self) -> Self:
        """Labels more, after an undecided record."""
        return self._change("POST", "/extend")

    def carry_on(self) -> Self:
        """Goes on without the annotator whom items wait for."""
        return self._change("POST", "/carry-on")

    def unseal(self) -> Self:
        """Lifts the seal early, for yourself. The record will say so, and you label no more here."""
        return self._change("POST", "/unseal")

    def open(self) -> Self:
        """Opens the round for good. Its labels can then certify no judge that is written afterwards."""
        return self._change("POST", "/open")

    def add_items(self, dataset: Dataset | int) -> Self:
        return self._change("POST", "/items", {"dataset_id": id_of(dataset, Dataset)})

    def set_annotators(self, annotators: Iterable[Member | int]) -> Self:
        """The whole roster. Labels that were given already are kept."""
        return self._change("PUT", "/annotators", {"annotator_ids": [id_of(each, Member) for each in annotators]})

    def measure(self, judge: Judge | int) -> Self:
        """Measures another judge on the same labels. `wait(judge=judge)` gives its record."""
        return self._change("POST", "/measure", {"judge_id": id_of(judge, Judge)})

    def replace(self, old: Judge | int, new: Judge | int) -> Self:
        """Replaces a judge that cannot finish, and keeps the labels."""
        return self._change("POST", "/replace", {"old_judge_id": id_of(old, Judge), "judge_id": id_of(new, Judge)})

    def leave_out(self, judge: Judge | int) -> Self:
        """Goes on without a paused judge that cannot finish."""
        return self._change("POST", "/leave-out", {"judge_id": id_of(judge, Judge)})

    def copy(self) -> "Validation":
        """A draft with the same design and a new seed."""
        return Validation(self._connection, self._parent, self._connection.write("POST", f"{self._path}/copy"))

    def labels(self) -> "DataFrame":
        """A row for each answer that someone gave. This opens the round."""
        return download_frame(self._connection, f"{self._path}/export", what="labels")

    def verdicts(self) -> "DataFrame":
        """A row for each call. This opens the round."""
        return download_frame(self._connection, f"{self._path}/export", what="verdicts")

    def export(self, what: Literal["labels", "verdicts"], path: FilePath) -> Path:
        """Saves them as .csv or .jsonl. This opens the round."""
        return download_file(self._connection, f"{self._path}/export", path, what=what)

    def delete(self) -> None:
        """For good, with its labels, records and scorings."""
        self._connection.write("DELETE", self._path)
