"""A project's pilots, and the front page of one."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from accounts.access import LEADS, READERS, Request, project_view
from validation.models import Round


@project_view(*READERS)
@require_safe
def pilots(request: Request) -> HttpResponse:
    found = Round.objects.pilots(request.project.pk).order_by("-pk")
    return render(request, "validation/pilots/list.html", {"pilots": found})


@project_view(*LEADS)
@require_safe
def new(request: Request) -> HttpResponse:
    return redirect("pilots", request.project.pk)


@project_view(*READERS)
@require_safe
def pilot(request: Request, pilot_id: int) -> HttpResponse:
    round = get_object_or_404(Round.objects.pilots(request.project.pk), pk=pilot_id)
    return render(request, "validation/pilots/list.html", {"pilots": [round]})
