"""Pages that ask again while work is under way."""

from django.http import HttpResponse
from django.shortcuts import render

from accounts.access import Request


def render_polled(request: Request, shape: str, fragment: str, page: str, context: dict[str, object]) -> HttpResponse:
    """A page that polls gets only its figures, so that its forms keep what is typed, until its `shape` changes."""
    if request.htmx and request.GET.get("shape") != shape:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, fragment if request.htmx else page, context | {"shape": shape})
