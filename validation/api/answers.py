"""What responses hold. None has an item's verdict or label: those leave only as downloads, through `disclosure`."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from ninja import Field, Schema
from pydantic import ConfigDict

from blindcheck import design
from blindcheck.questions import Question
from blindcheck.stats import planner
from labelling.models import Annotator
from validation import models
from validation.rounds import actions, progress, registration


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
    id_column: str | None = Field(description="Empty if the rows are numbered, and null until it is imported.")
    id_note: str = Field(description="Why the rows were numbered, if that may not be what you want.")
    content_hash: str = Field(description="By which a record names its data.")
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
    look: int = Field(description="1, and one more each time that labelling has gone on after a record.")
    opened: bool = Field(description="Its labels have come out, so they cannot certify a judge written since.")
    dataset_ids: list[int]
    scoring_id: int | None = Field(description="Set if this is a spot check.")
    simulated: bool
    created_at: datetime
    registered_at: datetime | None


class Validation(ListedValidation):
    judge_ids: list[int]
    record_ids: list[int] = Field(description="Oldest first. A judge's last one stands.")
    questions: list[Question]
    question_name: str
    by_question: dict[str, design.QuestionChoices]
    stop: Literal["when clear", "at each record"]
    budget: int | None
    annotator_ids: list[int]
    labels_per_item: int
    guidelines: str
    criteria: design.Criteria
    min_per_class: int
    size: int | None
    stratified: bool
    group_by: str | list[str] = Field(description="A list only if there are several columns.")
    cluster: str
    growth: float
    seed: int
    whole_dataset: bool
    caps: design.Caps = Field(description="As registered. Its progress has each run's present caps.")
    can_extend: bool


def listed(round: models.Round) -> dict[str, Any]:
    history = round.history
    return vars(round) | {"look": history.look, "opened": history.opened, "dataset_ids": round.dataset_ids}


def validation(round: models.Round) -> dict[str, Any]:
    chosen = round.design if round.registered_at else registration.written_out(round)
    roster = Annotator.objects.filter(queue=round.queue_id, state=Annotator.State.ACTIVE).order_by("user")
    records = models.Record.objects.filter(entrant__round=round).order_by("pk")
    return (
        chosen.model_dump()
        | listed(round)
        | {
            "judge_ids": list(round.entrants.values_list("judge", flat=True)),
            "record_ids": list(records.values_list("pk", flat=True)),
            "annotator_ids": list(roster.values_list("user", flat=True))
            if round.registered_at
            else chosen.annotator_ids,
            "group_by": chosen.group_by if len(chosen.group_by) > 1 else "".join(chosen.group_by),
            "min_per_class": 0 if round.kind == round.Kind.SPOT_CHECK else chosen.min_per_class,
            "can_extend": actions.can_extend(round),
        }
    )


@dataclass(frozen=True)
class ValidationProgress(progress.Progress):
    """`counts`, and each judge's `detail`, are null for a reviewer and for a lead who also labels."""


@dataclass(frozen=True)
class Plan(planner.Plan):
    """`kappa` is what the guess implies. `random` and `stratified` are for the first record.

    The other two options are for labelling until the answer is clear. All leave out the `unplanned` criteria.
    """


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


class QuestionHeadline(Headline):
    provisional: bool = Field(description="It has too few labels for a result.")


class Headlines(Answer):
    """Of several questions. The whole is met only if each of them is."""

    n: int
    result: Literal["met", "not_met", "inconclusive"] | None
    questions: dict[str, QuestionHeadline]


class Standing(Answer):
    holds: bool = Field(description="It is intact, and nothing has ended it.")
    intact: bool
    changed: list[str] = Field(description="Always empty: a record is about its own judge, whatever came after it.")
    stale: bool = Field(description="A re-check, another served model or a watch's alarm has ended it.")
    moved: str = Field(description="The evidence for that.")
    confirmed_on: date | None = Field(None, description="The date of a watch's latest clean period.")


class FileStatus(Answer):
    moved: str = Field(description="Why the record's judge has moved. Empty if nothing of the kind is known here.")
    signer: str = Field(description="This server's public key.")


IMPORTED = "Its labels were uploaded. Its `validation_id` and `judge_id` then lead nowhere."


class ListedRecord(Answer):
    id: int
    validation_id: int
    judge_id: int
    imported: bool = Field(description=IMPORTED)
    look: int
    tuned: bool
    hash: str
    created_at: datetime
    headline: Headline | Headlines

    @staticmethod
    def resolve_validation_id(record: models.Record) -> int:
        return record.entrant.round_id

    @staticmethod
    def resolve_imported(record: models.Record) -> bool:
        return record.entrant.round.is_imported

    @staticmethod
    def resolve_judge_id(record: models.Record) -> int:
        return record.entrant.judge_id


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
    question: str | None = Field(None, description="Only if the record has several.")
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


class SegmentRate(Answer):
    name: str
    raw: Figure
    corrected: Figure
    own_rates: bool = Field(description="It is corrected with the judge's error rates in this segment.")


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
    clusters: dict[str, Any] | None = Field(None, description="What the items were grouped `by`, into `n` clusters.")
    segment_by: str | None = None
    segments: list[SegmentRate] = []
    warning: str = ""


class SpotAgreement(Answer):
    """Between the judge and the people, on whether an item passes."""

    agrees: Figure
    sensitivity: Figure = Field(description="The share of passes that the judge passed.")
    specificity: Figure = Field(description="The share of fails that it caught.")
    kappa: Figure


class SpotSegment(Answer):
    name: str
    n: int
    raw: Figure
    corrected: Figure
    agreement: SpotAgreement


class SpotResult(Answer):
    n: int
    dropped: int
    left_out: float = Field(0, description="The share of items that no annotator was blind to. It widens the interval.")
    corrected: Figure
    note: str
    agreement: SpotAgreement | None = Field(None, description="Null for a spot check from before it was measured.")
    disagreements: int | None = None
    segment_by: str | None = None
    segments: list[SpotSegment] = []


class RateToQuote(Answer):
    corrected: Figure
    method: Literal["spot check", "labels", "transfer"]
    assumes: str = Field(description="Words that must follow the rate. Empty if it rests on labels of this very data.")


class RatesToQuote(Answer):
    questions: dict[str, RateToQuote]


class PassRates(Answer):
    questions: dict[str, PassRate]


class SpotResults(Answer):
    questions: dict[str, SpotResult]


class ListedScoring(Answer):
    id: int
    record_id: int
    dataset_id: int
    model_column: str
    created_at: datetime


class Scoring(ListedScoring):
    run: progress.Judging
    standing: Standing = Field(description="Of its record, as it is now.")
    size: int = Field(description="The items that are scored. A watch may score a sample.")
    headline: RateToQuote | RatesToQuote | None = Field(description="To quote: a spot check's rate, if any.")
    result: PassRate | PassRates | None = Field(description="Null until every item is judged.")
    spot_check_id: int | None = Field(description="The validation that collects the spot check's labels.")
    spot_result: SpotResult | SpotResults | None
    problem: str
