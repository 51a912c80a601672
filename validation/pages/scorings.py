"""Scoring a dataset with a judge whose record holds."""

from django.db.models import QuerySet
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from blindcheck import passrate
from blindcheck.errors import BadInput
from labelling.models import Dataset
from validation.models import Scoring, Validation
from validation.pages.forms import CapsForm, SpotCheckForm
from validation.pages.live import download, watching
from validation.pages.projects import chosen_dataset, posted_id
from validation.pages.reports import case_list
from validation.rounds import disclosure, drafts, planning, progress, record_status, versions
from validation.scoring import scorings


@project_view(*READERS)
@require_safe
def scoring_list(request: Request) -> HttpResponse:
    current = {family[-1].hash for family in versions.families(request.project.pk)}
    records = record_status.records([request.project.pk]).filter(entrant__judge__hash__in=current)
    context = {
        "scorings": _all(request).order_by("-pk"),
        "records": [
            record for record in records.exclude(entrant__judge__endpoint=None) if not record_status.is_stale(record)
        ],
        "titles": versions.titles(request.project.pk),
        "datasets": request.project.datasets.filter(state=Dataset.State.READY).order_by("-pk"),
    }
    return render(request, "validation/scorings.html", context)


@project_view(*LEADS)
@require_POST
def start(request: Request) -> HttpResponse:
    """Shows the estimate first. Nothing is spent until that page is confirmed."""
    record = get_object_or_404(record_status.records([request.project.pk]), pk=posted_id(request, "record"))
    record_status.require_holds(record)
    dataset, judge = chosen_dataset(request), record.entrant.judge
    drafts.require_columns(dataset, judge.settings.fields.columns)
    form = CapsForm(request.POST if request.POST.get("do") == "start" else None)
    if form.is_valid() or not judge.endpoint:
        column, caps = request.POST.get("model_column", ""), form.caps() if form.is_bound else None
        return redirect(
            scorings.start(actor=request.user, record=record, dataset=dataset, model_column=column, caps=caps)
        )
    context = {
        "record": record,
        "dataset": dataset,
        "form": form,
        "model_column": passrate.model_column(dataset.columns),
        "spend": planning.estimates([judge], dataset, dataset.size)[0],
    }
    return render(request, "validation/scoring_start.html", context)


@project_view(*READERS)
@require_safe
def page(request: Request, scoring_id: int) -> HttpResponse:
    found = get_object_or_404(_all(request), pk=scoring_id)
    disclosure.open_scoring(request.user, found)
    run = progress.of_run(found.run, found.run.judge.name)
    context = {
        "scoring": found,
        "run": run,
        "calls": found.dataset.size * found.run.judge.settings.calls_per_item,
        "standing": None if request.htmx else record_status.open_record(found.record).standing,
        "check": found.spot_checks.exclude(state=Validation.State.CANCELLED).first(),
        "form": SpotCheckForm(project_id=request.project.pk),
    }
    shape = f"{run.state}-{bool(found.result)}"
    return watching(request, shape, "validation/scoring_progress.html", "validation/scoring.html", context)


@project_view(*READERS)
@require_safe
def doubtful(request: Request, scoring_id: int) -> HttpResponse:
    found = get_object_or_404(_all(request), pk=scoring_id)
    ids, settings = found.tally.get("doubtful", []), found.run.judge.settings
    context = case_list(request, ids, settings, lambda shown: disclosure.scored_cases(request.user, found, shown))
    return render(
        request, "validation/cases.html", context | {"title": "Items for people to look at", "scoring": found}
    )


@project_view(*LEADS)
@require_POST
def act(request: Request, scoring_id: int) -> HttpResponseBase:
    found = get_object_or_404(_all(request), pk=scoring_id)
    if form := request.POST.get("form"):
        return download(disclosure.export(request.user, found, "scores", form), f"{found.dataset.name} scores", form)
    check = SpotCheckForm(request.POST, project_id=request.project.pk)
    if not check.is_valid():
        raise BadInput("Give the number of items to label, and choose annotators from this project.")
    return redirect(scorings.start_spot_check(actor=request.user, scoring=found, **check.cleaned_data))


def _all(request: Request) -> QuerySet[Scoring]:
    found = Scoring.objects.filter(record__entrant__validation__project_id=request.project.pk)
    return found.select_related("run__judge", "record__entrant__validation").defer("record__page", "record__body")
