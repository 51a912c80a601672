"""The list of comparisons, and the two steps to a new one: the files and the judge, and then what it will take."""

from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from accounts.access import LEADS, READERS, Request, project_view
from blindcheck.comparing import words
from blindcheck.errors import BadInput, UserError
from judging.models import Judge
from labelling import importing
from labelling.models import Dataset
from validation.comparing import comparisons, starting
from validation.pages.comparisons.forms import ChoicesForm
from validation.pages.inputs import posted_id, ready_datasets, uploaded
from validation.pages.polling import render_polled
from validation.rounds import record_status, versions
from validation.rules.comparing import Choices

PAGE_SIZE = 20


@project_view(*READERS)
@require_safe
def comparison_list(request: Request) -> HttpResponse:
    page = Paginator(comparisons.of_project(request.project.pk), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = []
    for comparison in page:
        figures = comparisons.figures_for(comparison, request.user)
        answer = figures and {"word": figures.answer, "tone": words.TONES[figures.answer]}
        rows.append((comparison, answer, figures and words.headline(figures)))
    titles = versions.titles(request.project.pk)
    validated = set(record_status.records([request.project.pk]).values_list("entrant__judge", flat=True))
    judges = [(pk, titles[pk], pk in validated) for pk in sorted(titles, key=lambda pk: (pk not in validated, -pk))]
    datasets = ready_datasets(request)
    context = {"page": page, "rows": rows, "titles": titles, "judges": judges, "datasets": datasets}
    return render(request, "validation/comparisons/list.html", context | {"chosen": posted_id(request, "judge")})


@project_view(*LEADS)
def new(request: Request) -> HttpResponse:
    """Nothing is spent until the second page is confirmed."""
    if request.method != "POST" and "baseline" not in request.GET:
        return redirect(f"{reverse('comparisons', args=[request.project.pk])}?judge={posted_id(request, 'judge')}")
    judge = Judge.objects.filter(project_id=request.project.pk, pk=posted_id(request, "judge")).first()
    if not judge:
        raise BadInput("Choose a judge of this project.")
    if not (baseline := _dataset(request, "baseline")):
        raise BadInput("Choose the baseline's file first.")
    other = _dataset(request, "other")
    if request.method == "POST" and request.POST.get("do") != "start":
        chosen = {"judge": judge.pk, "baseline": baseline.pk} | ({"other": other.pk} if other else {})
        return redirect(f"{request.path}?{urlencode(chosen)}")

    context: dict[str, object] = {"judge": judge, "baseline": baseline, "other": other}
    context["judge_title"] = versions.titles(request.project.pk)[judge.pk]
    unready = next((each for each in (baseline, other) if each and each.state != Dataset.State.READY), None)
    if unready:
        context["dataset"] = unready
    else:
        form = _form(request, judge, baseline, other)
        try:
            if form.is_valid():
                actor, choices = request.user, form.choices()
                return redirect(
                    starting.start(actor=actor, judge=judge, baseline=baseline, other=other, choices=choices)
                )
            if not form.is_bound and all(form.initial.values()):
                starting.planned(judge, baseline, other, Choices())
        except UserError as error:
            context["problem"] = str(error)
        context |= {"form": form, "spend": starting.estimate(judge, baseline, other)}
    shape = f"{unready.pk}-{unready.state}" if unready else "ready"
    response = render_polled(
        request, shape, "validation/parts/importing.html", "validation/comparisons/new.html", context
    )
    response.status_code = 400 if request.method == "POST" else 200
    return response


def _form(request: Request, judge: Judge, baseline: Dataset, other: Dataset | None) -> ChoicesForm:
    fields = judge.settings.fields
    return ChoicesForm(
        request.POST or None,
        initial=dict(
            zip(("baseline_column", "other_column"), starting.likely_columns(judge, baseline, other), strict=True)
        ),
        baseline=baseline,
        other=other or baseline,
        context=[column for column in fields.columns if column not in fields.candidates],
    )


def _dataset(request: Request, name: str) -> Dataset | None:
    """The file that was uploaded under this name or, failing that, the dataset that was picked."""
    if f"{name}_file" in request.FILES:
        upload = uploaded(request, f"{name}_file")
        return importing.start_import(actor=request.user, project=request.project, upload=upload)
    picked = posted_id(request, name)
    return get_object_or_404(request.project.datasets, pk=picked) if picked else None
