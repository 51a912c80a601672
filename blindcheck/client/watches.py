"""A standing job on a validated judge, and the periods of traffic that are pushed to it."""

import datetime
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Self

from blindcheck.client import uploads, waiting
from blindcheck.client.datasets import Dataset
from blindcheck.client.resources import Addressed, Listing, id_of, listing
from blindcheck.client.validations import Member
from blindcheck.errors import BadInput

if TYPE_CHECKING:
    from pandas import DataFrame


class Period(Addressed):
    collection = "periods"
    name: str
    date: str
    state: Literal["importing", "scoring", "labelling", "labelled", "some labels missing", "labels missing", "failed"]
    note: str
    size: int
    scored: int
    wanted: int
    labelled: int
    level: float | None
    scoring_id: int | None
    spot_check_id: int | None
    run: dict[str, Any] | None
    figures: list[dict[str, Any]]

    def wait(self, timeout: float | None = None, *, until: str = "scored") -> Self:
        """Until it is "imported", "scored" or "labelled". Raises BadInput with the cause if it failed."""
        steps = {"imported": ["importing"], "scored": ["importing", "scoring"]}
        steps["labelled"] = [*steps["scored"], "labelling"]
        if until not in steps:
            raise BadInput(f"`until` is one of: {', '.join(steps)}.")

        def look() -> waiting.Pending | None:
            if self.refresh().state not in steps[until]:
                return None
            text = f"The period {self.name}: {self.state}."
            return waiting.for_runs([self.run], text) if self.run else waiting.Pending(text)

        waiting.until_done(look, timeout)
        if self.state == "failed":
            raise BadInput(f"The period {self.name} failed. {self.note}")
        return self

    def remove(self) -> None:
        """For one that was pushed by mistake. One whose labels have counted stays."""
        self._connection.write("DELETE", self._path)


class Watch(Addressed):
    collection = "watches"
    name: str
    record_id: int
    settings: dict[str, Any]
    standing: dict[str, Any]
    alarm: dict[str, Any] | None
    watched_questions: list[str]
    next_recheck: str | None
    problem: str
    created_at: str

    def push(
        self,
        items: "uploads.Rows | Dataset",
        name: str = "",
        *,
        date: datetime.date | str | None = None,
        verdicts: "uploads.Rows | None" = None,
    ) -> Period:
        """Adds a period of traffic. It is safe to repeat: the same items again give the same period.

        `date` is its last day, by default today, and is also its `name` by default. A judge that runs elsewhere needs
        its `verdicts`.
        """
        form = {"name": name, "date": str(date)[:10] if date else None}
        if verdicts is not None and not isinstance(items, Dataset):  # Verdicts are checked against imported items.
            path, purpose = f"{self._parent}datasets", {"for_watch": "true"}
            uploaded = uploads.upload(self._connection, path, [("file", items)], name=name, form=purpose)
            items = Dataset(self._connection, self._parent, uploaded).wait()
        tables: list[tuple[str, uploads.Rows]] = [] if verdicts is None else [("verdicts", verdicts)]
        if isinstance(items, Dataset):
            form["dataset_id"] = str(items.id)
        else:
            tables.append(("file", items))
        pushed = uploads.upload(self._connection, f"{self._path}/periods", tables, name=name or "traffic", form=form)
        return Period(self._connection, f"{self._path}/", pushed)

    def periods(self) -> Listing[Period]:
        """Oldest first."""
        return listing(Period, self._connection, f"{self._path}/")

    def figures(self) -> "DataFrame":
        """A row for each period, question and segment, with columns such as `corrected.estimate`."""
        rows = [
            {"period": period.name, "date": period.date, "state": period.state}
            | {name: value for name, value in point.items() if value is not None}
            for period in self.periods()
            for point in period.figures
        ]
        return import_module("pandas").json_normalize(rows)

    def change(self, *, annotators: Iterable[Member | int] | None = None, **settings: Any) -> Self:
        """Takes the settings of `Project.start_watch`. What is left out stays as it is."""
        return self._change("PATCH", "", chosen_settings(annotators, settings))

    def delete(self) -> None:
        """For good, with its periods' items, labels and figures."""
        self._connection.write("DELETE", self._path)


def chosen_settings(annotators: Iterable[Member | int] | None, settings: dict[str, Any]) -> dict[str, Any]:
    if annotators is None:
        return settings
    return settings | {"annotator_ids": [id_of(each, Member) for each in annotators]}
