"""A pilot's practice: who has it, how they did, and offering it to more people."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from accounts.access import LEADS, Request, project_view
from blindcheck.errors import UserError
from validation.models import Round
from validation.pages.forms import AnnotatorsForm
from validation.pilots import practice
from validation.rules.history import State

PAGE_ITEMS = 10


class OfferForm(AnnotatorsForm):
    size = forms.IntegerField(
        label="Items for each",
        initial=practice.DEFAULT_SIZE,
        min_value=1,
        max_value=practice.MAX_SIZE,
        help_text="About half are items that were talked over. To give someone more, offer it again with more.",
    )


@project_view(*LEADS)
def overview(request: Request, pilot_id: int) -> HttpResponse:
    pilot = _find(request, pilot_id)
    data = request.POST if request.method == "POST" else None
    form = OfferForm(data, project_id=request.project.pk, initial={"annotator_ids": []})
    if form.is_valid():
        try:
            practice.offer(actor=request.user, pilot=pilot, **form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The practice is on their start page.")
            return redirect("pilot-practice", request.project.pk, pilot.pk)
    has_ended = pilot.state == State.FINISHED
    context = {
        "pilot": pilot,
        "form": form,
        "has_ended": has_ended,
        "settled": len(practice.settled(pilot)) if has_ended else 0,
        "results": practice.results_of(pilot),
    }
    return render(request, "practice/overview.html", context)


@project_view(*LEADS)
def person(request: Request, pilot_id: int, annotator_id: int) -> HttpResponse:
    """Where one person differed from the agreed answers. A POST takes their practice back."""
    pilot = _find(request, pilot_id)
    if request.method == "POST":
        practice.withdraw(actor=request.user, pilot=pilot, annotator_id=annotator_id)
        return redirect("pilot-practice", request.project.pk, pilot.pk)
    for result in practice.results_of(pilot):
        if result.practice.user_id == annotator_id:
            page = Paginator(result.missed, PAGE_ITEMS).get_page(request.GET.get("page"))
            misses = practice.misses(request.user, result.practice.queue, page)
            context = {"pilot": pilot, "result": result, "page": page, "misses": misses}
            return render(request, "practice/person.html", context)
    raise Http404


def _find(request: Request, pilot_id: int) -> Round:
    return get_object_or_404(Round.objects.pilots(request.project.pk), pk=pilot_id)


urlpatterns = [
    path("pilots/<int:pilot_id>/practice/", overview, name="pilot-practice"),
    path("pilots/<int:pilot_id>/practice/<int:annotator_id>/", person, name="pilot-practice-of"),
]
