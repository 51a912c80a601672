"""Comparing two systems."""

from datetime import datetime
from typing import Any, Literal

from django.core.files.uploadedfile import UploadedFile as Upload
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Query
from ninja.files import UploadedFile

from accounts.access import LEADS, READERS, Request
from validation import models
from validation.api import answers, bodies
from validation.api.judges import find_judge
from validation.api.projects import find_dataset
from validation.api.routes import PROJECT, Routes
from validation.api.validations import TABLES
from validation.comparing import changes, comparisons, outputs, results, starting, uploaded
from validation.downloads import download
from validation.rounds import progress
from validation.rules.comparing import USUAL_READINGS, Choices

routes = Routes(tags=["Comparisons"])
COMPARISON = f"{PROJECT}/comparisons/{{int:comparison_id}}"


class NewComparison(Choices):
    judge_id: int
    baseline_dataset_id: int
    other_dataset_id: int | None = Field(None, description="Left out if the systems are two columns of one dataset.")


class MoreLabels(bodies.Annotators):
    readings: int = Field(USUAL_READINGS, description="The most that this spot check may take.")


class ListedComparison(answers.Answer):
    id: int
    name: str
    state: Literal["matching", "judging", "labelling", "done", "cancelled", "failed"]
    judge_id: int
    baseline_dataset_id: int
    other_dataset_id: int
    simulated: bool
    created_at: datetime


class Comparison(ListedComparison):
    page: str = Field(description="The path of its page on this server.")
    choices: dict[str, Any] = Field(description="As they were given, with the names and the columns written out.")
    matching: dict[str, Any] = Field(description="Counts of the pairs, and of the items that found no partner.")
    run: progress.Judging
    awaits_verdicts: bool = Field(description="Its judge runs elsewhere, and nothing happens until they are uploaded.")
    readings: int = Field(description="Given so far.")
    most_readings: int = Field(description="With those that a running spot check may yet take.")
    waiting_for: str = Field(description="What a running spot check waits for. Only a lead is told.")
    stuck: bool = Field(description="The spot check will not go on until a lead acts.")
    result: dict[str, Any] | None = Field(
        description="What `blindcheck compare --json` prints. It is final once the state is done. Before that it is "
        "the latest check's, and null for the spot check's own annotators."
    )
    more_readings: int | None = Field(description="About how many would settle an unclear answer, if any would.")
    error: str = Field(description="Why it failed, or why its spot check did not start.")
    problem: str


class UnmatchedItem(answers.Answer):
    id: str = Field(alias="key")
    why: Literal["only in baseline", "only in other", "no output", "other context"]


class JudgedOutput(answers.Answer):
    context: dict[str, str]
    output: str
    verdict: str | None = Field(
        description="A grade or, from a pairwise judge, the name of the system that it prefers."
    )
    reasons: list[str]


class ChangedPair(answers.Answer):
    id: str
    baseline: JudgedOutput
    other: JudgedOutput


class ChangedPairs(answers.Answer):
    items: list[ChangedPair]
    count: int
    held_back: int = Field(description="More that the running spot check may draw. They come once it has ended.")


@routes.route("POST", f"{PROJECT}/comparisons", LEADS, Comparison, 201)
def start_comparison(request: Request, project_id: int, body: NewComparison) -> dict[str, Any]:
    """Compare two systems' outputs

    The items are matched by id and judged. A blind spot check then runs until the answer is clear. Asking for the same
    again gives the same comparison.
    """
    started = starting.start(
        actor=request.user,
        judge=find_judge(request, body.judge_id),
        baseline=find_dataset(request, body.baseline_dataset_id),
        other=None if body.other_dataset_id is None else find_dataset(request, body.other_dataset_id),
        choices=Choices(**body.model_dump(include=set(Choices.model_fields))),
    )
    return _described(request, started.pk)


@routes.route("GET", f"{PROJECT}/comparisons", READERS, list[ListedComparison])
def list_comparisons(request: Request, project_id: int) -> QuerySet[models.Comparison]:
    """The comparisons, newest first"""
    return comparisons.of_project(project_id)


@routes.route("GET", COMPARISON, READERS, Comparison)
def get_comparison(request: Request, project_id: int, comparison_id: int) -> dict[str, Any]:
    """A comparison's progress and its answer"""
    return _described(request, comparison_id)


@routes.route("DELETE", COMPARISON, LEADS)
def delete_comparison(request: Request, project_id: int, comparison_id: int) -> None:
    """Delete a comparison for good, with its verdicts and labels"""
    comparisons.delete(actor=request.user, comparison=_find(request, comparison_id))


