"""A validation's life, from its design to its exports."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Literal

from django.db import transaction
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404

from accounts.access import LEADS, READERS, Request
from accounts.models import Role
from blindcheck.errors import BadInput, Refused
from judging.models import DATABASE, Run
from validation import deleting
from validation.api import answers, bodies
from validation.api.judges import find_judge
from validation.api.projects import find_dataset
from validation.api.routes import PROJECT, Routes
from validation.downloads import CONTENT_TYPES, download
from validation.models import Round
from validation.models.rounds import RoundQuerySet
from validation.rounds import actions, drafts, exports, planning, progress, queue_sync, registration
from validation.rules.history import State

routes = Routes(tags=["Validations"])
VALIDATION = f"{PROJECT}/validations/{{int:validation_id}}"
Described = dict[str, Any]
TABLES = (CONTENT_TYPES["csv"], CONTENT_TYPES["jsonl"])


@routes.route("POST", f"{PROJECT}/validations", LEADS, answers.Validation, 201)
def create_validation(request: Request, project_id: int, body: bodies.NewValidation) -> Described:
    """Design a validation, and register it

    Registering locks the judges, the sample, the seed and the criteria. The judges start, and the annotators find the
    items at their desks. The records are built by themselves.
    """
    if not body.judge_ids:
        raise BadInput("`judge_ids`: Name at least one judge.")
    everyone = list(drafts.annotators(project_id).values_list("pk", flat=True))
    with transaction.atomic(DATABASE):
        draft = drafts.create(dataset=find_dataset(request, body.dataset_id), annotator_ids=everyone)
        for judge_id in dict.fromkeys(body.judge_ids):
            drafts.add_judge(draft, find_judge(request, judge_id))
        _change(draft, body)
        if not body.draft:
            registration.lock_in(actor=request.user, draft=draft)
    queue_sync.apply_events(draft)
    return answers.validation(draft)


@routes.route("GET", f"{PROJECT}/validations", READERS, list[answers.ListedValidation])
def list_validations(request: Request, project_id: int) -> list[Described]:
    """The validations, newest first

    Only a lead gets drafts. Spot checks are found through their scorings.
    """
    return [answers.listed(round) for round in _visible(request).filter(scoring=None).order_by("-pk").with_events()]


@routes.route("GET", VALIDATION, READERS, answers.Validation)
def get_validation(request: Request, project_id: int, validation_id: int) -> Described:
    """A validation's design, state and records"""
    return answers.validation(_find(request, validation_id))


@routes.route("PATCH", VALIDATION, LEADS, answers.Validation)
def change_draft(request: Request, project_id: int, validation_id: int, body: bodies.Design) -> Described:
    """Change a draft's design"""
    _change(draft := _find(request, validation_id), body)
    return answers.validation(draft)


@routes.route("DELETE", VALIDATION, LEADS)
def delete_validation(request: Request, project_id: int, validation_id: int) -> None:
    """Delete a validation for good, with its labels, records and scorings"""
    deleting.delete_round(actor=request.user, round=_find(request, validation_id))


@routes.route("GET", f"{VALIDATION}/progress", READERS, answers.ValidationProgress)
def get_progress(request: Request, project_id: int, validation_id: int) -> dict[str, Any]:
    """How far the labels and the judges have come

    It never holds a verdict, and holds less for someone who also labels.
    """
    round = _find(request, validation_id)
    if not round.registered_at:
        raise Refused("This validation is a draft. Register it first.")
    return asdict(progress.of(round, request.user))


@routes.route("GET", f"{VALIDATION}/plan", LEADS, answers.Plan)
def get_plan(request: Request, project_id: int, validation_id: int) -> dict[str, Any]:
    """What a random and a stratified sample would take, and their chance of a clear answer

    It is simulated from the design's `guess`. Change a draft and ask again to compare designs.
    """
    round = _find(request, validation_id)
    if not round.entrants.exists():
        raise Refused("A plan needs a judge, and this validation has none.")
    return asdict(planning.plan(round, registration.written_out(round), registration.fresh_count(round)))


@routes.route("POST", f"{VALIDATION}/register", LEADS, answers.Validation)
def register_validation(request: Request, project_id: int, validation_id: int) -> Described:
    """Lock a draft's design, and start"""
    registration.register(actor=request.user, draft=(draft := _find(request, validation_id)))
    return answers.validation(draft)


@routes.route("POST", f"{VALIDATION}/open", READERS, answers.Validation)
def open_validation(request: Request, project_id: int, validation_id: int) -> Described:
    """Open a round that has a record, so that its items can be read beside their labels

    Its labels can then certify no judge that is written afterwards. An export or a record's rows open it too.
    """
    actions.open_round(actor=request.user, round=(round := _find(request, validation_id)))
    return answers.validation(round)


def _add_step(action: Callable[..., None], words: str) -> None:
    def step(request: Request, project_id: int, validation_id: int) -> Described:
        action(actor=request.user, round=(round := _find(request, validation_id)))
        return answers.validation(round)

    step.__name__, step.__doc__ = f"{action.__name__}_validation", words
    routes.route("POST", f"{VALIDATION}/{action.__name__.replace('_', '-')}", LEADS, answers.Validation)(step)


