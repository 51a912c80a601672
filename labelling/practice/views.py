"""The practice desk. It answers the desk's script as `labelling.views` does, and needs no judge database either."""

from typing import Any

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_safe

from accounts.access import Request
from labelling import views
from labelling.desk import HAND
from labelling.models import Practice
from labelling.practice import cards, desk, results


def practise(request: Request, practice_id: int) -> HttpResponse:
    """Takes an answer, if one is posted. The item then comes back with its agreed answer, as `revisit`."""
    if views.is_another_persons_tab(request):
        return views.reload()
    with desk.visit(request.user, practice_id) as visit:
        changed = views.act(visit, request)
    queue, up_next = visit.queue, visit.up_next()
    # What this browser tab still shows may have been answered in another.
    elsewhere = visit.answered.filter(token__in=request.POST.getlist("have")[: HAND + 1])
    state: dict[str, Any] = {
        "hand": [cards.card(queue, up_next)] if up_next else [],
        "stored": [*(cards.stored(queue, each) for each in changed), *(cards.card(queue, each) for each in elsewhere)],
        "answered": visit.answered.count(),
        "idle": None if up_next else {"reason": "closed", "html": _done_html(practice_id)},
    }
    revisit = next((each for each in changed if each.is_answered), None)
    if token := request.GET.get("item"):
        revisit = get_object_or_404(visit.answered, token=token)
    if revisit:
        state["revisit"] = cards.card(queue, revisit)

    if request.headers.get("Accept") == "application/json":
        return JsonResponse(state)
    if request.method == "POST":
        return redirect(f"{request.path}?item={revisit.token}" if revisit else request.path)
    queue.guidelines = visit.practice.guidelines
    context = {
        "practice": visit.practice,
        "size": visit.mine.count(),
        "state": state,
        "card": state.get("revisit") or next(iter(state["hand"]), None),
    }
    return render(request, "practice/desk.html", context | views.question(queue))


@require_safe
def item(request: Request, practice_id: int) -> HttpResponse:
    """The card of `?token=TOKEN` or `?raw=TOKEN`; else the last one answered, or the one `?before=TOKEN`."""
    if views.is_another_persons_tab(request):
        return views.reload()
    visit = desk.find(request.user, practice_id)
    if token := request.GET.get("token") or request.GET.get("raw"):
        return JsonResponse(
            cards.card(visit.queue, get_object_or_404(visit.mine, token=token), raw="raw" in request.GET)
        )
    earlier = visit.answered
    if current := earlier.filter(token=request.GET.get("before", "")).first():
        earlier = earlier.filter(turn__lt=current.turn)
    if (found := earlier.first()) is None:
        raise Http404
    return JsonResponse(cards.card(visit.queue, found))


def _done_html(practice_id: int) -> str:
    found = results.of(Practice.objects.filter(pk=practice_id))
    if not found:  # The lead has just taken it back.
        raise Http404
    return render_to_string("practice/done.html", {"result": found[0]})


urlpatterns = [
    path("practice/<int:practice_id>/", practise, name="practice"),
    path("practice/<int:practice_id>/item/", item, name="practice-item"),
]
