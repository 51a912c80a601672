"""Two systems' outputs on the same items: judged, and corrected by a blind spot check."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urlencode

from blindcheck.client import uploads, waiting
from blindcheck.client.judges import Endpoint, Judge
from blindcheck.client.resources import Addressed, FilePath, Resource, download_file, download_frame, id_of
from blindcheck.client.validations import Member
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import JudgeConfig

if TYPE_CHECKING:
    from pandas import DataFrame

    from blindcheck.client.projects import Project
    from blindcheck.comparing.result import Comparison

PAIRS_AT_ONCE = 100


class StoredComparison(Addressed):
    collection = "comparisons"
    name: str
    state: Literal["matching", "judging", "labelling", "done", "cancelled", "failed"]
    judge_id: int
    baseline_dataset_id: int
    other_dataset_id: int
    page: str
    choices: dict[str, Any]
    matching: dict[str, Any]
    run: dict[str, Any]
    awaits_verdicts: bool
    readings: int
    most_readings: int
    waiting_for: str
    stuck: bool
    result: dict[str, Any] | None
    more_readings: int | None
    error: str
    problem: str
    created_at: str

    @property
    def url(self) -> str:
        """Of its page."""
        return self._connection.url.rstrip("/") + self.page

    def wait(self, timeout: float | None = None) -> "Comparison":
        """Its answer, once the judge has finished and any spot check has ended."""
        waiting.until_done(self._pending, timeout)
        if self.error:
            waiting.log.warning("%s", self.error)
        found = self.so_far()
        assert found
        return found

    def so_far(self) -> "Comparison | None":
        """The latest check. None while the judge is at work, and for the annotators of a running spot check."""
        from blindcheck.comparing.result import Comparison

        return Comparison.from_dict(self.result) if self.result else None

    def add_verdicts(self, *verdicts: uploads.Rows) -> Self:
        """Of a judge that ran elsewhere: the baseline's and then the other's or, if it is pairwise, one table."""
        self._takes_verdicts()
        tables = [("verdicts", each) for each in verdicts]
        self._fields |= uploads.upload(self._connection, f"{self._path}/verdicts", tables)
        return self

    def label_more(self, annotators: Iterable[Member | int], *, readings: int | None = None) -> Self:
        """Starts a spot check of an unclear comparison. Its labels add to any earlier ones."""
        body: dict[str, Any] = {"annotator_ids": [id_of(each, Member) for each in annotators]}
        return self._change("POST", "/spot-check", body if readings is None else body | {"readings": readings})

    def set_annotators(self, annotators: Iterable[Member | int]) -> Self:
        """The whole roster of the running spot check."""
        return self._change("PUT", "/annotators", {"annotator_ids": [id_of(each, Member) for each in annotators]})

    def stop(self) -> Self:
        """Cancels it if the judge has not finished. During a spot check, the labels so far give the answer."""
        return self._change("POST", "/stop")

    def unmatched(self) -> dict[str, str]:
        """Why each item that is in no pair is left out, by its id."""
        return {each["id"]: each["why"] for each in self._connection.pages(f"{self._path}/unmatched")}

    def regressions(self, question: str = "", *, limit: int = 20) -> list[dict[str, Any]]:
        """Pairs in which the judge finds the other system worse. You will not be asked to label them."""
        return self._changes("regressions", question, limit)

    def gains(self, question: str = "", *, limit: int = 20) -> list[dict[str, Any]]:
        """Pairs in which the judge finds the other system better. You will not be asked to label them."""
        return self._changes("gains", question, limit)

    def rows(self) -> "DataFrame":
        """Each output's verdict and label. You will not be asked to label these items afterwards."""
        return download_frame(self._connection, f"{self._path}/export")

    def export(self, path: FilePath) -> Path:
        """Saves the rows as .csv or .jsonl."""
        return download_file(self._connection, f"{self._path}/export", path)

    def delete(self) -> None:
        """For good, with its verdicts and labels. The datasets stay."""
        self._connection.write("DELETE", self._path)

    def _changes(self, kind: str, question: str, limit: int) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for offset in range(0, limit, PAIRS_AT_ONCE):
            query = {"kind": kind, "question": question, "offset": offset, "limit": min(limit - offset, PAIRS_AT_ONCE)}
            page = self._connection.ask(f"{self._path}/changes?{urlencode(query)}", None)
            found += page["items"]
            if offset + PAIRS_AT_ONCE >= page["count"]:
                break
        return found

    def _takes_verdicts(self) -> bool:
        """It is known only once the items are matched, and the worker has looked for verdicts that came earlier."""

        def look() -> waiting.Pending | None:
            pending = self._pending()
            return None if self.awaits_verdicts or self.run["calls_total"] else pending

        waiting.until_done(look, None)
        return self.awaits_verdicts

    def _pending(self) -> waiting.Pending | None:
        match self.refresh().state:
            case "done":
                return None
            case "failed":
                raise BadInput(self.error)
            case "cancelled":
                raise Refused("This comparison was cancelled.")
            case "labelling":
                text = " ".join(["People are labelling the spot check.", self.waiting_for, self.problem])
                return waiting.Pending(text, self.readings, self.most_readings, "readings", self.stuck)
        if self.awaits_verdicts:
            return waiting.Pending("It is waiting for the judge's verdicts to be uploaded.", stuck=True)
        return waiting.for_runs([self.run], "The pairs are being matched and judged.", problem=self.problem)


