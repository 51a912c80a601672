"""What a request names or brings, for any page: ids, files, a question and the page to go back to."""

from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from accounts.access import Request
from blindcheck.errors import BadInput
from labelling import importing
from labelling.models import Dataset
from validation.rounds import drafts


def uploaded(request: Request, name: str = "file") -> UploadedFile:
    if name not in request.FILES:
        raise BadInput("Choose a file first.")
    return request.FILES[name]  # type: ignore[return-value]


def posted_id(request: Request, name: str) -> int:
    """Zero, which no row has, for anything but an id."""
    value = request.POST.get(name) or request.GET.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 19 else 0


def chosen_dataset(request: Request, needs: Sequence[str] = ()) -> Dataset:
    """The file that was uploaded with the form or, failing that, the dataset that was picked.

    One that lacks a column of `needs` is refused, and the upload leaves nothing.
    """
    return given_dataset(request, needs)[0]


def given_dataset(request: Request, needs: Sequence[str] = ()) -> tuple[Dataset, bool]:
    """The chosen dataset, and whether it is new to the project."""
    known = set(request.project.datasets.values_list("pk", flat=True))
    if "file" not in request.FILES and (picked := posted_id(request, "dataset")):
        dataset = get_object_or_404(request.project.datasets, pk=picked)
    else:
        upload = uploaded(request)
        dataset = importing.start_import(actor=request.user, project=request.project, upload=upload, needs=needs)
    if dataset.state == Dataset.State.READY:
        drafts.require_columns(dataset, needs)
    return dataset, dataset.pk not in known


def ready_datasets(request: Request) -> QuerySet[Dataset]:
    """Those that a form offers, newest first."""
    return request.project.datasets.filter(state=Dataset.State.READY).order_by("-pk")


def chosen_question(request: Request, names: Sequence[str]) -> str:
    """The one that the address names, or else the first."""
    if (name := request.GET.get("question", names[0])) not in names:
        raise Http404
    return name


def go_back(request: Request) -> HttpResponse:
    """To the page that the form names, if it is in this project."""
    back, start = request.POST.get("next", ""), reverse("project-start", args=[request.project.pk])
    return redirect(back if back.startswith(start) else start)
