"""What responses hold. None has an item's verdict or label: those leave only as downloads, through `disclosure`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema
from pydantic import ConfigDict

from blindcheck.stats import planner
from judging.caps import Caps
from labelling.models import Annotator
from validation import models
from validation.rounds import actions, progress


class Answer(Schema):
    model_config = ConfigDict(defer_build=True)


class Me(Answer):
    id: int
    username: str
    is_admin: bool


class Project(Answer):
    id: int
    name: str
    roles: list[str] = Field(description="Yours.")


class Member(Answer):
    id: int
    username: str
    is_active: bool
    roles: list[str]


class Invited(Member):
    link: str | None = Field(description="To send to someone who has yet to sign in. It is shown only now.")


class Endpoint(Answer):
    id: int
    name: str


class Dataset(Answer):
    id: int
    name: str
    state: Literal["importing", "ready", "failed"]
    percent: int
    error: str
    size: int
    columns: list[str]
    created_at: datetime


class Judge(Answer):
    id: int
    name: str
    hash: str
    parent_id: int | None = Field(description="The version before this one.")
    endpoint_id: int | None = Field(description="Null if its verdicts were imported.")
    config: dict[str, Any] = Field(description="All that is hashed, with the defaults written out.")
    created_at: datetime


class ListedValidation(Answer):
    id: int
    name: str
    state: Literal["draft", "running", "paused", "exhausted", "recorded", "cancelled"]
    look: int = Field(description="1, or 2 and 3 after an extension.")
    dataset_ids: list[int]
    scoring_id: int | None = Field(description="Set if this is a spot check.")
    simulated: bool
    created_at: datetime
    registered_at: datetime | None


class Validation(ListedValidation):
    judge_ids: list[int]
    record_ids: list[int] = Field(description="Oldest first. There is one for each judge and look.")
    annotator_ids: list[int]
    labels_per_item: int
    guidelines: str
    criteria: dict[str, float | None]
    min_per_class: int
    size: int | None
    stratified: bool
    group_by: str
    growth: float
    seed: int
    whole_dataset: bool
    caps: Caps = Field(description="As registered. Its progress has each run's present caps.")
    can_extend: bool

    @staticmethod
    def resolve_judge_ids(validation: models.Validation) -> list[int]:
        return list(validation.entrants.values_list("judge", flat=True))

    @staticmethod
    def resolve_record_ids(validation: models.Validation) -> list[int]:
        records = models.Record.objects.filter(entrant__validation=validation)
        return list(records.order_by("pk").values_list("pk", flat=True))

    @staticmethod
    def resolve_annotator_ids(validation: models.Validation) -> list[int]:
        if not validation.registered_at:
            return validation.annotator_ids
        roster = validation.queue.annotators.filter(state=Annotator.State.ACTIVE)
        return list(roster.order_by("user").values_list("user", flat=True))

    @staticmethod
    def resolve_can_extend(validation: models.Validation) -> bool:
        return actions.can_extend(validation)


@dataclass(frozen=True)
class ValidationProgress(progress.Progress):
    """`counts`, and each judge's `detail`, are null for a reviewer and for a lead who also labels."""


@dataclass(frozen=True)
class Plan(planner.Plan):
    """`kappa` is what the guess implies. The chances are for the first look, and leave out the `unplanned` criteria."""


class Figure(Answer):
    """An estimate with its interval. One that is undefined is null, with its reason."""

    estimate: float | None
    lower: float | None = None
    upper: float | None = None
    reason: str | None = None


class Headline(Answer):
    n: int
    kappa: Figure
    sensitivity: Figure
    specificity: Figure
    result: Literal["met", "not_met", "inconclusive"] | None = Field(description="Null if it has no criteria.")


class Standing(Answer):
    holds: bool = Field(description="It is intact, not stale, and its judge has not changed.")
    intact: bool
    changed: list[str] = Field(description="The settings in which the judge's latest version differs.")
    stale: bool = Field(description="A re-check found that the judge has moved.")


class ListedRecord(Answer):
    id: int
    validation_id: int
    judge_id: int
    look: int
    tuned: bool
    hash: str
    created_at: datetime
    headline: Headline

    @staticmethod
    def resolve_validation_id(record: models.Record) -> int:
        return record.entrant.validation_id

    @staticmethod
    def resolve_judge_id(record: models.Record) -> int:
        return record.entrant.judge_id

    @staticmethod
    def resolve_tuned(record: models.Record) -> bool:
        return record.entrant.tuned


class Recheck(Answer):
    moved: bool | None = Field(description="Null while it is under way.")
    result: dict[str, Any] | None
    runs: list[progress.Judging]
    problem: str
    created_at: datetime

    @staticmethod
    def resolve_runs(recheck: models.Recheck) -> list[progress.Judging]:
        return [progress.of_run(run, "Re-check") for run in recheck.runs.order_by("pk")]


class Record(Answer):
    id: int
    validation_id: int
    judge_id: int
    standing: Standing
    summary: dict[str, Any] | None = Field(description="The record's JSON without its rows. Null if it is not intact.")
    recheck: Recheck | None = Field(description="The latest.")


class Check(Answer):
    name: str
    measured: str
    bound: str
    result: str


class Decision(Answer):
    passed: bool
    exit_code: int = Field(description="Of `blindcheck gate`: 0 passed, 1 refused, 3 inconclusive.")
    result: Literal[
        "passed", "no_record", "altered", "void", "stale", "no_criteria", "not_met", "tuned", "inconclusive"
    ]
    reason: str
    notes: list[str]
    judge: str | None
    record_hash: str | None
    checks: list[Check]


class PassRate(Answer):
    n: int
    positive: list[str] = Field(description="The answers that count as a pass.")
    raw: Figure
    corrected: Figure
    method: Literal["labels", "transfer"]
    note: str = Field(description="The correction, and what it assumes.")
    unresolved: int
    failed: int
    low_confidence: int
    self_judged: int
    tuned: bool


class SpotResult(Answer):
    n: int
    dropped: int
    corrected: Figure
    note: str


class ListedScoring(Answer):
    id: int
    record_id: int
    dataset_id: int
    model_column: str
    created_at: datetime


class Scoring(ListedScoring):
    run: progress.Judging
    standing: Standing = Field(description="Of its record, as it is now.")
    result: PassRate | None = Field(description="Null until every item is judged.")
    spot_check_id: int | None = Field(description="The validation that collects the spot check's labels.")
    spot_result: SpotResult | None
    problem: str