def start_comparison(
    project: "Project",
    systems: Sequence[Any],
    judge: Any,
    endpoint: Endpoint | int | str | None,
    verdicts: Sequence[uploads.Rows],
    choices: dict[str, Any],
) -> StoredComparison:
    """The work of `Project.compare`, which says what these are."""
    if isinstance(verdicts, str | os.PathLike) or not isinstance(verdicts, Sequence):
        verdicts = [verdicts]
    # The judge's file is read first, so that a slip in it is found before a long upload.
    config = None if isinstance(judge, Resource | Integral) else uploads.config_of(judge, imported=bool(verdicts))
    body = {name: value for name, value in choices.items() if value is not None}
    body |= {name: [body[name]] for name in ("group_by", "questions") if isinstance(body.get(name), str)}
    for system, rows in zip(("baseline", "other"), systems, strict=False):
        body[f"{system}_dataset_id"] = project._dataset_id(rows)
    # A dataset keeps the name under which its rows first came, and that may be an older file's.
    names = [_name_of(rows, usual) for rows, usual in zip(systems, ("baseline", "other"), strict=False)]
    if len(set(names)) == 2 and all(names):
        body = {"baseline_name": names[0], "other_name": names[1]} | body
    if config is None:
        body["judge_id"] = id_of(judge, Judge)
    elif verdicts:
        body["judge_id"] = _uploaded_judge(project, config, body["baseline_dataset_id"], verdicts[0])
    else:
        body["judge_id"] = project._judge_id(config, endpoint)
    started = project._create(StoredComparison, body)
    if verdicts and started._takes_verdicts():
        return started.add_verdicts(*verdicts)
    if verdicts:
        waiting.log.warning("The judge has verdicts on these outputs already, so the given ones were not used.")
    return started


def _name_of(rows: Any, usual: str) -> str:
    """Empty for a dataset, which has a name on the server."""
    if isinstance(rows, str | os.PathLike):
        return Path(rows).stem
    return "" if isinstance(rows, Resource | Integral) else usual


def _uploaded_judge(project: "Project", config: JudgeConfig, dataset_id: int, verdicts: uploads.Rows) -> int:
    """The project's uploaded judge with these settings. If there is none, the baseline's verdicts bring it in."""
    for judge in project.judges():
        shape = {name: judge.config[name] for name in ("orders", "draws")}  # These follow from its verdicts.
        if judge.endpoint_id is None and judge.hash == config.model_copy(update=shape).hash:
            return judge.id
    return project.dataset(dataset_id).import_judge(config, verdicts).id
