"""A comparison's page: its answer first, and what a lead can do to it."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from blindcheck.comparing import result, words
from blindcheck.errors import BadInput
from labelling import queries as labelling
from validation.comparing import changes, comparisons, outputs, results, spot_checks, uploaded
from validation.downloads import download
from validation.models import Comparison
from validation.pages.comparisons.forms import ReadingsForm
from validation.pages.forms import posted_annotators, roster_form
from validation.pages.inputs import uploaded as uploaded_file
from validation.pages.polling import render_polled
from validation.rules.comparing import LEAST_READINGS, MOST_READINGS

State = Comparison.State


@project_view(*READERS)
@require_safe
def page(request: Request, comparison_id: int) -> HttpResponse:
    comparison = find(request, comparison_id)
    now = comparisons.view(comparison, request.user)
    context: dict[str, Any] = {"comparison": comparison, "now": now, "run": now.run, "calls": now.calls}
    context["called"] = outputs.candidates(comparison)
    context["polls"] = comparison.state in (State.MATCHING, State.JUDGING, State.LABELLING) and not now.awaits_verdicts
    if not request.htmx:
        context |= _forms(comparison, now) | (_answers(comparison, now.figures) if now.figures else {})
    # Someone who labels must not learn from a reload when a check is made.
    checked = comparison.next_check if now.figures else 0
    shape = f"{comparison.state}-{now.run.state}-{now.awaits_verdicts:d}-{checked}"
    templates = "validation/comparisons/progress.html", "validation/comparisons/comparison.html"
    return render_polled(request, shape, *templates, context)


@project_view(*LEADS)
@require_POST
def act(request: Request, comparison_id: int) -> HttpResponseBase:
    comparison, actor = find(request, comparison_id), request.user
    match request.POST.get("do"):
        case "csv" | "jsonl" as form:
            return download(changes.export(actor, comparison, form), comparison.name, form)
        case "verdicts":
            boxes = ["verdicts"] if comparison.pairwise else ["verdicts", "other_verdicts"]
            uploaded.add(actor=actor, comparison=comparison, files=[uploaded_file(request, box) for box in boxes])
        case "label-more":
            more = ReadingsForm(request.POST, project_id=request.project.pk)
            if not more.is_valid():
                raise BadInput(f"Give {LEAST_READINGS} to {MOST_READINGS:,} readings, and annotators of this project.")
            comparisons.label_more(actor=actor, comparison=comparison, **more.cleaned_data)
        case "annotators":
            comparisons.set_annotators(actor=actor, comparison=comparison, user_ids=posted_annotators(request))
            messages.success(request, "The annotators are saved.")
        case "stop":
            comparisons.stop(actor=actor, comparison=comparison)
        case "delete":
            comparisons.delete(actor=actor, comparison=comparison)
            return redirect("comparisons", request.project.pk)
        case _:
            raise BadInput("That is not something that can be done to a comparison.")
    return redirect(comparison)


def find(request: Request, comparison_id: int) -> Comparison:
    return get_object_or_404(comparisons.of_project(request.project.pk), pk=comparison_id)


def _forms(comparison: Comparison, now: comparisons.View) -> dict[str, Any]:
    if now.round:
        return {"annotators_form": roster_form(now.round)}
    if not now.figures or comparisons.why_no_more_labels(comparison):
        return {}
    form = ReadingsForm(project_id=comparison.project_id)
    if (last := spot_checks.latest(comparison)) and last.round:
        form.initial["annotator_ids"] = labelling.kept_on(last.round.queue)
    # The estimate is a middling one, and labelling stops when it is clear, so the offer has room to spare.
    wanted = 2 * (results.more_readings(comparison, now.figures) or 0)
    form.initial["readings"] = min(max(wanted, comparison.choices.readings), MOST_READINGS)
    return {"more_form": form}


def _answers(comparison: Comparison, figures: result.Comparison) -> dict[str, Any]:
    def about(name: str | None) -> dict[str, Any]:
        answer = figures.on(name).difference.answer if name else figures.answer
        return {
            "answer": answer,
            "tone": words.TONES[answer],
            "headline": words.headline(figures, name),
            "notes": words.notes(figures, name),
            "more_readings": results.more_readings(comparison, figures, name),
        }

    questions = [
        about(name)
        | {"name": name, "part": part, "rows": words.rows(figures, name)}
        | {"segments": words.segment_rows(figures, name)}
        for name, part in figures.questions.items()
    ]
    return {
        "whole": about(None),
        "questions": questions,
        "columns": words.COLUMNS,
        "segment_columns": words.SEGMENT_COLUMNS,
    }
