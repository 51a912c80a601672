"""A project's watches, and one watch: whether its judge still holds, and its figures over time."""

import shlex
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from accounts.models import Role
from blindcheck.errors import BadInput
from blindcheck.records import words
from blindcheck.stats.criteria import Criteria
from validation.models import Period, Watch
from validation.pages.inputs import chosen_question, posted_id, uploaded
from validation.pages.polling import render_polled
from validation.pages.watches import plots
from validation.rounds import movements, progress, record_status, versions
from validation.rules.watching import NEAR_AN_ALARM, longest_step
from validation.scoring import rechecks
from validation.watches import actions, evidence, steps, timeline

PERIODS_ON_A_PAGE = 60
TONES = {"labelled": "good", "some labels missing": "warn", "labels missing": "warn", "failed": "bad"}


class PushForm(forms.Form):
    name = forms.CharField(label="Its name", max_length=100, required=False, help_text="Empty: its date.")
    date = forms.DateField(
        label="Its last day", required=False, help_text="Empty: today.", widget=forms.DateInput({"type": "date"})
    )


@project_view(*READERS)
@require_safe
def watches(request: Request) -> HttpResponse:
    found = list(actions.of_project(request.project.pk).annotate(pushed=Count("periods"), latest=Max("periods__date")))
    context = {
        "watches": found,
        "moved": movements.reasons(each.record for each in found),
        "titles": versions.titles(request.project.pk),
        "can_start": bool(actions.watchable(request.project.pk)),
    }
    return render(request, "validation/watches/list.html", context)


@project_view(*READERS)
@require_safe
def watch(request: Request, watch_id: int) -> HttpResponse:
    found = find(request, watch_id)
    busy = found.periods.filter(state__in=[Period.State.IMPORTING, Period.State.SCORING])
    runs = [
        (period, period.scoring and progress.of_run(period.scoring.run, f"Scoring {period.name}"))
        for period in busy.select_related("scoring__run__judge")
    ]
    context: dict[str, Any] = {"watch": found, "runs": runs}
    if not request.htmx:
        context |= _record_status(found) | _doubts(found) | _over_time(request, found) | {"form": PushForm()}
        context["people"] = len(actions.people(found))
        context["held_up"] = timeline.held_up(found) if Role.LEAD in request.roles else []
        server = request.build_absolute_uri("/").rstrip("/")
        options = ["--server", server, "--project", str(found.project_id), "--watch", found.name]
        context["push_options"] = shlex.join(options)
    shape = "-".join(f"{period.pk}{run.state if run else ''}" for period, run in runs)
    return render_polled(request, shape, "validation/watches/progress.html", "validation/watches/watch.html", context)


@project_view(*LEADS)
@require_POST
def act(request: Request, watch_id: int) -> HttpResponse:
    found = find(request, watch_id)
    if request.POST.get("do") == "delete":
        actions.delete(actor=request.user, watch=found)
        messages.success(request, f"The watch {found.name} is deleted.")
        return redirect("watches", request.project.pk)
    if period_id := posted_id(request, "remove"):
        actions.remove_period(actor=request.user, period=get_object_or_404(found.periods, pk=period_id))
        return redirect(found)
    form, before = PushForm(request.POST), found.periods.aggregate(newest=Max("pk", default=0))["newest"]
    if not form.is_valid():
        raise BadInput("Give the period a name of at most 100 characters, and a date such as 2026-03-31.")
    verdicts = uploaded(request, "verdicts") if "verdicts" in request.FILES else None
    period = actions.push(
        actor=request.user, watch=found, items=uploaded(request), verdicts=verdicts, **form.cleaned_data
    )
    if period.pk <= before:
        messages.info(request, f"These items are the period {period.name} already, so nothing was added.")
    return redirect(found)


def find(request: Request, watch_id: int) -> Watch:
    return get_object_or_404(actions.of_project(request.project.pk), pk=watch_id)


def _record_status(found: Watch) -> dict[str, Any]:
    summary, _, status = record_status.check(found.record)
    return {
        "status": status,
        "why_not": "" if status.holds else words.holding(summary, status).detail,
        "judge_title": versions.titles(found.project_id)[found.judge.pk],
        "recheck": rechecks.latest(found.record),
        "next_recheck": steps.next_recheck(found),
    }


def _doubts(found: Watch) -> dict[str, bool]:
    """What the latest periods give for not simply saying yes, whichever page of them is shown."""
    rows = timeline.describe(found, list(found.periods.defer("counts").reverse()[:PERIODS_ON_A_PAGE]))
    levels = [row.level for row in rows if row.level is not None]
    ended = [row.state for row in rows if "missing" in row.state or row.state == "labelled"]
    dates = [row.period.date for row in rows if row.state != "failed"]
    return {
        "is_near": bool(levels) and levels[0] >= NEAR_AN_ALARM,
        "lacks_labels": bool(ended) and ended[0] != "labelled",
        "is_overdue": bool(dates) and timezone.localdate() - dates[0] > longest_step(dates),
    }


def _over_time(request: Request, found: Watch) -> dict[str, Any]:
    """One question and one segment at a time, so the page costs the same however many there are."""
    names = [question.name for question in found.record.entrant.round.design.questions]
    question = chosen_question(request, names)
    segments = timeline.segments(found, question)
    segment = request.GET["segment"] if request.GET.get("segment") in segments else ""
    page = Paginator(found.periods.defer("counts").reverse(), PERIODS_ON_A_PAGE).get_page(request.GET.get("page"))
    rows = timeline.describe(found, list(page))[::-1]
    points = timeline.points(found).filter(period__in=[row.period for row in rows], question=question, segment=segment)
    stored = dict(points.values_list("period", "figures"))
    figures = [stored.get(row.period.pk, {}) for row in rows]

    watched = evidence.criteria(found.record)
    bounds = watched.get(question, Criteria()) if not segment else Criteria()
    newest_first = list(zip(rows, figures, strict=True))[::-1]
    context = {
        "questions": names if len(names) > 1 else [],
        "question": question,
        "segments": segments,
        "segment": segment,
        "page": page,
        "can_alarm": bool(watched),
        "unwatched": [name for name in names if name not in watched],
        "latest": next(((row.period, each) for row, each in newest_first if row.period.labelled and each), None),
        "table": [(row, TONES.get(row.state, ""), _cells(each)) for row, each in newest_first],
    }
    if not rows:
        return context
    frame = plots.frame(rows, found.alarm, longest_step(row.period.date for row in rows))
    placed = list(zip(frame.middles, rows, figures, strict=True))
    return context | {
        "frame": frame,
        "plots": [
            plots.plot("Pass rate", "corrected", placed),
            plots.plot("Agreement with the people", "agrees", placed),
            plots.plot("Fails caught", "specificity", placed, bounds.min_specificity),
            plots.plot("Passes passed", "sensitivity", placed, bounds.min_sensitivity),
        ],
    }


def _cells(figures: plots.Figures) -> list[str]:
    raw = words.percent(figures["raw"]["estimate"]) if "raw" in figures else "–"
    caught = figures.get("specificity")
    fails = f"{caught['x']} of {caught['n']}" if caught and caught["n"] else "–"
    return [plots.interval(figures.get("corrected")), raw, plots.interval(figures.get("agrees")), fails]
