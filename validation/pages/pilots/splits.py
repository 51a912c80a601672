"""Talking it over: the items on which people split, and settling their gold labels."""

from typing import Any, NamedTuple, cast, get_args

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from accounts.models import Role
from blindcheck.errors import BadInput, UserError
from blindcheck.questions import Question
from validation.models import Round
from validation.pages.inputs import go_back, posted_id
from validation.pages.pilots import questions
from validation.pages.pilots.shared import as_lettered, find, items_html
from validation.pilots import answers, results, starting
from validation.rounds import decisions
from validation.rules.history import State

PER_PAGE = 5


class Point(NamedTuple):
    """One question on one item, to talk over."""

    rank: int
    number: int  # The question's place in the design.
    question: Question
    gold: answers.Gold
    voters: list[tuple[str, list[str]]]  # Each answer, with the names of those who gave it.

    @classmethod
    def of(cls, item: answers.Answered, number: int, question: Question) -> "Point":
        labelled = [said for said in item.said if said.values]
        voters = [
            (answer, [said.name for said in labelled if said.values[number] == answer]) for answer in question.answers
        ]
        return cls(item.rank, number, question, item.golds[question.name], voters)


@project_view(*READERS)
@require_safe
def page(request: Request, pilot_id: int) -> HttpResponse:
    round = find(request, pilot_id)
    if round.state != State.FINISHED or starting.takes_notes_only(round):
        return redirect(round)
    name, show = request.GET.get("question", ""), request.GET.get("show", "")
    if show not in get_args(results.Shown):
        show = "splits" if len(results.labels(round).people) > 1 else "all"
    ranks = results.worst_first(round, name, cast(results.Shown, show))
    shown = Paginator(ranks, PER_PAGE).get_page(request.GET.get("page"))
    found = answers.show(request.user, round, list(shown))
    html = items_html(round, [item.item_id for item in found])
    cases = [
        {
            "key": item.key,
            "html": html[item.item_id],
            "notes": [(said, as_lettered(round, said.shown)) for said in item.said if said.note],
            "points": _points(round, item, name, show),
        }
        for item in found
    ]
    context: dict[str, Any] = {"round": round, "here": "splits", "page": shown, "cases": cases}
    context |= {"chosen_question": name, "show": show, "next": request.get_full_path()}
    if Role.LEAD in request.roles:
        context |= questions.editor(request, round)
    return render(request, "validation/pilots/splits.html", context)


def _points(round: Round, item: answers.Answered, name: str, show: str) -> list[Point]:
    points = [
        Point.of(item, number, each) for number, each in enumerate(round.design.questions) if name in ("", each.name)
    ]
    return [point for point in points if show == "all" or point.gold.is_split]


@project_view(*LEADS)
@require_POST
def settle(request: Request, pilot_id: int) -> HttpResponse:
    """The page's script gets the one form back, so that what is typed into the others stays."""
    round, rank = find(request, pilot_id), posted_id(request, "rank")
    given = {name: request.POST.get(name, "") for name in ("question", "value", "reason")}
    found = answers.show(request.user, round, [rank])
    if not found or not _points(round, found[0], given["question"], "all"):
        raise BadInput("This pilot has no such item or question.")
    context: dict[str, Any] = {"round": round, "next": request.POST.get("next", "")}
    try:
        decisions.decide(actor=request.user, round=round, rank=rank, replaces=posted_id(request, "replaces"), **given)
    except UserError as error:
        if not request.htmx:
            raise
        context |= {"problem": str(error), "typed": given}
    if not request.htmx:
        return go_back(request)
    context["point"] = _points(round, answers.of(round, [rank])[0], given["question"], "all")[0]
    return render(request, "validation/pilots/point.html", context)
