"""Every page that an annotator uses. All work with no judge database."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar
from uuid import UUID

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Prefetch, QuerySet
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from accounts.access import READERS, Request, roles_of
from accounts.models import Membership, Project, Role
from blindcheck.errors import BadInput
from labelling import claims, desk, rendering, showing, steps
from labelling.models import Annotator, Assignment, Queue
from labelling.practice import results

ENDED_SHOWN = 3  # On the start page. Older queues are folded away, since a watch adds one every week.
T_co = TypeVar("T_co", covariant=True)


class Answering(Protocol[T_co]):
    """What takes the answers that the desk's page posts: a queue's desk, or practice."""

    def skip(self, token: str, note: str, version: str | None) -> T_co: ...

    def cannot_label(self, token: str, reason: str, version: str | None) -> T_co: ...

    def label(self, token: str, choices: Sequence[int], note: str, version: str | None) -> T_co: ...


@require_safe
def home(request: Request) -> HttpResponse:
    mine = Membership.objects.filter(user=request.user)
    places = request.user.places.filter(
        state=Annotator.State.ACTIVE, queue__project__in=mine.filter(role=Role.ANNOTATOR).values("project")
    )
    projects = Project.objects.prefetch_related(Prefetch("memberships", mine.order_by("role"), "mine"))
    if not request.user.is_admin:
        projects = projects.filter(pk__in=mine.filter(role__in=READERS).values("project"))
    newest_first = list(places.select_related("queue__project").order_by("-queue__created_at"))
    ended = [place for place in newest_first if place.queue.has_ended]
    context = {
        "places": [place for place in newest_first if not place.queue.has_ended] + ended[:ENDED_SHOWN],
        "earlier": ended[ENDED_SHOWN:],
        "practices": results.for_home(request.user),
        "projects": [] if settings.ANNOTATORS_ONLY else projects.order_by("name"),
    }
    return render(request, "labelling/home.html", context)


def label(request: Request, queue_id: UUID) -> HttpResponse:
    """Takes an answer, if one is posted, and gives the annotator's hand: as JSON to the page's script, or as a page."""
    if is_another_persons_tab(request):
        return reload()
    have = request.POST.getlist("have")
    with desk.visit(request.user, queue_id) as visit:
        changed = act(visit, request)
        hand = visit.hand()
        idle = None if hand else visit.why_idle()
        # What this browser tab still shows may have been answered in another.
        if strays := set(have[: desk.HAND + 1]) - {held.token for held in hand}:
            changed += visit.mine.filter(token__in=strays, state__in=Assignment.ANSWERED)
    queue = visit.queue
    state: dict[str, Any] = {
        "hand": [{"token": held.token} if held.token in have else showing.card(queue, held) for held in hand],
        "stored": [showing.stored(queue, assignment) for assignment in changed],
        "answered": visit.place.answered,
        "idle": idle and {"reason": idle, "html": _idle_html(request, queue, idle)},
    }
    if request.headers.get("Accept") == "application/json":
        return JsonResponse(state, json_dumps_params={"ensure_ascii": False, "separators": (",", ":")})
    if request.method == "POST":
        return redirect("label", queue.pk)
    if token := request.GET.get("item"):
        state["revisit"] = showing.card(queue, get_object_or_404(_answers(visit.place), token=token))
    context = {"state": state, "card": state.get("revisit") or next(iter(state["hand"]), None)}
    return render(request, "labelling/desk.html", context | question(queue))


@require_safe
def item(request: Request, queue_id: UUID) -> HttpResponse:
    """The card of `?token=TOKEN` or `?raw=TOKEN`; else the annotator's last answer, or the one `?before=TOKEN`."""
    if is_another_persons_tab(request):
        return reload()
    place = claims.place_of(request.user, get_object_or_404(Queue, pk=queue_id))
    if token := request.GET.get("token") or request.GET.get("raw"):
        assignment = get_object_or_404(place.assignments, token=token)
        return JsonResponse(showing.card(place.queue, assignment, raw="raw" in request.GET))
    earlier = _answers(place)
    if current := earlier.filter(token=request.GET.get("before", "")).first():
        earlier = earlier.filter(at__lt=current.at)
    if (found := earlier.first()) is None:
        raise Http404
    return JsonResponse(showing.card(place.queue, found))


@require_safe
def own_labels(request: Request, queue_id: UUID) -> HttpResponse:
    place = claims.place_of(request.user, get_object_or_404(Queue, pk=queue_id))
    page = Paginator(_answers(place), 50).get_page(request.GET.get("page"))
    rows = [showing.summary(place.queue, assignment) for assignment in page]
    pace = place.seconds / place.answered if place.answered else 0
    context = {"queue": place.queue, "questions": len(place.queue.asked), "pace": pace, "page": page, "rows": rows}
    return render(request, "labelling/own_labels.html", context)


def question(queue: Queue) -> dict[str, Any]:
    """What the desk, or a preview of it, shows whatever the item."""
    laid_out = steps.of(queue)
    return {
        "queue": queue,
        "several": len(queue.asked) > 1,
        "note_only": queue.asked[0].is_note_only,
        "desk_steps": laid_out,
        "choices": laid_out[0].choices,
        "script_steps": [step.for_script() for step in laid_out],
        "plain_questions": [(asked.rubric, steps.choices(queue, asked)) for asked in queue.asked],
        "guidelines": queue.guidelines and rendering.render(queue.guidelines),
        "max_note": desk.MAX_NOTE,
    }


def is_another_persons_tab(request: Request) -> bool:
    """A tab stays open while one person's sign-in expires and the next signs in. Its script says whose it is."""
    return request.headers.get("X-Desk-Of") not in (None, str(request.user.pk))


def reload() -> HttpResponse:
    return JsonResponse({"detail": "Someone else has signed in.", "reload": True}, status=409)


def act(visit: Answering[T_co], request: Request) -> list[T_co]:
    """Stores what was posted, if anything was, and returns the assignments that it was about."""
    token, answer, note = (request.POST.get(name, "") for name in ("token", "answer", "note"))
    version = request.POST.get("version")
    if not answer and not token:
        return []
    if answer == "skip":
        return [visit.skip(token, note, version)]
    if answer == "cannot":
        return [visit.cannot_label(token, note, version)]
    choices = request.POST.getlist("choice") if answer == "each" else answer.split(",")  # "each" comes with no script.
    if all(choice.isdecimal() and len(choice) < 4 for choice in choices):
        return [visit.label(token, list(map(int, choices)), note, version)]
    raise BadInput("Choose one of the answers." if len(choices) == 1 else "Give one answer to each question.")


def _answers(place: Annotator) -> QuerySet[Assignment]:
    return place.assignments.filter(state__in=Assignment.ANSWERED).select_related("entry__item").order_by("-at")


def _idle_html(request: Request, queue: Queue, reason: str) -> str:
    reads_reports = not roles_of(request.user, queue.project_id).isdisjoint(READERS)
    context = {"queue": queue, "reason": reason, "reads_reports": reads_reports, "demo": settings.DEMO_REPORT_LINK}
    return render_to_string("labelling/idle.html", context)
