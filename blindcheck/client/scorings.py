"""A whole dataset, judged by a judge whose record holds."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from blindcheck.client import waiting
from blindcheck.client.resources import Addressed, FilePath, download_file, download_frame, id_of
from blindcheck.client.validations import Member, Validation
from blindcheck.errors import Refused

if TYPE_CHECKING:
    from pandas import DataFrame


class Scoring(Addressed):
    collection = "scorings"
    record_id: int
    dataset_id: int
    model_column: str
    run: dict[str, Any]
    standing: dict[str, Any]
    size: int
    headline: dict[str, Any] | None  # The rate to quote: a spot check's, if there is one.
    result: dict[str, Any] | None
    spot_check_id: int | None
    spot_result: dict[str, Any] | None
    problem: str
    created_at: str

    def wait(self, timeout: float | None = None) -> dict[str, Any]:
        """Its `result`, with the raw and the corrected pass rate, once every item is judged."""

        def look() -> waiting.Pending | None:
            if self.refresh().result is not None:
                return None
            if self.run["state"] == "cancelled":
                raise Refused("This scoring was cancelled.")
            return waiting.for_runs([self.run], "The items are being judged.", problem=self.problem)

        waiting.until_done(look, timeout)
        return self._fields["result"]

    def spot_check(self, size: int, annotators: Iterable[Member | int]) -> Validation:
        """Has a random sample of its items labelled blind. The validation that it returns collects the labels."""
        body = {"size": size, "annotator_ids": [id_of(each, Member) for each in annotators]}
        started = self._connection.write("POST", f"{self._path}/spot-check", body)
        return Validation(self._connection, self._parent, started)

    def wait_for_spot_check(self, timeout: float | None = None) -> dict[str, Any]:
        """Its `spot_result`, once the sample is labelled."""

        def look() -> waiting.Pending | None:
            if self.refresh().spot_check_id is None:
                raise Refused("No spot check of this scoring is under way.")
            pending = Validation(self._connection, self._parent, {"id": self.spot_check_id})._pending()
            if pending is None and self.refresh().spot_result is None:
                return waiting.for_runs(
                    [self.run], "The spot check's result is being worked out.", problem=self.problem
                )
            return pending

        waiting.until_done(look, timeout)
        return self._fields["spot_result"]

    def cancel(self) -> Self:
        """Stops it for good. The next scoring can reuse its replies."""
        return self._change("POST", "/cancel")

    def scores(self) -> "DataFrame":
        """A row for each item. You will not be asked to label them afterwards, so label any spot check first."""
        return download_frame(self._connection, f"{self._path}/export")

    def disagreements(self) -> "DataFrame":
        """The items on which the judge and the spot check's people differ. Reading them opens the spot check."""
        if self.refresh().spot_check_id is None:
            raise Refused("This scoring has no spot check.")
        return download_frame(self._connection, f"{self._parent}spot-checks/{self.spot_check_id}/disagreements")

    def export(self, path: FilePath) -> Path:
        """Saves the scores as .csv or .jsonl."""
        return download_file(self._connection, f"{self._path}/export", path)
