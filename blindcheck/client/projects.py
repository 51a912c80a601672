"""What a project holds, and how each thing is added."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from blindcheck.client import gate, uploads
from blindcheck.client.comparisons import StoredComparison, start_comparison
from blindcheck.client.datasets import Dataset
from blindcheck.client.imports import LabelImport
from blindcheck.client.judges import Endpoint, Judge, endpoint_id
from blindcheck.client.pilots import Pilot
from blindcheck.client.records import StoredRecord
from blindcheck.client.resources import Addressed, Listing, R, Resource, id_of, listing
from blindcheck.client.scorings import Scoring
from blindcheck.client.validations import Member, Validation, chosen
from blindcheck.client.watches import Watch, chosen_settings
from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig

if TYPE_CHECKING:
    from blindcheck.design import Caps, Choices
    from blindcheck.records.gate import Decision

A = TypeVar("A", bound=Addressed)
AnyJudge = Judge | int | uploads.JudgeSettings


class Project(Resource):
    """`roles` are yours."""

    collection = "projects"
    name: str
    roles: list[str]

    def start_pilot(
        self,
        items: "Dataset | int | uploads.Rows",
        fields: Mapping[str, Any],
        questions: Sequence[Mapping[str, Any]] = (),
        **choices: Any,
    ) -> Pilot:
        """Has everyone label the same few items, with no judge. With no `questions`, they write notes.

        `fields` and each question are as in a judge file. It also takes `guidelines`, `annotator_ids`, `size`, `name`,
        `seed` and `show_anyway`.
        """
        body = {"fields": fields, "questions": questions, "dataset_id": self._dataset_id(items)}
        return self._create(Pilot, choices | body)

    def validate(
        self,
        items: "Dataset | int | uploads.Rows",
        judge: AnyJudge | Sequence[AnyJudge],
        design: "Choices | Mapping[str, Any] | None" = None,
        *,
        endpoint: Endpoint | int | str | None = None,
        draft: bool = False,
        **choices: Any,
    ) -> Validation:
        """Registers a validation. The judge starts, and the annotators find the items at their desks.

        Parameters
        ----------
        items
            A dataset of this project, or what `upload` takes.
        judge
            A judge of this project, or what `add_judge` takes. A list compares several on the same labels.
        design, **choices
            The fields of `blindcheck.design.Choices`, as that class or by name: `criteria={"min_kappa": 0.6}`.
            Labelling goes on until the answer is clear, unless `stop="at each record"`.
        endpoint
            For judges that are new to the project. By default, the only one.
        draft
            Keep it as a draft, to `plan`, `change` and `register`.
        """
        judges: list[Any] = list(judge) if isinstance(judge, list | tuple) else [judge]
        # Files are read first, so that a slip in one is found before a long upload.
        judges = [each if _is_stored(each) else uploads.config_of(each) for each in judges]
        body = {"stop": "when clear"} | chosen(design, choices) | {"draft": draft}
        body["dataset_id"] = self._dataset_id(items)
        body["judge_ids"] = [
            self._judge_id(each, endpoint) if isinstance(each, JudgeConfig) else id_of(each, Judge) for each in judges
        ]
        return self._create(Validation, body)

    def score(
        self,
        items: "Dataset | int | uploads.Rows",
        record: StoredRecord | int,
        *,
        model_column: str = "",
        caps: "Caps | Mapping[str, float] | None" = None,
    ) -> Scoring:
        """Judges every item with the record's judge. It is refused unless the record holds."""
        body = {"record_id": id_of(record, StoredRecord), "model_column": model_column, "caps": caps}
        return self._create(Scoring, body | {"dataset_id": self._dataset_id(items)})

    def compare(
        self,
        baseline: "Dataset | int | uploads.Rows",
        other: "Dataset | int | uploads.Rows | None" = None,
        *,
        judge: AnyJudge,
        endpoint: Endpoint | int | str | None = None,
        annotators: Iterable[Member | int] | None = None,
        verdicts: "Sequence[uploads.Rows]" = (),
        **choices: Any,
    ) -> StoredComparison:
        """Is the other system better than the baseline? Its `wait` gives the answer. The same again finds the same one.

        Parameters
        ----------
        baseline, other
            Each system's outputs, matched by id. With no `other`, they are two columns of `baseline`.
        annotators
            Who labels the blind spot check. By default, every annotator. With `[]`, there is none.
        verdicts
            For a judge that ran elsewhere: the baseline's and the other's or, if it is pairwise, one table.
        **choices
            `baseline_column`, `other_column`, `baseline_name`, `other_name`, `name`, `questions`, `group_by`,
            `cluster`, `readings`, `caps` and `show_anyway`.
        """
        if annotators is not None:
            choices["annotator_ids"] = [id_of(each, Member) for each in annotators]
        return start_comparison(
            self, [baseline] if other is None else [baseline, other], judge, endpoint, verdicts, choices
        )

    def start_watch(
        self, record: StoredRecord | int, *, annotators: Iterable[Member | int] | None = None, **settings: Any
    ) -> Watch:
        """A standing job on the record's judge, to which you `push` each period's traffic.

        The settings are `name`, `size`, `labels_per_item`, `label_days`, `most_scored`, `caps`, `recheck_days` and
        `keep_days`.
        """
        return self._create(Watch, chosen_settings(annotators, settings) | {"record_id": id_of(record, StoredRecord)})

    def gate(self, judge: Judge | uploads.JudgeSettings, *, question: str | Sequence[str] = ()) -> "Decision":
        """As `Client.gate`, on this project's records alone."""
        return gate.ask(self._connection, judge, question, self.id)

    def upload(self, items: uploads.Rows, *, name: str = "items", id_column: str | None = None) -> Dataset:
        """Uploads a file, a DataFrame or a list of dicts, and waits for its import. A file keeps its own name.

        The same items again give the same dataset.
        """
        path, form = f"{self._path}/datasets", {"id_column": id_column}
        uploaded = uploads.upload(self._connection, path, [("file", items)], name=name, form=form)
        return Dataset(self._connection, f"{self._path}/", uploaded).wait()

    def add_judge(
        self, judge: uploads.JudgeSettings, *, endpoint: Endpoint | int | str | None = None, name: str = ""
    ) -> Judge:
        """From a judge file's path, or its settings. `endpoint` is by default the only one; a code judge has none."""
        config = uploads.config_of(judge)
        body: dict[str, Any] = {"config": uploads.settings_of(config), "name": name}
        if endpoint is not None or not config.code:
            body["endpoint_id"] = endpoint_id(self._connection, f"{self._path}/", endpoint)
        return self._create(Judge, body)

    def import_labels(
        self,
        labels: uploads.Rows,
        *verdicts: uploads.Rows,
        items: "uploads.Rows | None" = None,
        judge: uploads.JudgeSettings | None = None,
    ) -> LabelImport:
        """Uploads labels that exist, and waits for their `preview`. Its `confirm` then gives the record.

        With no `verdicts`, `labels` holds both. The gate finds the record by `judge`.
        """
        tables = [("labels", labels), *(("verdicts", each) for each in verdicts)]
        if items is not None:
            tables.append(("items", items))
        uploaded = uploads.upload(self._connection, f"{self._path}/label-imports", tables, judge=judge)
        return LabelImport(self._connection, f"{self._path}/", uploaded).wait()

    def invite(self, name: str, roles: str | Iterable[Literal["lead", "annotator", "reviewer"]]) -> Member:
        """Someone who has yet to sign in gets a `link`, which you send them yourself."""
        body = {"name": name, "roles": [roles] if isinstance(roles, str) else list(roles)}
        invited = self._connection.write("POST", f"{self._path}/invitations", body)
        return Member(self._connection, f"{self._path}/", invited)

    def create_runner_token(self) -> str:
        """For `blindcheck run`, as BLINDCHECK_RUNNER_TOKEN. It is shown once."""
        return self._connection.write("POST", f"{self._path}/runner-tokens")["token"]

    def steer_run(
        self,
        run_id: int,
        step: Literal["pause", "resume", "fail-stuck", "retry-failed", "accept-failures"],
        *,
        caps: "Caps | Mapping[str, float] | None" = None,
    ) -> None:
        """Acts on one judge's calls. The `run_id` is in the progress of a validation, a scoring or a re-check."""
        self._connection.write("POST", f"{self._path}/runs/{run_id:d}", {"step": step, "caps": caps})

    def members(self) -> Listing[Member]:
        return self._all(Member)

    def endpoints(self) -> Listing[Endpoint]:
        return self._all(Endpoint)

    def datasets(self) -> Listing[Dataset]:
        return self._all(Dataset)

    def dataset(self, id: int) -> Dataset:
        return self._one(Dataset, id)

    def judges(self) -> Listing[Judge]:
        return self._all(Judge)

    def judge(self, id: int) -> Judge:
        return self._one(Judge, id)

    def pilots(self) -> Listing[Pilot]:
        return self._all(Pilot)

    def pilot(self, id: int) -> Pilot:
        return self._one(Pilot, id)

    def validations(self) -> Listing[Validation]:
        return self._all(Validation)

    def validation(self, id: int) -> Validation:
        return self._one(Validation, id)

    def records(self) -> Listing[StoredRecord]:
        return self._all(StoredRecord)

    def record(self, id: int) -> StoredRecord:
        return self._one(StoredRecord, id)

    def scorings(self) -> Listing[Scoring]:
        return self._all(Scoring)

    def scoring(self, id: int) -> Scoring:
        return self._one(Scoring, id)

    def comparisons(self) -> Listing[StoredComparison]:
        return self._all(StoredComparison)

    def comparison(self, id: int) -> StoredComparison:
        return self._one(StoredComparison, id)

    def watches(self) -> Listing[Watch]:
        return self._all(Watch)

    def watch(self, which: str | int | None = None) -> Watch:
        """By its id, or the newest of that name. With neither, all of the project's watches must share one name."""
        if not isinstance(which, str | None):
            return self._one(Watch, which)
        every = self.watches()
        found = [each for each in every if which in (None, each.name)]
        if len({each.name for each in found}) == 1:
            return found[0]
        names = ", ".join(dict.fromkeys(f"“{each.name}”" for each in every))
        raise BadInput(f"Name one of this project's watches: {names}." if every else "This project has no watch yet.")

    def label_imports(self) -> Listing[LabelImport]:
        return self._all(LabelImport)

    def label_import(self, id: int) -> LabelImport:
        return self._one(LabelImport, id)

    def _all(self, kind: type[R]) -> Listing[R]:
        return listing(kind, self._connection, f"{self._path}/")

    def _one(self, kind: type[A], id: int) -> A:
        return kind(self._connection, f"{self._path}/", {"id": id_of(id, kind)}).refresh()

    def _create(self, kind: type[R], body: Mapping[str, Any]) -> R:
        created = self._connection.write("POST", f"{self._path}/{kind.collection}", body)
        return kind(self._connection, f"{self._path}/", created)

    def _dataset_id(self, items: Any) -> int:
        return id_of(items, Dataset) if _is_stored(items) else self.upload(items).id

    def _judge_id(self, config: JudgeConfig, endpoint: Endpoint | int | str | None) -> int:
        """A script that is run again finds the judge that it added before, and does not add it twice."""
        runs_on = None if config.code else endpoint_id(self._connection, f"{self._path}/", endpoint)
        for judge in self.judges():
            if judge.hash == config.hash and judge.endpoint_id is not None and runs_on in (None, judge.endpoint_id):
                return judge.id
        return self.add_judge(config, endpoint=runs_on).id


def _is_stored(given: object) -> bool:
    return isinstance(given, Resource | Integral)