@routes.route("POST", f"{COMPARISON}/verdicts", LEADS, Comparison)
def add_comparison_verdicts(
    request: Request, project_id: int, comparison_id: int, verdicts: File[list[UploadedFile]]
) -> dict[str, Any]:
    """Upload the verdicts of a judge that ran elsewhere

    A grading judge takes two files, the baseline's first. A pairwise one takes one, in which its first candidate is the
    baseline. You will not be asked to label these items.
    """
    files: list[Upload] = list(verdicts)
    uploaded.add(actor=request.user, comparison=_find(request, comparison_id), files=files)
    return _described(request, comparison_id)


@routes.route("POST", f"{COMPARISON}/spot-check", LEADS, Comparison)
def label_more_pairs(request: Request, project_id: int, comparison_id: int, body: MoreLabels) -> dict[str, Any]:
    """Start a spot check of a comparison that is unclear. Its labels add to any earlier ones"""
    comparisons.label_more(actor=request.user, comparison=_find(request, comparison_id), **body.model_dump())
    return _described(request, comparison_id)


@routes.route("PUT", f"{COMPARISON}/annotators", LEADS, Comparison)
def set_comparison_annotators(
    request: Request, project_id: int, comparison_id: int, body: bodies.Annotators
) -> dict[str, Any]:
    """Say who labels the running spot check"""
    found = _find(request, comparison_id)
    comparisons.set_annotators(actor=request.user, comparison=found, user_ids=body.annotator_ids)
    return _described(request, comparison_id)


@routes.route("POST", f"{COMPARISON}/stop", LEADS, Comparison)
def stop_comparison(request: Request, project_id: int, comparison_id: int) -> dict[str, Any]:
    """Stop a comparison

    Before its judge has finished, this cancels it. During a spot check, the labels so far give the answer.
    """
    comparisons.stop(actor=request.user, comparison=_find(request, comparison_id))
    return _described(request, comparison_id)


@routes.route("GET", f"{COMPARISON}/unmatched", READERS, list[UnmatchedItem])
def list_unmatched(request: Request, project_id: int, comparison_id: int) -> QuerySet[models.Unmatched]:
    """The items that are in no pair, and why"""
    return _find(request, comparison_id).unmatched.order_by("pk")


@routes.route("POST", f"{COMPARISON}/changes", READERS, ChangedPairs)
def read_changes(
    request: Request,
    project_id: int,
    comparison_id: int,
    kind: changes.Kind = "regressions",
    question: str = "",
    limit: int = Query(20, ge=1, le=100),
    offset: int = Query(0, ge=0, le=10**9),
) -> dict[str, Any]:
    """Read regressions or gains, with the judge's reasons

    You will not be asked to label the pairs that you get. With no `question`, they are those of the first.
    """
    found = _find(request, comparison_id)
    place = changes.place_of(found, question)
    ranks, held_back = changes.listed(request.user, found, place, kind)
    read = changes.read(request.user, found, place, ranks[offset : offset + limit])
    return {"items": [_changed(found, each) for each in read], "count": len(ranks), "held_back": held_back}


@routes.route("POST", f"{COMPARISON}/export", LEADS, TABLES)
def export_comparison(
    request: Request, project_id: int, comparison_id: int, format: Literal["csv", "jsonl"] = "jsonl"
) -> StreamingHttpResponse:
    """Download each output's verdict and label

    You will not be asked to label these items afterwards.
    """
    found = _find(request, comparison_id)
    return download(changes.export(request.user, found, format), found.name, format)


def _find(request: Request, comparison_id: int) -> models.Comparison:
    return get_object_or_404(comparisons.of_project(request.project.pk), pk=comparison_id)


def _described(request: Request, comparison_id: int) -> dict[str, Any]:
    found = _find(request, comparison_id)
    now = comparisons.view(found, request.user)
    waiting = now.waiting_for
    about = {
        "name": found.name,
        "page": found.get_absolute_url(),
        "choices": found.settings,
        "waiting_for": f"{waiting.text} {waiting.cure}".strip() if waiting else "",
        "stuck": bool(waiting and waiting.stuck),
        "result": now.figures and now.figures.to_dict(),
        "more_readings": now.figures and results.more_readings(found, now.figures),
    }
    return vars(found) | vars(now) | about


def _changed(comparison: models.Comparison, change: changes.Change) -> dict[str, Any]:
    found: dict[str, Any] = {"id": change.id}
    for system, place, called in zip(("baseline", "other"), (0, -1), outputs.candidates(comparison), strict=True):
        fields, judgement = change.sides[place], change.judgements[place]
        found[system] = {
            "context": {column: fields[column] for column in outputs.context_columns(comparison)},
            "output": fields[called],
            "verdict": outputs.systems_by_verdict(comparison).get(judgement.value or "", judgement.value),
            "reasons": [verdict.error or verdict.reason for verdict in judgement.verdicts],
        }
    return found
