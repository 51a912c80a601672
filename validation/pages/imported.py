"""Labels that exist already: uploading them, confirming their columns, and the imported record."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from blindcheck.report import page as report_page
from blindcheck.report import picture
from blindcheck.report.parts import level
from validation import deleting
from validation.imported import actions, storage
from validation.models import LabelImport, Record
from validation.pages.imported_form import ConfirmForm, in_page_words
from validation.pages.inputs import uploaded
from validation.pages.polling import render_polled
from validation.rounds import disclosure, record_status

State = LabelImport.State


@project_view(*LEADS)
def start(request: Request) -> HttpResponse:
    if request.method != "POST":
        unfinished = actions.own(request.user, request.project.pk).filter(round=None).defer("preview", "figures")
        return render(request, "validation/imported/upload.html", {"imports": unfinished})
    job = actions.upload(
        actor=request.user,
        project_id=request.project.pk,
        labels=uploaded(request, "labels"),
        verdicts=request.FILES.getlist("verdicts"),
        items=request.FILES.get("items"),
        judge=request.FILES.get("judge"),
    )
    return redirect(job)


@project_view(*LEADS)
def page(request: Request, import_id: int) -> HttpResponse:
    job = _find(request, import_id)
    context: dict[str, Any] = {"job": job, "error": in_page_words(job.error)}
    if job.state == State.CONFIRMING:
        form = context["form"] = ConfirmForm(request.POST if request.method == "POST" else None, job)
        if form.is_valid():
            actions.confirm(job, form.choices())
            return redirect(job)
    elif request.method == "POST":
        messages.info(request, "This import no longer waits for its columns, so those choices were not used.")
        return redirect(job)
    elif job.round and not request.htmx:
        return redirect(job.round)
    elif job.figures:
        context["provisional"] = _provisional(job.figures)
    context["notes"] = list(map(in_page_words, job.notes))
    template = "confirm" if job.state == State.CONFIRMING else "outcome"
    fragment = "validation/imported/waiting.html"
    return render_polled(request, job.state, fragment, f"validation/imported/{template}.html", context)


@project_view(*LEADS)
@require_POST
def discard(request: Request, import_id: int) -> HttpResponse:
    job = _find(request, import_id)
    storage.discard(job)
    return redirect(job.round) if job.round else redirect("import-labels", request.project.pk)


@project_view(*READERS)
@require_safe
def report(request: Request, round_id: int) -> HttpResponse:
    record = _record(request, round_id)
    summary, plots, now = record_status.check(record)
    disclosure.note_reading(request.user, record)
    notes = actions.own(request.user, request.project.pk).filter(round=round_id).values_list("notes", flat=True)
    context = {"record": record, "status": now, "notes": list(map(in_page_words, notes.first() or ()))}
    return render(request, "validation/imported/report.html", context | report_page.context(summary, now, plots))


@project_view(*LEADS)
@require_POST
def delete(request: Request, round_id: int) -> HttpResponse:
    round = _record(request, round_id).entrant.round
    deleting.delete_round(actor=request.user, round=round)
    messages.success(request, f"The imported record “{round.name}” is deleted.")
    return redirect("project", request.project.pk)


def _provisional(figures: dict[str, Any]) -> list[dict[str, Any]]:
    """A picture for each question."""
    return [
        {"name": name, "lines": picture.lines(each), "level": level(each), "n": each["n"]}
        for name, each in (figures.get("questions") or {"": figures}).items()
    ]


def _find(request: Request, import_id: int) -> LabelImport:
    return get_object_or_404(actions.own(request.user, request.project.pk), pk=import_id)


def _record(request: Request, round_id: int) -> Record:
    found = record_status.records([request.project.pk]).filter(entrant__round__label_import__isnull=False)
    return get_object_or_404(found, entrant__round=round_id)
