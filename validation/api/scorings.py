"""Scoring a dataset with a judge whose record holds."""

from typing import Any, Literal

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404

from accounts.access import LEADS, READERS, Request
from validation.api import answers, bodies
from validation.api.projects import find_dataset
from validation.api.records import described, find_record
from validation.api.routes import PROJECT, Routes
from validation.api.validations import TABLES
from validation.downloads import download
from validation.models import Round, Scoring
from validation.rounds import progress, record_status
from validation.scoring import scorings, showing, spot_checks

routes = Routes(tags=["Scoring"])
SCORING = f"{PROJECT}/scorings/{{int:scoring_id}}"


@routes.route("POST", f"{PROJECT}/scorings", LEADS, answers.Scoring, 201)
def start_scoring(request: Request, project_id: int, body: bodies.NewScoring) -> dict[str, Any]:
    """Judge a whole dataset

    Unless the record holds, this is refused before any call is spent.
    """
    started = scorings.start(
        actor=request.user,
        record=find_record(request, body.record_id),
        dataset=find_dataset(request, body.dataset_id),
        model_column=body.model_column,
        caps=body.caps.checked() if body.caps else None,
    )
    return _described(started)


@routes.route("GET", f"{PROJECT}/scorings", READERS, list[answers.ListedScoring])
def list_scorings(request: Request, project_id: int) -> QuerySet[Scoring]:
    """The scorings, newest first"""
    return _all(request).order_by("-pk")


@routes.route("GET", SCORING, READERS, answers.Scoring)
def get_scoring(request: Request, project_id: int, scoring_id: int) -> dict[str, Any]:
    """A scoring's progress and, once it is done, its raw and corrected pass rates"""
    found = get_object_or_404(_all(request), pk=scoring_id)
    showing.show_rates(request.user, found)
    return _described(found)


@routes.route("POST", f"{SCORING}/spot-check", LEADS, answers.Validation, 201)
def start_spot_check(request: Request, project_id: int, scoring_id: int, body: bodies.SpotCheck) -> dict[str, Any]:
    """Have a random sample of the scored items labelled blind

    It runs as a validation with no judges, and ends in the scoring's `spot_result`.
    """
    found = get_object_or_404(_all(request), pk=scoring_id)
    return answers.validation(spot_checks.start(actor=request.user, scoring=found, **body.model_dump()))


@routes.route("POST", f"{SCORING}/cancel", LEADS, answers.Scoring)
def cancel_scoring(request: Request, project_id: int, scoring_id: int) -> dict[str, Any]:
    """Stop a scoring for good. Its replies so far can be reused by the next"""
    scorings.cancel(actor=request.user, scoring=(found := get_object_or_404(_all(request), pk=scoring_id)))
    return _described(found)


@routes.route("POST", f"{SCORING}/export", LEADS, TABLES)
def export_scores(
    request: Request, project_id: int, scoring_id: int, format: Literal["csv", "jsonl"] = "jsonl"
) -> StreamingHttpResponse:
    """Download each item's judgement

    You will not be asked to label these items afterwards, so label any spot check first.
    """
    found = get_object_or_404(_all(request), pk=scoring_id)
    return download(showing.export(request.user, found, format), f"{found.dataset.name} scores", format)


@routes.route("POST", f"{PROJECT}/spot-checks/{{int:spot_check_id}}/disagreements", READERS, TABLES)
def export_disagreements(
    request: Request, project_id: int, spot_check_id: int, format: Literal["csv", "jsonl"] = "jsonl"
) -> StreamingHttpResponse:
    """Download the items on which the judge and a labelled spot check's people disagree

    This opens the spot check, so its items can no longer certify a judge that is written afterwards.
    """
    check = get_object_or_404(Round.objects.of_project(project_id), pk=spot_check_id)
    return download(
        spot_checks.export_disagreements(request.user, check, format), f"{check.name} disagreements", format
    )


def _all(request: Request) -> QuerySet[Scoring]:
    return scorings.of_project(request.project.pk)


def _described(found: Scoring) -> dict[str, Any]:
    check = spot_checks.current(found)
    return vars(found) | {
        "size": found.size,
        "headline": scorings.headline(found),
        "run": progress.of_run(found.run, found.run.judge.name),
        "standing": described(record_status.check(found.record).status),
        "spot_check_id": check and check.pk,
    }
