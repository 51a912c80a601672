"""A registered validation: how far it has come, and what a lead can do to it."""

from collections.abc import Iterator
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from accounts.models import Role
from blindcheck.errors import BadInput
from judging.models import Run
from labelling.models import Annotator, Dataset
from validation import deleting
from validation.models import Validation
from validation.pages.forms import AnnotatorsForm, CapsForm
from validation.pages.projects import chosen_dataset, posted_id
from validation.pages.setup import next_step
from validation.rounds import actions, disclosure, drafts, progress, record_status, versions

SIMPLE_STEPS = {"pause": actions.pause, "resume": actions.resume, "cancel": actions.cancel}
SIMPLE_STEPS |= {"extend": actions.extend, "unseal": actions.unseal, "carry-on": actions.carry_on}
CONTENT_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl", "json": "application/json", "html": "text/html"}


def download(lines: Iterator[str], name: str, form: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name, allow_unicode=True)[:100]}.{form}") or ""
    headers = {"Content-Type": f"{CONTENT_TYPES[form]}; charset=utf-8", "Content-Disposition": disposition}
    return StreamingHttpResponse(lines, headers=headers)


def watching(request: Request, shape: str, fragment: str, page: str, context: dict[str, object]) -> HttpResponse:
    """A page that polls gets only its figures, so that its forms keep what is typed, until its `shape` changes."""
    if request.htmx and request.GET.get("shape") != shape:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, fragment if request.htmx else page, context | {"shape": shape})


@project_view(*READERS)
@require_safe
def page(request: Request, validation_id: int) -> HttpResponse:
    validation = _find(request, pk=validation_id)
    if validation.state == Validation.State.DRAFT:
        if Role.LEAD not in request.roles:
            raise Http404
        return redirect("setup", request.project.pk, validation.pk, next_step(validation))
    now, queue = progress.of(validation, request.user), validation.queue
    records = list(record_status.records([request.project.pk]).filter(entrant__validation=validation))
    disclosure.note_reading(request.user, *records)
    roster = queue.annotators.filter(state=Annotator.State.ACTIVE).values_list("user", flat=True)
    others = request.project.datasets.filter(state=Dataset.State.READY).exclude(pk__in=validation.dataset_ids)
    context = {
        "validation": validation,
        "now": now,
        "records": records,
        "lapsed": record_status.lapsed(request.project.pk, records),
        "titles": versions.titles(request.project.pk),
        "measuring": validation.entrants.exclude(records__look=validation.look).exists(),
        "removable": actions.removable(validation).values_list("judge", flat=True),
        "extension": actions.extension(validation),
        "annotators_form": AnnotatorsForm(project_id=request.project.pk, initial={"annotator_ids": list(roster)}),
        "datasets": others.order_by("-pk"),
    }
    parts = [validation.state, len(records), bool(now.unstaffed), now.can_carry_on]
    shape = "-".join(map(str, [*parts, *(judge.state for judge in now.judges)]))
    return watching(request, shape, "validation/progress.html", "validation/live.html", context)


@project_view(*READERS)
@require_safe
def outcome(request: Request, queue_id: UUID) -> HttpResponse:
    """Where the desk sends a lead or reviewer who has finished labelling."""
    validation = _find(request, queue_id=queue_id)
    records = record_status.records([request.project.pk]).filter(entrant__validation=validation)
    if validation.state != Validation.State.RECORDED:
        return redirect(validation)
    return redirect(validation.scoring or (records[0] if len(records) == 1 else validation))


@project_view(*LEADS)
@require_POST
def act(request: Request, validation_id: int) -> HttpResponse:
    validation, actor = _find(request, pk=validation_id), request.user
    match do := request.POST.get("do", ""):
        case _ if do in SIMPLE_STEPS:
            SIMPLE_STEPS[do](actor=actor, validation=validation)
        case "annotators":
            form = AnnotatorsForm(request.POST, project_id=request.project.pk)
            if not form.is_valid():
                raise BadInput("Only people with the annotator role in this project can label.")
            actions.set_annotators(actor=actor, validation=validation, user_ids=form.cleaned_data["annotator_ids"])
            messages.success(request, "The annotators are saved.")
        case "add-items":
            actions.add_items(actor=actor, validation=validation, dataset=chosen_dataset(request))
            messages.success(request, "The items are added. They come after the ones before them.")
        case "leave-out":
            entrant = get_object_or_404(validation.entrants, judge=posted_id(request, "judge"))
            actions.leave_out(actor=actor, validation=validation, judge=entrant.judge)
        case "copy":
            return redirect(drafts.copy(validation))
        case "delete":
            deleting.delete_validation(actor=actor, validation=validation)
            return redirect("project", request.project.pk)
        case _:
            raise BadInput("That is not something that can be done to this validation.")
    return redirect(validation)


@project_view(*LEADS)
@require_POST
def steer_run(request: Request, run_id: int) -> HttpResponse:
    run, form = get_object_or_404(Run, judge__project_id=request.project.pk, pk=run_id), CapsForm(request.POST)
    if not form.is_valid():
        raise BadInput("A cap is a number from zero up. Leave it empty for no cap.")
    caps = form.caps() if "calls" in request.POST else None
    actions.steer_run(
        actor=request.user, project_id=request.project.pk, run=run, step=request.POST.get("do", ""), caps=caps
    )
    back = request.POST.get("next", "")
    return (
        redirect(back)
        if back.startswith(f"/projects/{request.project.pk}/")
        else redirect("project", request.project.pk)
    )


@project_view(*LEADS)
@require_POST
def export(request: Request, validation_id: int) -> StreamingHttpResponse:
    """A POST, because a download has consequences: no link or prefetch may bar someone from labelling."""
    validation = _find(request, pk=validation_id)
    what, _, form = request.POST.get("what", "").partition(".")
    return download(disclosure.export(request.user, validation, what, form), f"{validation.name} {what}", form)


def _find(request: Request, **lookup: object) -> Validation:
    return get_object_or_404(Validation, project_id=request.project.pk, **lookup)
