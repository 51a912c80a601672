"""The last step: all that would be registered, and the button that registers exactly that."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from accounts.access import Request
from accounts.models import User
from blindcheck.design import Guess
from blindcheck.errors import BadInput
from labelling import columns, importing, showing
from labelling.views import question
from validation.models import Round
from validation.pages.forms import PercentField, box
from validation.pages.setup.steps import Context
from validation.pilots import following
from validation.rounds import drafts, planning, queue_sync, registration, sample_kind, versions


class GuessForm(forms.Form):
    """The guess that changes the effort most. With it, one question needs no visit to the plan."""

    prevalence = box(PercentField, Guess, "prevalence", "Items that you expect to pass")
    # What the page's figures rest on. A box that still holds it undoes nothing that another tab has saved.
    planned = forms.FloatField(required=False)


def page(request: Request, draft: Round) -> Context | HttpResponse:
    form = GuessForm(request.POST if "prevalence" in request.POST else None, initial=vars(planning.guess(draft)))
    starts = request.method == "POST" and request.POST.get("do") != "guess"
    if form.is_valid() and form.cleaned_data["prevalence"] != form.cleaned_data["planned"]:
        _expect(draft, form.cleaned_data["prevalence"])
        if starts:
            messages.warning(request, "Your guess has changed the plan, so nothing was started. Check it, and start.")
    elif starts and not form.errors:
        registration.register(actor=request.user, draft=draft, shown=request.POST.get("shown"))
        labels_too = request.user.pk in draft.design.annotator_ids
        return redirect("label", draft.queue_id) if labels_too else redirect(draft)
    return _review(draft) | {"guess": form if len(draft.design.questions) == 1 else None}


def _expect(draft: Round, prevalence: float) -> None:
    with drafts.editing(draft):
        is_left_to_us = sample_kind.is_left_to_us(draft.design)
        guess = planning.guess(draft).model_dump() | {"prevalence": prevalence}
        drafts.change(draft, guess=guess, follows_plan=["min_kappa", "stratified"] if is_left_to_us else ["min_kappa"])


def _review(draft: Round) -> Context:
    with drafts.editing(draft):  # So that the digest is of the same design and judges as the page.
        shown, entrants = registration.digest(draft), list(draft.entrants.select_related("judge__endpoint"))
    try:
        registration.check(draft)
        obstacle = ""
    except BadInput as error:
        obstacle = str(error).replace(", or list it in `show_anyway`", "").replace("`annotator_ids`: ", "")
    fresh, design = registration.fresh_count(draft), registration.planned(draft)
    queue, rows = queue_sync.queue_for(draft), importing.first_rows(draft.dataset)
    plan = planning.plan(draft, design, fresh)
    option = plan.option(design.stratified, design.stop)
    fields = importing.fields(draft.dataset.items.get(position=0), queue.columns)
    return question(queue) | {
        "obstacle": obstacle,
        "piloted": following.pass_rates(draft),
        "design": design,
        "entrants": entrants,
        "shown": shown,
        "planned": f"{planning.guess(draft).prevalence:.8f}",
        "warnings": list(filter(None, (columns.warning(column, rows) for column in queue.columns))),
        "item": showing.item_html(queue, fields, range(len(queue.candidates))),
        "option": option,
        "out_of_reach": [each for each in plan.questions if each.unreachable],
        "fresh": fresh,
        # With no earlier validation, the items were in a pilot, and another name would not free them.
        "offers_a_name": Round.objects.of_project(draft.project_id).exclude(registered_at=None).exists(),
        "titles": versions.titles(draft.project_id),
        "spend": planning.spend(draft, option),
        "people": User.objects.filter(pk__in=draft.design.annotator_ids).order_by("username"),
    }
