"""A suggestion: its wording as a diff, and how it did on the held-out items."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from accounts.access import LEADS, Request, project_view
from blindcheck.errors import BadInput
from judging.caps import Caps
from validation.models import Suggestion
from validation.pages import differences
from validation.pages.forms import posted_caps
from validation.pages.polling import render_polled
from validation.pages.workbench.forms import caps_form
from validation.pages.workbench.page import url_of
from validation.rounds import progress, versions
from validation.workbench import suggestions
from validation.workbench.matching import JudgeLabels

TEMPLATES = ("validation/workbench/suggestion_progress.html", "validation/workbench/suggestion.html")


@project_view(*LEADS)
def page(request: Request, suggestion_id: int) -> HttpResponse:
    suggestion = get_object_or_404(suggestions.of_project(request.project.pk), pk=suggestion_id)
    if request.method == "POST":
        return _act(request, suggestion)
    runs = [progress.of_run(run, run.judge.name) for run in suggestions.runs(suggestion)]
    context: dict[str, Any] = {"suggestion": suggestion, "runs": runs}
    if not request.htmx:
        judge, labels = suggestion.judge, JudgeLabels(suggestion.judge)
        suggestions.note_shown(request.user, suggestion, labels)
        changes = suggestions.changes(suggestion, labels)
        spent = [run.detail for run in runs if run.detail]
        earlier = Suggestion.objects.filter(judge__in=labels.family, question=suggestion.question, pk__lt=suggestion.pk)
        context |= {
            "title": versions.titles(request.project.pk)[judge.pk],
            "back": url_of(judge, suggestion.question),
            "applied": suggestion.applied and url_of(suggestion.applied, suggestion.question, against=judge),
            "is_outdated": judge != labels.family[-1],
            "differences": suggestion.proposed and differences.between(judge, suggestion.proposed),
            "change": changes.pop(suggestion.question, None),
            "other_changes": changes,
            "earlier_tries": earlier.filter(answers__isnull=False).count(),
            "calls": sum(each.calls_paid for each in spent),
            "tokens": sum(each.tokens for each in spent),
            "usd": None if any(each.usd is None for each in spent) else sum(each.usd or 0 for each in spent),
            "paused": next((run for run in runs if run.state == "paused" and not run.failing), None),
            "caps_form": caps_form(Caps(**suggestion.caps), "resume"),
        }
    shape = "-".join([str(suggestion.is_under_way), *(run.state for run in runs)])
    return render_polled(request, shape, *TEMPLATES, context)


def _act(request: Request, suggestion: Suggestion) -> HttpResponse:
    judge, question = suggestion.judge, suggestion.question
    match request.POST.get("do"):
        case "apply":
            new = suggestions.apply(actor=request.user, suggestion=suggestion)
            return redirect(url_of(new, question, against=judge))
        case "dismiss":
            suggestions.dismiss(actor=request.user, suggestion=suggestion)
            return redirect(url_of(judge, question))
        case "resume":
            suggestions.resume(actor=request.user, suggestion=suggestion, caps=posted_caps(request.POST))
            return redirect(request.path)
    raise BadInput("A suggestion can be applied, dismissed or resumed.")
