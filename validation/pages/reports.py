"""A record's report, the items behind its figures, and its downloads."""

from collections.abc import Callable, Sequence
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from accounts.access import LEADS, READERS, Request, project_view
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import JudgeConfig
from blindcheck.records.rows import Rows
from blindcheck.report import page as report_page
from labelling import rendering
from validation.downloads import download
from validation.models import Record
from validation.pages.inputs import chosen_question
from validation.pages.polling import render_polled
from validation.rounds import actions, disclosure, drafts, openings, progress, record_status
from validation.rounds.disclosure import Case
from validation.scoring import rechecks

PAGE_SIZE = 10


@project_view(*READERS)
@require_safe
def report(request: Request, record_id: int) -> HttpResponse:
    record = _find(request, record_id)
    if record.entrant.round.is_imported:
        return redirect(record.entrant.round)
    recheck = rechecks.latest(record)
    under_way = recheck.runs.order_by("pk") if recheck and recheck.moved is None else []
    runs = [progress.of_run(run, f"Re-check, pass {number}") for number, run in enumerate(under_way, 1)]
    calls = record.covered * record.entrant.judge.settings.calls_per_item
    context: dict[str, Any] = {"record": record, "recheck": recheck, "runs": runs, "calls": calls}
    if not request.htmx:
        summary, plots, now = record_status.check(record)
        disclosure.note_reading(request.user, record)
        cells = reverse("cell", args=[request.project.pk, record.pk])
        context |= report_page.context(summary, now, plots, cells) | {"status": now}
        context["newer"] = record.entrant.records.filter(pk__gt=record.pk).only("entrant").order_by("pk").last()
        context["extension"] = actions.extension(record.entrant.round)
        context["recheck_calls"] = calls * rechecks.passes(record)
    shape = "-".join(run.state for run in runs)
    return render_polled(request, shape, "validation/recheck_progress.html", "validation/report.html", context)


@project_view(*READERS)
@require_safe
def cell(request: Request, record_id: int) -> HttpResponse:
    """The items in one cell of the confusion matrix or, with no cell named, all on which the two disagree."""
    record = _find(request, record_id)
    if not record.entrant.round.history.opened:
        return _ask_to_open(request, record)
    number, name = _question(request, record)
    rows = _rows(record, name)
    calls = rows.own_judge
    gold, said = request.GET.get("gold"), request.GET.get("judge", "")
    if gold is None:
        title, chosen = "Where the judge's answer is not exactly the people's", calls.value != rows.gold
    elif gold in rows.classes and (said in rows.classes or not said):
        title = f"People said {gold}, and the judge {f'said {said}' if said else 'gave no answer'}"
        chosen = (rows.gold == rows.classes.index(gold)) & (calls.nominal == [*rows.classes, ""].index(said))
    else:
        raise Http404
    ids, crosses = (
        rows.column("id"),
        calls.positive != rows.positive,
    )  # Those count in the headline, so they come first.
    return _items(request, [record], [*ids[chosen & crosses], *ids[chosen & ~crosses]], title, number)


@project_view(*READERS)
@require_safe
def changes(request: Request, record_id: int, other_id: int, kind: str) -> HttpResponse:
    """The items that one judge fixed or broke, against another that was measured on the same labels."""
    record, other = _find(request, record_id), _find(request, other_id)
    same_labels = record.entrant.round_id == other.entrant.round_id
    if kind not in ("fixed", "broken") or not same_labels:
        raise Http404
    if not record.entrant.round.history.opened:
        return _ask_to_open(request, record)
    number, name = _question(request, record)
    new, old = (_right_by_id(_rows(each, name)) for each in (record, other))
    chosen = [key for key, right in new.items() if old.get(key, right) != right and right == (kind == "fixed")]
    title = "Items that the new version fixed" if kind == "fixed" else "Items that the new version broke"
    return _items(request, [record, other], chosen, title, number)


@project_view(*READERS)
@require_POST
def download_record(request: Request, record_id: int) -> HttpResponseBase:
    record, form = _find(request, record_id), request.POST.get("form", "")
    if form == "html":
        disclosure.note_reading(request.user, record)
        summary, plots, now = record_status.check(record)
        return download(iter([report_page.standalone(summary, now, plots)]), record.file_name, form)
    return download(disclosure.record_file(request.user, record, form), record.file_name, form)


@project_view(*LEADS)
@require_POST
def act(request: Request, record_id: int) -> HttpResponse:
    record = _find(request, record_id)
    if request.POST.get("do") == "confirm":
        messages.info(request, "This draft will draw only items that cannot have shaped the judge.")
        return redirect(drafts.copy(record.entrant.round, only=record.entrant.judge))
    steps = {"recheck": rechecks.start, "cancel-recheck": rechecks.cancel}
    if (do := request.POST.get("do", "")) not in steps:
        raise BadInput("A record can be confirmed or re-checked.")
    steps[do](actor=request.user, record=record)
    return redirect(record)


def case_list(
    request: Request, ids: Sequence[str], config: JudgeConfig, read: Callable[[Sequence[str]], list[Case]]
) -> dict[str, Any]:
    """One page of items. Only those on it are disclosed."""
    page: Page[str] = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))

    def context(case: Case) -> list[dict[str, str]]:
        columns = [column for column in config.fields.columns if column not in config.fields.candidates]
        return [_pane(column, case, rendering.render_context(column, case.fields[column])) for column in columns]

    def candidates(case: Case) -> list[dict[str, str]]:
        rendered = rendering.render_alike([case.fields[column] for column in config.fields.candidates])
        return [_pane(column, case, html) for column, html in zip(config.fields.candidates, rendered, strict=True)]

    cases = [(case, context(case), candidates(case)) for case in read(list(page))]
    return {"page": page, "cases": cases, "compares": config.compares}


def _pane(column: str, case: Case, html: str) -> dict[str, str]:
    return {"title": column, "text": case.fields[column], "html": html}


def _ask_to_open(request: Request, record: Record) -> HttpResponse:
    round = record.entrant.round
    if round.is_imported:
        raise Refused("This record is imported, and its items were not kept. Download its rows to see their ids.")
    context = {"record": record, "round": round, "left": max(round.dataset.size - openings.size(round), 0)}
    return render(request, "validation/open_round.html", context)


def _items(request: Request, records: list[Record], ids: list[str], title: str, question: int) -> HttpResponse:
    settings, asked = records[0].entrant.judge.settings, records[0].entrant.round.design.questions
    names = [each.name for each in asked] if len(asked) > 1 else []
    context = case_list(request, ids, settings, lambda shown: disclosure.cases(request.user, records, shown, question))
    return render(
        request,
        "validation/cases.html",
        context | {"title": title, "record": records[0], "questions": names, "question": names and names[question]},
    )


def _question(request: Request, record: Record) -> tuple[int, str]:
    """The place and the name of the question that was asked for, or of the first."""
    names = [question.name for question in record.entrant.round.design.questions]
    name = chosen_question(request, names)
    return names.index(name), name


def _rows(record: Record, question: str) -> Rows:
    if not record_status.check(record).status.intact:
        raise Refused("This record is not intact, so its rows cannot be relied on.")
    return Rows(record.parts()[question])


def _right_by_id(rows: Rows) -> dict[str, bool]:
    return dict(zip(rows.column("id"), (rows.own_judge.positive == rows.positive).tolist(), strict=True))


def _find(request: Request, record_id: int) -> Record:
    return get_object_or_404(record_status.records([request.project.pk]), pk=record_id)
