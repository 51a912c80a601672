"""A project's pilots, the front page of one, and what a lead can do from there."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from accounts.models import Role
from blindcheck.errors import BadInput
from validation import deleting
from validation.models import Round
from validation.pages.forms import posted_annotators, roster_form
from validation.pages.inputs import chosen_dataset, ready_datasets
from validation.pages.pilots.new import SizeAndPeopleForm
from validation.pages.pilots.shared import find
from validation.pages.polling import render_polled
from validation.pilots import agreement, following, notes, progress, results, starting, versions
from validation.rounds import waiting
from validation.rules.history import State


@project_view(*READERS)
@require_safe
def pilots(request: Request) -> HttpResponse:
    found = Round.objects.pilots(request.project.pk).select_related("pilot").order_by("-pk")
    context = {"pilots": [(round, starting.asked(round)) for round in found], "datasets": ready_datasets(request)}
    return render(request, "validation/pilots/list.html", context)


@project_view(*READERS)
@require_safe
def page(request: Request, pilot_id: int) -> HttpResponse:
    round = find(request, pilot_id)
    if round.state == State.FINISHED:
        return render_polled(request, round.state, "", "validation/pilots/finished.html", _finished(request, round))
    now = progress.of(round)
    context = {
        "round": round,
        "now": now,
        "absent": waiting.for_absent(round) if Role.LEAD in request.roles else None,
        "asked": starting.asked(round),
        "you_label": any(person.id == request.user.pk for person in now.people),
        "annotators_form": roster_form(round),
    }
    return render_polled(
        request, round.state, "validation/pilots/progress.html", "validation/pilots/running.html", context
    )


def _finished(request: Request, round: Round) -> dict[str, Any]:
    labels, found = results.labels(round), results.of(round)
    again = {"size": round.design.size, "annotator_ids": following.people(round)}
    context = {
        "round": round,
        "here": "overview",
        "labels": labels,
        "absent": [name for name, count in labels.counts.items() if not count],
        "results": found,
        "unsettled": sum(result.unsettled for result in found),
        "bar": agreement.BAR,
        "tags": notes.counts(round)[:8],
        "latest": versions.current(round),
        "later": Round.objects.pilots(round.project_id).filter(pilot__follows=round).order_by("pk"),
        "again_form": SizeAndPeopleForm(project_id=request.project.pk, initial=again),
        "datasets": ready_datasets(request),
    }
    if "pairs" in request.GET and labels.has_pairs:
        context["pairs"] = [(question, labels.pairs(number)) for number, question in enumerate(labels.questions)]
    return context


@project_view(*LEADS)
@require_POST
def act(request: Request, pilot_id: int) -> HttpResponse:
    round, actor = find(request, pilot_id), request.user
    match request.POST.get("do", ""):
        case "end":
            starting.end(actor=actor, round=round)
        case "annotators":
            starting.set_annotators(actor=actor, round=round, user_ids=posted_annotators(request))
            messages.success(request, "The annotators are saved.")
        case "again":
            again = SizeAndPeopleForm(request.POST, project_id=request.project.pk)
            if not again.is_valid():
                raise BadInput(" ".join(str(error) for errors in again.errors.values() for error in errors))
            dataset = chosen_dataset(request) if request.POST.get("dataset") else None
            return redirect(following.another_pilot(actor=actor, round=round, dataset=dataset, **again.cleaned_data))
        case "validate":
            return redirect(following.guided_draft(round))
        case "delete":
            deleting.delete_round(actor=actor, round=round)
            return redirect("pilots", request.project.pk)
        case _:
            raise BadInput("That is not something that can be done to this pilot.")
    return redirect(round)
