"""Reading, searching and tagging a finished pilot's notes."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from blindcheck.errors import UserError
from blindcheck.records.words import counted
from validation.models import Round
from validation.pages.inputs import go_back, posted_id
from validation.pages.pilots.shared import as_lettered, find, items_html
from validation.pilots import answers, notes, versions
from validation.rules.history import State

PER_PAGE = 20


@project_view(*READERS)
@require_safe
def page(request: Request, pilot_id: int) -> HttpResponse:
    round = find(request, pilot_id)
    if round.state != State.FINISHED:
        return redirect(round)
    shown = Paginator(_search(round, request.GET), PER_PAGE).get_page(request.GET.get("page"))
    found = answers.show(request.user, round, sorted({note.rank for note in shown}))
    html, cases = items_html(round, [item.item_id for item in found]), []
    for item in found:
        orders = {said.user_id: as_lettered(round, said.shown) for said in item.said}
        own = [(note, orders[note.author_id]) for note in shown if note.rank == item.rank]
        cases.append({"key": item.key, "html": html[item.item_id], "notes": own})
    context = _counted(round) | {"here": "notes", "page": shown, "cases": cases, "next": request.get_full_path()}
    return render(request, "validation/pilots/notes.html", context)


@project_view(*LEADS)
@require_POST
def tag(request: Request, pilot_id: int) -> HttpResponse:
    round, typed = find(request, pilot_id), request.POST.get("tags", "")
    match request.POST.get("do"):
        case "all":
            found = _search(round, request.POST)
            notes.tag_all(actor=request.user, round=round, notes=found, tags=typed.split(","))
            messages.success(request, f"Tagged {counted(len(found), 'note')}.")
        case "remove":
            notes.remove_tag(actor=request.user, round=round, tag=request.POST.get("tag", ""))
            return redirect("pilot-notes", round.project_id, round.pk)
        case _:
            return _tag_one(request, round, typed)
    return go_back(request)


def _tag_one(request: Request, round: Round, typed: str) -> HttpResponse:
    """The page's script gets only what has changed, so that the reader keeps their place."""
    tags, shown = typed.split(","), request.POST.get("replaces", "")
    context: dict[str, Any] = {"replaces": shown}
    try:
        key = posted_id(request, "rank"), posted_id(request, "author")
        stored = notes.set_tags(actor=request.user, round=round, key=key, tags=tags, replaces=shown.split(","))
        context = {"replaces": typed, "others": sorted(set(stored) - set(map(notes.tidy, tags)))}
    except UserError as error:
        if not request.htmx:
            raise
        context["problem"] = str(error)
    return (
        render(request, "validation/pilots/tagged.html", context | _counted(round))
        if request.htmx
        else go_back(request)
    )


def _search(round: Round, asked: QueryDict) -> list[notes.Note]:
    return notes.search(round, asked.get("q", ""), asked.get("tag", ""), untagged=bool(asked.get("untagged")))


def _counted(round: Round) -> dict[str, Any]:
    asked = [question.name for question in versions.current(round).questions]
    return {"round": round, "tags": notes.counts(round), "asked_names": asked}
