"""A registered round: how far it has come, what it is waiting for, and what a lead can do to it."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from accounts.models import Role
from blindcheck.errors import BadInput, UserError
from judging.models import Run
from labelling.models import Dataset
from validation import deleting
from validation.downloads import download
from validation.models import Round
from validation.pages.forms import posted_annotators, posted_caps, roster_form
from validation.pages.inputs import chosen_dataset, go_back, posted_id, ready_datasets, uploaded
from validation.pages.polling import render_polled
from validation.pages.setup import next_step
from validation.rounds import (
    actions,
    disclosure,
    drafts,
    exports,
    movements,
    progress,
    record_status,
    uploads,
    versions,
)
from validation.rules.history import State

SIMPLE_STEPS = {"pause": actions.pause, "resume": actions.resume, "cancel": actions.cancel}
SIMPLE_STEPS |= {"extend": actions.extend, "unseal": actions.unseal, "carry-on": actions.carry_on}


@project_view(*READERS)
@require_safe
def page(request: Request, validation_id: int) -> HttpResponse:
    round = find(request, pk=validation_id)
    if round.state == State.DRAFT:
        if Role.LEAD not in request.roles:
            raise Http404
        return redirect("setup", request.project.pk, round.pk, next_step(round))
    now = progress.of(round, request.user)
    records = list(record_status.records([request.project.pk]).filter(entrant__round=round))
    disclosure.note_reading(request.user, *records)
    stuck_on = now.waiting_for.reason if now.waiting_for and now.waiting_for.stuck else ""
    measuring = round.state == State.RECORDED and round.watched
    context = {
        "round": round,
        "now": now,
        "classes": list(zip(round.design.questions, now.counts.questions, strict=True))
        if now.counts and round.is_under_way
        else [],
        "records": records,
        "moved": movements.reasons(records),
        "titles": versions.titles(request.project.pk),
        "polls": round.is_under_way or measuring or now.waiting_for,
        "stuck_on": stuck_on,
        "takes_items": actions.takes_items(round) and not round.scoring_id,
        "replaceable": actions.replaceable(round).values_list("judge", flat=True),
        "removable": actions.removable(round).values_list("judge", flat=True),
        "extension": actions.extension(round),
        "annotators_form": roster_form(round),
        "datasets": ready_datasets(request).exclude(pk__in=round.dataset_ids),
    }
    parts = [round.state, len(records), stuck_on.replace(" ", "_"), *(judge.state for judge in now.judges)]
    return render_polled(
        request, "-".join(map(str, parts)), "validation/progress.html", "validation/live.html", context
    )


@project_view(*READERS)
@require_safe
def outcome(request: Request, queue_id: UUID) -> HttpResponse:
    """Where the desk sends a lead or reviewer who has finished labelling."""
    round = get_object_or_404(Round.objects.of_every_kind(request.project.pk), queue_id=queue_id)
    records = record_status.records([request.project.pk]).filter(entrant__round=round)
    if round.state != State.RECORDED:
        return redirect(round)
    return redirect(round.scoring or (records[0] if len({each.entrant_id for each in records}) == 1 else round))


@project_view(*LEADS)
@require_POST
def act(request: Request, validation_id: int) -> HttpResponse:
    round, actor = find(request, pk=validation_id), request.user
    match do := request.POST.get("do", ""):
        case _ if do in SIMPLE_STEPS:
            SIMPLE_STEPS[do](actor=actor, round=round)
        case "annotators":
            actions.set_annotators(actor=actor, round=round, user_ids=posted_annotators(request))
            messages.success(request, "The annotators are saved.")
        case "add-items":
            dataset = chosen_dataset(request, needs=round.fields.columns)
            return redirect("add-items", round.project_id, round.pk, dataset.pk)
        case "leave-out":
            entrant = get_object_or_404(round.entrants, judge=posted_id(request, "judge"))
            actions.leave_out(actor=actor, round=round, judge=entrant.judge)
        case "copy":
            return redirect(drafts.copy(round))
        case "delete":
            deleting.delete_round(actor=actor, round=round)
            return redirect("project", request.project.pk)
        case _:
            raise BadInput("That is not something that can be done to this validation.")
    return redirect(round)


@project_view(*LEADS)
def add_items(request: Request, validation_id: int, dataset_id: int) -> HttpResponse:
    """Waits for the file's import, takes any verdicts that it needs, and says what adding it means."""
    round, dataset = find(request, pk=validation_id), get_object_or_404(request.project.datasets, pk=dataset_id)
    if not actions.takes_items(round):
        return redirect(round)
    lacking = actions.lack_verdicts(round, dataset)
    if request.method == "POST" and lacking:
        drafts.require_columns(dataset, round.fields.columns)
        uploads.add_verdicts(actor=request.user, dataset=dataset, judge=lacking[0], upload=uploaded(request))
        return redirect(request.path)
    if request.method == "POST":
        actions.add_items(actor=request.user, round=round, dataset=dataset)
        messages.success(request, f"{dataset.name} is added. Its items come after the ones before them.")
        return redirect(round)
    obstacle = ""
    try:
        if dataset.state != Dataset.State.IMPORTING:
            actions.require_takes_items(round, dataset)
    except UserError as error:
        obstacle = str(error)
    earlier = sum(Dataset.objects.filter(pk__in=round.dataset_ids).values_list("size", flat=True))
    context = {"round": round, "dataset": dataset, "lacking": lacking, "obstacle": obstacle}
    context["share"] = dataset.size / (dataset.size + earlier)
    return render_polled(
        request, dataset.state, "validation/parts/importing.html", "validation/add_items.html", context
    )


@project_view(*LEADS)
@require_POST
def steer_run(request: Request, run_id: int) -> HttpResponse:
    run, caps = get_object_or_404(Run, judge__project_id=request.project.pk, pk=run_id), posted_caps(request.POST)
    actions.steer_run(
        actor=request.user, project_id=request.project.pk, run=run, step=request.POST.get("do", ""), caps=caps
    )
    return go_back(request)


@project_view(*LEADS)
@require_POST
def export(request: Request, validation_id: int) -> StreamingHttpResponse:
    """A POST, because a download has consequences: no link or prefetch may bar someone from labelling."""
    round = find(request, pk=validation_id)
    what, _, form = request.POST.get("what", "").partition(".")
    return download(exports.export(request.user, round, what, form), f"{round.name} {what}", form)


@project_view(*READERS)
@require_POST
def open_round(request: Request, validation_id: int) -> HttpResponse:
    actions.open_round(actor=request.user, round=find(request, pk=validation_id))
    return go_back(request)


def find(request: Request, **lookup: object) -> Round:
    return get_object_or_404(Round.objects.of_project(request.project.pk), **lookup)