_add_step(actions.pause, "Pause the labelling and the judges")
_add_step(actions.resume, "Resume a paused validation")
_add_step(actions.cancel, "Stop for good, with no record")
_add_step(actions.extend, "Take one more look at an undecided validation\n\nAt most twice, to registered sizes.")
_add_step(actions.carry_on, "Go on without the annotator whom items wait for\n\nSee `unstaffed` in its progress.")
_add_step(actions.unseal, "Lift the seal early, for yourself\n\nThe record will say so, and you label no more here.")


@routes.route("POST", f"{VALIDATION}/copy", LEADS, answers.Validation, 201)
def copy_validation(request: Request, project_id: int, validation_id: int) -> Described:
    """Make a draft with the same design and a new seed"""
    return answers.validation(drafts.copy(_find(request, validation_id)))


@routes.route("POST", f"{VALIDATION}/items", LEADS, answers.Validation)
def add_items(request: Request, project_id: int, validation_id: int, body: bodies.MoreItems) -> Described:
    """Add another dataset's items, after those that it has

    An uploaded judge needs its verdicts on that dataset first.
    """
    round = _find(request, validation_id)
    actions.add_items(actor=request.user, round=round, dataset=find_dataset(request, body.dataset_id))
    return answers.validation(round)


@routes.route("PUT", f"{VALIDATION}/annotators", LEADS, answers.Validation)
def set_annotators(request: Request, project_id: int, validation_id: int, body: bodies.Annotators) -> Described:
    """Change who labels, while it is under way"""
    round = _find(request, validation_id)
    actions.set_annotators(actor=request.user, round=round, user_ids=body.annotator_ids)
    return answers.validation(round)


@routes.route("POST", f"{VALIDATION}/measure", LEADS, answers.Validation)
def measure_judge(request: Request, project_id: int, validation_id: int, body: bodies.AnotherJudge) -> Described:
    """Measure another judge on a recorded validation's labels

    It costs calls only. If the labels were opened before the judge existed, or five judges were added already, its
    record is marked tuned, and it passes the gate only once it is confirmed.
    """
    round = _find(request, validation_id)
    actions.measure(actor=request.user, round=round, judge=find_judge(request, body.judge_id))
    return answers.validation(round)


@routes.route("POST", f"{VALIDATION}/replace", LEADS, answers.Validation)
def replace_judge(request: Request, project_id: int, validation_id: int, body: bodies.Replacement) -> Described:
    """Replace a judge that cannot finish, such as one with a mistyped model or a bug

    The labels stay, so the rubric must stay the same. It is refused once the judge's verdicts are in a record, have
    been uploaded or revealed, or have stratified the sample.
    """
    round = _find(request, validation_id)
    old, new = find_judge(request, body.old_judge_id), find_judge(request, body.judge_id)
    actions.replace_judge(actor=request.user, round=round, old=old, new=new)
    return answers.validation(round)


@routes.route("POST", f"{VALIDATION}/leave-out", LEADS, answers.Validation)
def leave_out_judge(request: Request, project_id: int, validation_id: int, body: bodies.AnotherJudge) -> Described:
    """Go on without a paused judge that cannot finish

    It must have no record here, and not be the first judge. Its verdicts are deleted.
    """
    round = _find(request, validation_id)
    actions.leave_out(actor=request.user, round=round, judge=find_judge(request, body.judge_id))
    return answers.validation(round)


@routes.route("POST", f"{VALIDATION}/export", LEADS, TABLES)
def export_validation(
    request: Request,
    project_id: int,
    validation_id: int,
    what: Literal["labels", "verdicts"],
    format: Literal["csv", "jsonl"] = "jsonl",
) -> StreamingHttpResponse:
    """Download the labels or the verdicts

    They are sealed until the record is built. This opens the round, and you will not be asked to label these items.
    """
    round = _find(request, validation_id)
    return download(exports.export(request.user, round, what, format), f"{round.name} {what}", format)


@routes.route("POST", f"{PROJECT}/runs/{{int:run_id}}", LEADS)
def steer_run(request: Request, project_id: int, run_id: int, body: bodies.Steering) -> None:
    """Pause or resume one judge's calls, raise its caps, or fail its stuck items

    The `run_id` is in the progress of a validation, a scoring or a re-check.
    """
    run = get_object_or_404(Run, judge__project_id=project_id, pk=run_id)
    if body.caps and body.step != "resume":
        raise BadInput("`caps` can be changed only with the step resume.")
    caps = body.caps.checked() if body.caps else None
    actions.steer_run(actor=request.user, project_id=project_id, run=run, step=body.step, caps=caps)


def _change(draft: Round, body: bodies.Design) -> None:
    """Changes all that is given or nothing, and leaves a draft that could be registered."""
    with drafts.editing(draft):
        drafts.change(draft, **body.changes(draft.design))
        registration.check(draft)


def _visible(request: Request) -> RoundQuerySet:
    found = Round.objects.of_project(request.project.pk)
    return found if Role.LEAD in request.roles else found.exclude(state=State.DRAFT)


def _find(request: Request, validation_id: int) -> Round:
    return get_object_or_404(_visible(request), pk=validation_id)
