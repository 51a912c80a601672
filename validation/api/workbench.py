"""Measuring a judge on the open labels, and having a model suggest its wording. No answer holds an item's verdict."""

from dataclasses import asdict
from typing import Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Field

from accounts.access import LEADS, Request
from blindcheck.errors import Refused
from judging.models import Endpoint, Judge
from validation import models
from validation.api import bodies
from validation.api.answers import Answer, Figure
from validation.api.judges import JUDGE, find_judge
from validation.api.routes import PROJECT, Routes
from validation.rounds import progress
from validation.workbench import editing, matching, measures, scores, suggestions
from validation.workbench.matching import JudgeLabels

routes = Routes(tags=["Workbench"])
SUGGESTION = f"{PROJECT}/suggestions/{{int:suggestion_id}}"


class NewMeasure(bodies.Body):
    caps: bodies.NewCaps | None = Field(None, description="By default, those of the judge's last measure.")


class NewSuggestion(bodies.Body):
    question: str | None = Field(None, description="Its name. By default, the first.")
    endpoint_id: int | None = Field(None, description="Of the model that writes it. By default, the judge's.")
    model: str = Field("", description="By default, the judge's.")
    caps: bodies.NewCaps | None = Field(None, description="For writing and measuring together.")


class SuggestionStep(bodies.Body):
    step: Literal["apply", "dismiss", "resume"]
    caps: bodies.NewCaps | None = Field(None, description="With resume, they replace all three caps.")


class Change(Answer):
    n: int = Field(description="The items that both versions have judged.")
    fixed: int
    broken: int
    old_kappa: Figure
    new_kappa: Figure
    difference: Figure = Field(description="The new kappa less the old.")
    direction: Literal["better", "worse", "the same"] = Field(description="On these items.")
    is_clear: bool = Field(description="Whether the interval leaves out zero.")


class QuestionMeasure(Answer):
    n: int
    unmeasured: int = Field(description="Open items that it has not judged. Measure it again to add them.")
    mistakes: int
    kappa: Figure
    fails_caught: Figure
    passes_passed: Figure
    change: Change | None = Field(description="Against the version that `against` names.")


class Measure(Answer):
    judge_id: int
    is_under_way: bool
    run: progress.Judging
    problem: str
    questions: dict[str, QuestionMeasure]


class Suggestion(Answer):
    id: int
    judge_id: int
    question: str
    is_under_way: bool
    runs: list[progress.Judging] = Field(description="The writer's call, and then those on the held-out items.")
    problem: str
    failure: str = Field(description="Why there is no wording to measure.")
    explanation: str
    wording: str | None
    held_out: dict[str, Change] = Field(description="By question, once it is measured.")
    dismissed: bool
    applied_id: int | None = Field(description="The version that it became.")


@routes.route("POST", f"{JUDGE}/measure", LEADS, Measure)
def start_measure(request: Request, project_id: int, judge_id: int, body: NewMeasure) -> dict[str, Any]:
    """Measure a version on the project's open labels

    Those are the labels of finished pilots and of opened validations. It makes no record, and opens nothing.
    """
    caps = body.caps.checked() if body.caps else None
    return _measure(measures.measure(actor=request.user, judge=find_judge(request, judge_id), caps=caps))


@routes.route("GET", f"{JUDGE}/measure", LEADS, Measure)
def get_measure(request: Request, project_id: int, judge_id: int, against: int | None = None) -> dict[str, Any]:
    """A version's figures on the open labels

    With `against`, the id of another measured judge, also what this one fixed and broke.
    """
    other = None if against is None else _measured(find_judge(request, against))
    return _measure(_measured(find_judge(request, judge_id)), other)


@routes.route("POST", f"{JUDGE}/suggestions", LEADS, Suggestion, 201)
def suggest_wording(request: Request, project_id: int, judge_id: int, body: NewSuggestion) -> dict[str, Any]:
    """Have a model suggest new wording

    It reads the judge's mistakes on about half of the open items, and its wording is measured on the rest. The judge
    stays as it is until you apply the suggestion.
    """
    judge, chosen = find_judge(request, judge_id), body.endpoint_id
    suggestion = suggestions.suggest(
        actor=request.user,
        judge=judge,
        question=body.question,
        endpoint=None if chosen is None else get_object_or_404(Endpoint.objects.offered(), pk=chosen),
        model=body.model,
        caps=body.caps.checked() if body.caps else None,
    )
    return _suggestion(request, suggestion.pk)


@routes.route("GET", SUGGESTION, LEADS, Suggestion)
def get_suggestion(request: Request, project_id: int, suggestion_id: int) -> dict[str, Any]:
    """A suggestion, and how it did on the held-out items

    You will not be asked to label the items that the model read.
    """
    return _suggestion(request, suggestion_id)


@routes.route("POST", SUGGESTION, LEADS, Suggestion)
def steer_suggestion(request: Request, project_id: int, suggestion_id: int, body: SuggestionStep) -> dict[str, Any]:
    """Apply a suggestion as the judge's next version, dismiss it, or resume it after a pause"""
    given: dict[str, Any] = {"actor": request.user, "suggestion": _find(request, suggestion_id)}
    if body.step == "apply":
        suggestions.apply(**given)
    elif body.step == "dismiss":
        suggestions.dismiss(**given)
    else:
        suggestions.resume(**given, caps=body.caps.checked() if body.caps else None)
    return _suggestion(request, suggestion_id)


def _find(request: Request, suggestion_id: int) -> models.Suggestion:
    return get_object_or_404(suggestions.of_project(request.project.pk), pk=suggestion_id)


def _measured(judge: Judge) -> models.Measure:
    if not (measure := measures.of(judge)):
        raise Refused(f"The judge with the id {judge.pk} has not been measured on the open labels. Measure it first.")
    return measure


def _measure(measure: models.Measure, other: models.Measure | None = None) -> dict[str, Any]:
    labels, new, old = JudgeLabels(measure.judge), measures.answers_of(measure), measures.answers_of(other)
    questions = {}
    for question in labels.config.asked:
        on = labels.on(question)
        if not (new and (values := new.on(labels.config.place_of(question.name))).keys() & {one.item_id for one in on}):
            continue
        score, change = scores.score(question, on, values, new.cluster_of), None
        if other and old and (own := matching.counterpart(other.judge.settings, labels.config, question)):
            before = old.on(other.judge.settings.place_of(own.name))
            change = _change(scores.change(question, on, before, values, new.cluster_of))
        questions[question.name] = asdict(score) | {"unmeasured": len(on) - score.n, "change": change}
    run = progress.of_run(measure.run, measure.judge.name)
    return vars(measure) | {"is_under_way": measure.is_under_way, "run": run, "questions": questions}


def _suggestion(request: Request, suggestion_id: int) -> dict[str, Any]:
    found = _find(request, suggestion_id)
    labels = JudgeLabels(found.judge)
    suggestions.note_shown(request.user, found, labels)
    return vars(found) | {
        "is_under_way": found.is_under_way,
        "runs": [progress.of_run(run, run.judge.name) for run in suggestions.runs(found)],
        "wording": found.proposed and editing.wording(found.proposed.settings, found.question),
        "held_out": {name: _change(change) for name, change in suggestions.changes(found, labels).items()},
    }


def _change(change: scores.Change) -> dict[str, Any]:
    return asdict(change) | {"direction": change.direction, "is_clear": change.is_clear}
