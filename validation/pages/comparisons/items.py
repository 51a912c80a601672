"""The pairs behind a comparison's figures, and the items that found no partner."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.access import READERS, Request, project_view
from labelling import rendering
from labelling.showing import Pane
from validation.comparing import changes, outputs
from validation.models import Comparison, Unmatched
from validation.pages.comparisons.result import find

PAIRS_A_PAGE, IDS_A_PAGE = 10, 200


@project_view(*READERS)
@require_safe
def changed(request: Request, comparison_id: int, kind: changes.Kind) -> HttpResponse:
    """Only the pairs on the page are disclosed."""
    comparison = find(request, comparison_id)
    place = changes.place_of(comparison, request.GET.get("question"))
    listed = changes.listed(request.user, comparison, place, kind)
    page = Paginator(listed.ranks, PAIRS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "comparison": comparison,
        "kind": kind,
        "question": comparison.questions[place].name,
        "held_back": listed.held_back,
        "page": page,
        "cases": [_case(comparison, each) for each in changes.read(request.user, comparison, place, list(page))],
    }
    return render(request, "validation/comparisons/changes.html", context)


@project_view(*READERS)
@require_safe
def unmatched(request: Request, comparison_id: int) -> HttpResponse:
    comparison = find(request, comparison_id)
    page = Paginator(comparison.unmatched.order_by("pk"), IDS_A_PAGE).get_page(request.GET.get("page"))
    baseline, other = comparison.systems
    reasons = {
        Unmatched.Why.ONLY_BASELINE.value: f"Only {baseline} has an output",
        Unmatched.Why.ONLY_OTHER.value: f"Only {other} has an output",
        Unmatched.Why.NO_OUTPUT.value: "Neither system has an output",
        Unmatched.Why.OTHER_CONTEXT.value: "The two files give it different contexts",
    }
    rows = [(each.key, reasons[each.why]) for each in page]
    return render(
        request, "validation/comparisons/unmatched.html", {"comparison": comparison, "page": page, "rows": rows}
    )


def _case(comparison: Comparison, change: changes.Change) -> tuple[dict[str, Any], list[Pane], list[Pane]]:
    """What the judge said, the context, and the two outputs."""
    sides, called, context = (change.sides[0], change.sides[-1]), outputs.candidates(comparison), []
    for column in outputs.context_columns(comparison):
        titles = (
            [column]
            if sides[0][column] == sides[1][column]
            else [f"{column}, of {name}" for name in comparison.systems]
        )
        for title, side in zip(titles, sides, strict=False):
            context.append(Pane(title, side[column], rendering.render_context(column, side[column])))
    texts = [side[name] for side, name in zip(sides, called, strict=True)]
    judged = ["The judge"] if comparison.pairwise else [f"The judge, on {name}" for name in comparison.systems]
    said = {
        "id": change.id,
        "judgements": list(zip(judged, change.judgements, strict=True)),
        "systems": outputs.systems_by_verdict(comparison),
    }
    return said, context, list(map(Pane, comparison.systems, texts, rendering.render_alike(texts)))
