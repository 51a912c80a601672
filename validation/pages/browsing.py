"""A dataset's items: a list that can be searched, and a page for each."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.http import require_safe

from accounts.access import LEADS, Request, project_view
from blindcheck.errors import BadInput
from labelling import rendering, search
from validation.browsing import BlindDataset, BlindItem

PAGE_ITEMS = 25
PREPARING_SECONDS = 0.5  # For one request. A page that needs longer shows its progress, and asks again.
BEFORE_MATCH, AFTER_MATCH = 60, 120


class Excerpt(NamedTuple):
    before: str
    match: str = ""
    after: str = ""


@project_view(*LEADS)
@require_safe
def dataset(request: Request, dataset_id: int) -> HttpResponse:
    blind, query = _find(request, dataset_id), request.GET.get("q", "")
    if "prepare" in request.GET:  # The search box has the focus, so a search is likely to follow.
        blind.index.prepare(4 * PREPARING_SECONDS)
        return HttpResponse(status=204)
    context: dict[str, Any] = {"blind": blind, "query": query, "max_query": search.MAX_QUERY}
    try:
        terms = search.terms_of(query)
    except BadInput as error:
        return render(request, "validation/dataset.html", context | {"error": error})
    if terms and (percent := blind.index.prepare(PREPARING_SECONDS)) < 100:
        return render(request, "validation/dataset.html", context | {"preparing": True, "percent": percent})
    page = Paginator(blind.positions(terms), PAGE_ITEMS).get_page(request.GET.get("page"))
    rows = [_row(item, terms) for item in blind.read(page)]
    return render(request, "validation/dataset.html", context | {"terms": terms, "page": page, "rows": rows})


@project_view(*LEADS)
@require_safe
def item(request: Request, dataset_id: int, number: int) -> HttpResponse:
    """Its neighbours are those that match the search that led here, if one did."""
    blind = _find(request, dataset_id)
    if not 1 <= number <= blind.dataset.size:
        raise Http404
    (found,) = blind.read([number - 1])
    positions = blind.positions(search.terms_of(request.GET.get("q", "")))
    before, after = bisect_left(positions, number - 1), bisect_right(positions, number - 1)
    context = {
        "blind": blind,
        "item": found,
        "segments": found.segments.items(),
        "html": blind.html(found, raw="raw" in request.GET),
        "previous": positions[before - 1] + 1 if before else None,
        "next": positions[after] + 1 if after < len(positions) else None,
        "list_page": before // PAGE_ITEMS + 1,
    }
    return render(request, "validation/dataset_item.html", context)


def _find(request: Request, dataset_id: int) -> BlindDataset:
    return BlindDataset(get_object_or_404(request.project.datasets, pk=dataset_id), request.user)


def _row(item: BlindItem, terms: Sequence[str]) -> dict[str, Any]:
    """A line by which to know the item, and under it the first match or else the start of its response."""
    start = next(filter(None, map(rendering.summary, item.texts)), "")
    excerpt = _first_match(item, terms)
    if excerpt is None and item.candidates and (response := rendering.summary(item.candidates[0])) != start:
        excerpt = Excerpt(response)
    return {"number": item.number, "id": item.id, "start": start, "excerpt": excerpt}


def _first_match(item: BlindItem, terms: Sequence[str]) -> Excerpt | None:
    for text in map(search.readable, item.texts if terms else ()):
        folded = search.fold(text)
        for term in terms:
            if (start := folded.find(term)) >= 0:
                # Folding nearly always keeps each letter's place. Where it does not, the folded text is shown.
                spaced = " ".join(text.split())
                return _around(spaced if len(spaced) == len(folded) else folded, start, start + len(term))
    return None


def _around(text: str, start: int, end: int) -> Excerpt:
    before, after = text[max(0, start - BEFORE_MATCH) : start], text[end : end + AFTER_MATCH]
    if start > BEFORE_MATCH:
        before = "…" + re.sub(r"^\S{0,15} ", "", before)
    return Excerpt(before, text[start:end], after + "…" * (end + AFTER_MATCH < len(text)))


urlpatterns = [
    path("datasets/<int:dataset_id>/", dataset, name="dataset"),
    path("datasets/<int:dataset_id>/items/<int:number>/", item, name="dataset-item"),
]
