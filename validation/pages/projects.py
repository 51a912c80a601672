"""A project's front page and its datasets."""

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import ADMIN, LEADS, READERS, Request, project_view
from accounts.models import Role
from blindcheck.errors import BadInput
from labelling.models import Dataset
from validation import dataset_uses, deleting
from validation.comparing import comparisons
from validation.models import Entrant, Round
from validation.pages import next_step
from validation.pages.inputs import chosen_dataset, ready_datasets
from validation.rounds import disclosure, movements, record_status, versions
from validation.rules.history import State
from validation.watches import actions as watches


@project_view(*READERS, ADMIN)
@require_safe
def start(request: Request) -> HttpResponse:
    return redirect("members" if request.roles.isdisjoint(READERS) else "project", request.project.pk)


@project_view(*READERS)
@require_safe
def validations(request: Request) -> HttpResponse:
    """The project's front page: the next step, the loop, and the validations."""
    found = Round.objects.of_every_kind(request.project.pk).order_by("-pk")
    if Role.LEAD not in request.roles:
        found = found.exclude(state=State.DRAFT)
    latest = Prefetch("records", record_status.records([request.project.pk]), "newest_first")
    records = list(record_status.records([request.project.pk]))
    disclosure.note_reading(request.user, *records)
    rounds = list(found.prefetch_related(Prefetch("entrants", Entrant.objects.prefetch_related(latest))))
    moved, titles = movements.reasons(records), versions.titles(request.project.pk)
    context = {
        "moved": moved,
        "next": next_step.of(request, rounds, records, moved),
        "rounds": [round for round in rounds if round.kind in (Round.Kind.VALIDATION, Round.Kind.IMPORTED)],
        "pilots": sum(round.is_pilot for round in rounds),
        "comparisons": comparisons.of_project(request.project.pk).count(),
        "watches": watches.of_project(request.project.pk).count(),
        "titles": titles,
        "datasets": ready_datasets(request),
    }
    return render(request, "validation/list.html", context)


@project_view(*LEADS)
def datasets(request: Request) -> HttpResponse:
    if request.method == "POST":
        chosen_dataset(request)
        return redirect("datasets", request.project.pk)
    found = list(request.project.datasets.order_by("-pk"))
    context = {
        "datasets": found,
        "users": dataset_uses.users_by_dataset(request.project.pk),
        "importing": any(dataset.state == Dataset.State.IMPORTING for dataset in found),
    }
    return render(request, "validation/datasets.html", context)


@project_view(*LEADS)
@require_POST
def set_id_column(request: Request, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(request.project.datasets, pk=dataset_id)
    dataset_uses.set_id_column(actor=request.user, dataset=dataset, column=request.POST.get("id_column", ""))
    messages.success(request, f"The ids of {dataset.name} are now {dataset.id_column or 'its row numbers'}.")
    return redirect("datasets", request.project.pk)


@project_view(*LEADS)
def delete_dataset(request: Request, dataset_id: int) -> HttpResponse:
    """First names all that would go."""
    dataset = get_object_or_404(request.project.datasets, pk=dataset_id)
    if request.method != "POST":
        context = {"dataset": dataset, "uses": dataset_uses.uses_of(dataset)}
        return render(request, "validation/delete_dataset.html", context)
    deleting.delete_dataset(actor=request.user, dataset=dataset, shown=request.POST.get("shown", ""))
    messages.success(request, f"{dataset.name} is deleted.")
    return redirect("datasets", request.project.pk)


@project_view(ADMIN)
@require_POST
def delete_project(request: Request) -> HttpResponse:
    if request.POST.get("name", "").strip() != request.project.name:
        raise BadInput("To delete the project, type its name exactly.")
    deleting.delete_project(actor=request.user, project=request.project)
    messages.success(request, f"The project {request.project.name} is deleted.")
    return redirect("home")
