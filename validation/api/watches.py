"""Watching a validated judge on each period's traffic."""

import datetime
from collections import defaultdict
from typing import Any, Literal

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, UploadedFile

from accounts.access import LEADS, READERS, Request
from blindcheck.errors import BadInput
from validation import models
from validation.api import answers
from validation.api.projects import find_dataset
from validation.api.records import described, find_record
from validation.api.routes import PROJECT, Routes
from validation.rounds import progress, record_status
from validation.rules.watching import WatchSettings
from validation.watches import actions, evidence, steps, timeline

routes = Routes(tags=["Watches"])
WATCH = f"{PROJECT}/watches/{{int:watch_id}}"
PERIOD = f"{WATCH}/periods/{{int:period_id}}"


class NewWatch(WatchSettings):
    """What is left out takes its default."""

    record_id: int


class WatchChanges(WatchSettings):
    """What is left out stays as it is."""


class ListedWatch(answers.Answer):
    id: int
    name: str
    record_id: int
    created_at: datetime.datetime


class Alarm(answers.Answer):
    reason: str
    since: int = Field(description="The id of the period in which the fall most likely began.")
    raised_in: int = Field(description="The id of the period whose labels raised it.")


class Watch(ListedWatch):
    settings: WatchSettings
    standing: answers.Standing = Field(description="Of its record, as it is now.")
    alarm: Alarm | None
    watched_questions: list[str] = Field(description="Those with criteria for the alarm. With none, there can be none.")
    next_recheck: datetime.datetime | None
    problem: str


class ListedPeriod(answers.Answer):
    id: int
    name: str
    date: datetime.date
    state: Literal["importing", "scoring", "labelling", "labelled", "some labels missing", "labels missing", "failed"]
    note: str = Field(description="Why it failed, or why its labels are missing.")
    size: int
    scored: int
    wanted: int = Field(description="Items to label.")
    labelled: int
    level: float | None = Field(description="How near the evidence was to an alarm after it, from 0 to 1.")
    scoring_id: int | None = Field(description="Null before it is scored, and once its text is dropped.")
    spot_check_id: int | None


class Point(answers.Answer):
    """All but `raw` are null while labels are missing."""

    question: str
    segment: str = Field(description="Such as `topic: returns`. Empty for all of the items.")
    raw: answers.Figure | None = None
    corrected: answers.Figure | None = Field(None, description="By this period's own labels.")
    agrees: answers.Figure | None = None
    sensitivity: answers.Figure | None = None
    specificity: answers.Figure | None = None
    kappa: answers.Figure | None = None


class Period(ListedPeriod):
    run: progress.Judging | None = Field(description="While it is being scored.")
    figures: list[Point]


@routes.route("POST", f"{PROJECT}/watches", LEADS, Watch, 201)
def start_watch(request: Request, project_id: int, body: NewWatch) -> dict[str, Any]:
    """Start watching the judge of a record that holds"""
    choices = body.model_dump(exclude_unset=True, exclude={"record_id"})
    return _described(actions.create(actor=request.user, record=find_record(request, body.record_id), **choices))


@routes.route("GET", f"{PROJECT}/watches", READERS, list[ListedWatch])
def list_watches(request: Request, project_id: int) -> QuerySet[models.Watch]:
    """The watches, newest first"""
    return actions.of_project(project_id)


@routes.route("GET", WATCH, READERS, Watch)
def get_watch(request: Request, project_id: int, watch_id: int) -> dict[str, Any]:
    """A watch's settings, its alarm, and whether its record still holds"""
    return _described(_find(request, watch_id))


@routes.route("PATCH", WATCH, LEADS, Watch)
def change_watch(request: Request, project_id: int, watch_id: int, body: WatchChanges) -> dict[str, Any]:
    """Change a watch's settings. What is left out stays as it is"""
    choices = body.model_dump(exclude_unset=True)
    return _described(actions.change(actor=request.user, watch=_find(request, watch_id), **choices))


@routes.route("DELETE", WATCH, LEADS)
def delete_watch(request: Request, project_id: int, watch_id: int) -> None:
    """Delete a watch for good, with its periods' items, labels and figures"""
    actions.delete(actor=request.user, watch=_find(request, watch_id))


@routes.route("POST", f"{WATCH}/periods", LEADS, Period, 201)
def push_period(
    request: Request,
    project_id: int,
    watch_id: int,
    file: File[UploadedFile | None] = None,
    verdicts: File[UploadedFile | None] = None,
    dataset_id: Form[int | None] = None,
    name: Form[str] = "",
    date: Form[datetime.date | None] = None,
) -> dict[str, Any]:
    """Push a period's traffic, as a `file` or as the `dataset_id` of one

    The same items again give the same period. `date` is its last day, by default today, and is also its `name` by
    default. A judge that runs elsewhere needs its `verdicts`, and those need a file that is imported already or small.
    """
    watch = _find(request, watch_id)
    if (file is None) == (dataset_id is None):
        raise BadInput("Send the period's items as `file`, or name them by `dataset_id`.")
    items = file or find_dataset(request, dataset_id or 0)
    period = actions.push(actor=request.user, watch=watch, items=items, name=name, date=date, verdicts=verdicts)
    return _periods(watch, [period])[0]


@routes.route("GET", f"{WATCH}/periods", READERS, list[Period])
def list_periods(request: Request, project_id: int, watch_id: int) -> Any:
    """A watch's periods with their figures, oldest first"""
    return _Periods(_find(request, watch_id))


@routes.route("GET", PERIOD, READERS, Period)
def get_period(request: Request, project_id: int, watch_id: int, period_id: int) -> dict[str, Any]:
    """One period, with its figures for each question and segment"""
    watch = _find(request, watch_id)
    return _periods(watch, [get_object_or_404(watch.periods, pk=period_id)])[0]


@routes.route("DELETE", PERIOD, LEADS)
def remove_period(request: Request, project_id: int, watch_id: int, period_id: int) -> None:
    """Remove a period that was pushed by mistake. One whose labels have counted stays"""
    period = get_object_or_404(_find(request, watch_id).periods, pk=period_id)
    actions.remove_period(actor=request.user, period=period)


class _Periods:
    """Reads the figures of only those periods that a page of the list asks for."""

    def __init__(self, watch: models.Watch) -> None:
        self.watch = watch

    def __len__(self) -> int:
        return self.watch.periods.count()

    def __getitem__(self, window: slice) -> list[dict[str, Any]]:
        return _periods(self.watch, list(self.watch.periods.all()[window]))


def _find(request: Request, watch_id: int) -> models.Watch:
    return get_object_or_404(actions.of_project(request.project.pk), pk=watch_id)


def _described(watch: models.Watch) -> dict[str, Any]:
    return vars(watch) | {
        "name": watch.name,
        "settings": watch.settings,
        "standing": described(record_status.check(watch.record).status),
        "watched_questions": list(evidence.criteria(watch.record)),
        "next_recheck": steps.next_recheck(watch),
    }


def _periods(watch: models.Watch, periods: list[models.Period]) -> list[dict[str, Any]]:
    figures = defaultdict(list)
    for point in timeline.points(watch).filter(period__in=periods).order_by("pk"):
        figures[point.period_id].append({"question": point.question, "segment": point.segment} | point.figures)
    found = []
    for row in timeline.describe(watch, periods):
        scoring = row.period.scoring if row.state == "scoring" else None
        run = scoring and progress.of_run(scoring.run, watch.judge.name)
        found.append(vars(row.period) | row._asdict() | {"run": run, "figures": figures[row.period.pk]})
    return found
