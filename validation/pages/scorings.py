"""Scoring a dataset with a judge whose record holds."""

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from accounts.access import LEADS, READERS, Request, project_view
from accounts.models import Role
from blindcheck import passrate
from blindcheck.errors import BadInput, UserError
from labelling.models import Dataset
from validation.downloads import download
from validation.models import Scoring
from validation.models.rounds import MOST_DROPPED
from validation.pages.forms import CapsForm, SpotCheckForm
from validation.pages.inputs import chosen_dataset, chosen_question, posted_id, ready_datasets
from validation.pages.polling import render_polled
from validation.pages.reports import case_list
from validation.rounds import drafts, movements, planning, progress, record_status, versions
from validation.scoring import scorings, showing, spot_checks, spot_results


@project_view(*READERS)
@require_safe
def scoring_list(request: Request) -> HttpResponse:
    records = list(record_status.records([request.project.pk]).exclude(entrant__judge__endpoint=None))
    moved = movements.reasons(records)
    holding = [record for record in records if record.pk not in moved]
    context = {
        "scorings": scorings.of_project(request.project.pk).filter(period=None).order_by("-pk"),
        # With none named, the newest that would pass the gate comes first.
        "records": sorted(holding, key=lambda record: record.tuned or record.headline["result"] != "met"),
        "chosen": posted_id(request, "record"),
        "titles": versions.titles(request.project.pk),
        "datasets": ready_datasets(request),
    }
    return render(request, "validation/scorings.html", context)


@project_view(*LEADS)
def start(request: Request) -> HttpResponse:
    """Shows the estimate first, once the file is imported. Nothing is spent until that page is confirmed."""
    record = get_object_or_404(record_status.records([request.project.pk]), pk=posted_id(request, "record"))
    scorings.require_can_score(record)
    if request.method == "POST" and request.POST.get("do") != "start":
        try:
            chosen = chosen_dataset(request, needs=record.entrant.judge.settings.fields.columns)
        except BadInput as error:
            messages.error(request, str(error))
            return _choose_again(request, record.pk)
        return redirect(f"{request.path}?record={record.pk}&dataset={chosen.pk}")
    dataset, judge = get_object_or_404(request.project.datasets, pk=posted_id(request, "dataset")), record.entrant.judge
    form = CapsForm(request.POST or None)
    if form.is_valid():
        column = request.POST.get("model_column", "")
        return redirect(
            scorings.start(actor=request.user, record=record, dataset=dataset, model_column=column, caps=form.caps())
        )
    context = {
        "record": record,
        "judge_title": versions.titles(request.project.pk)[judge.pk],
        "dataset": dataset,
        "form": form,
        "model_column": passrate.model_column(dataset.columns),
    }
    if dataset.state != Dataset.State.IMPORTING:
        try:
            drafts.require_columns(dataset, judge.settings.fields.columns)
        except UserError as error:
            messages.error(request, str(error))
            return _choose_again(request, record.pk)
        context["spend"] = planning.estimates([judge], dataset, dataset.size)[0]
    return render_polled(
        request, dataset.state, "validation/parts/importing.html", "validation/scoring_start.html", context
    )


@project_view(*READERS)
@require_safe
def page(request: Request, scoring_id: int) -> HttpResponse:
    found = _find(request, scoring_id)
    showing.show_rates(request.user, found)
    title = versions.titles(request.project.pk)[found.run.judge_id]
    names = [question.name for question in found.record.entrant.round.design.questions]
    run, spot = progress.of_run(found.run, title), scorings.in_order(found.spot_result, names)
    context = {
        "scoring": found,
        "run": run,
        "rates": [(name, rate, spot.get(name)) for name, rate in scorings.in_order(found.result, names).items()],
        "assumes": passrate.ASSUMES["transfer"],
        "period": getattr(found, "period", None),
        "calls": found.size * found.run.judge.settings.calls_per_item,
        "status": None if request.htmx else record_status.check(found.record).status,
        "check": spot_checks.current(found),
        "form": SpotCheckForm(project_id=request.project.pk),
    }
    shape = f"{run.state}-{bool(found.result)}-{bool(found.spot_result)}"
    return render_polled(request, shape, "validation/scoring_progress.html", "validation/scoring.html", context)


@project_view(*READERS)
@require_safe
def doubtful(request: Request, scoring_id: int) -> HttpResponse:
    found = _find(request, scoring_id)
    ids, settings = found.tally.get("doubtful", []), found.run.judge.settings
    may_label = Role.ANNOTATOR in request.roles and not found.spot_result
    if may_label and "page" not in request.GET:
        context = {"scoring": found, "count": len(ids), "most": int(MOST_DROPPED * found.dataset.size)}
        return render(request, "validation/open_scoring.html", context)
    listed = case_list(request, ids, settings, lambda shown: showing.cases(request.user, found, list(shown)))
    return render(request, "validation/cases.html", listed | {"title": "Items for people to look at", "scoring": found})


@project_view(*READERS)
@require_safe
def disagreements(request: Request, spot_check_id: int) -> HttpResponse:
    check = get_object_or_404(spot_checks.labelled(request.project.pk), pk=spot_check_id)
    found = _find(request, check.scoring_id or 0)
    if not check.history.opened:
        return render(request, "validation/open_spot_check.html", {"scoring": found, "check": check})
    names = [question.name for question in check.design.questions]
    name = chosen_question(request, names)
    number = names.index(name)
    ids, settings = spot_results.disagreements(check, number), found.run.judge.settings
    listed = case_list(request, ids, settings, lambda shown: spot_checks.cases(request.user, check, shown, number))
    context = {"title": "Where the judge and the people disagree", "scoring": found, "question": name}
    return render(request, "validation/cases.html", listed | context | {"questions": len(names) > 1 and names})


@project_view(*LEADS)
@require_POST
def act(request: Request, scoring_id: int) -> HttpResponseBase:
    found = _find(request, scoring_id)
    if form := request.POST.get("form"):
        return download(showing.export(request.user, found, form), f"{found.dataset.name} scores", form)
    if request.POST.get("do") == "cancel":
        scorings.cancel(actor=request.user, scoring=found)
        return redirect(found)
    check = SpotCheckForm(request.POST, project_id=request.project.pk)
    if not check.is_valid():
        raise BadInput("Give the number of items to label, and choose annotators from this project.")
    return redirect(spot_checks.start(actor=request.user, scoring=found, **check.cleaned_data))


def _choose_again(request: Request, record_id: int) -> HttpResponse:
    """Back to the form, also from the poll that waits for a file to be imported."""
    url = f"{reverse('scorings', args=[request.project.pk])}?record={record_id}"
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def _find(request: Request, scoring_id: int) -> Scoring:
    return get_object_or_404(scorings.of_project(request.project.pk), pk=scoring_id)
