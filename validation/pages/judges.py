"""A project's judges: their versions, what each one measured, and the form for the next."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from accounts.access import LEADS, READERS, Request, project_view
from blindcheck.errors import Refused, UserError
from blindcheck.judges import to_toml
from blindcheck.records import whole
from judging import queries
from judging.judge_form import JudgeForm, UploadedJudgeForm
from judging.models import Judge
from judging.question_forms import QuestionForms
from labelling.models import Dataset
from validation.models import Record, Round
from validation.pages import differences
from validation.pages.inputs import posted_id
from validation.pages.kept import forget_typed
from validation.rounds import actions, disclosure, drafts, movements, planning, record_status, uploads, versions
from validation.rules.certifying import MOST_ATTEMPTS
from validation.rules.history import State
from validation.workbench import onward

ENDPOINT_HINT = """
# The commands `judge` and `score` also need to know where to call. This is no part of the judge's hash.
# [endpoint]
# base_url = "https://api.openai.com/v1"
# api_key_env = "OPENAI_API_KEY"
"""


@project_view(*READERS)
@require_safe
def judges(request: Request) -> HttpResponse:
    records = record_status.strongest_first(record_status.records([request.project.pk]))
    newest = {record.entrant.judge.hash: record for record in records.reverse()}
    disclosure.note_reading(request.user, *newest.values())
    rows = [(family[-1], len(family), newest.get(family[-1].hash)) for family in versions.families(request.project.pk)]
    moved = movements.reasons([record for *_, record in rows if record])
    return render(request, "validation/judges.html", {"rows": rows[::-1], "moved": moved})


@project_view(*READERS)
@require_safe
def judge(request: Request, judge_id: int) -> HttpResponse:
    family = versions.family(_find(request, judge_id))
    records = list(record_status.records([request.project.pk]).filter(entrant__judge__in=family))
    disclosure.note_reading(request.user, *records)
    titles = versions.titles(request.project.pk)
    history = [
        {
            "number": number,
            "judge": version,
            "changes": differences.between(before, version) if before else [],
            "records": [_measured(each, records, family, titles) for each in records if each.entrant.judge == version],
        }
        for number, (before, version) in enumerate(zip([None, *family], family, strict=False), 1)
    ]
    return render(request, "validation/judge.html", {"judge": family[-1], "history": history[::-1]})


@project_view(*READERS)
@require_safe
def judge_file(request: Request, judge_id: int) -> HttpResponse:
    disposition = content_disposition_header(True, "judge.toml") or ""
    config = _find(request, judge_id).settings
    text = to_toml(config) + ("" if config.code else ENDPOINT_HINT)
    return HttpResponse(text, content_type="application/toml", headers={"Content-Disposition": disposition})


@project_view(*LEADS)
def edit(request: Request, judge_id: int) -> HttpResponse:
    """Saves the next version and, if the judge has labels to be measured on, measures it."""
    old = _find(request, judge_id)
    if old.settings.code:
        messages.warning(request, "This judge is your own code. Edit it there, and add its next version here.")
        return redirect("runners", request.project.pk)
    recorded = Round.objects.filter(entrants__judge__in=versions.family(old), state=State.RECORDED)
    if wanted := posted_id(request, "validation"):
        recorded = recorded.filter(pk=wanted)
    round = recorded.order_by("pk").last()
    if round and not old.imported and onward.predates_alarm(round, old):
        round = None
    named = Round.objects.filter(pk=wanted, entrants__judge=old).first()
    mending = named if named and actions.replaceable(named).filter(judge=old).exists() else None
    shared: dict[str, Any] = {"mode": old.config["mode"], "columns": old.config["fields"]}
    questions = QuestionForms(request.POST or None, old.settings.asked, **shared)
    imported = old.imported and round is not None and "endpoint" not in request.GET
    form = (UploadedJudgeForm if imported else JudgeForm)(
        request.POST or None,
        request.FILES or None,
        questions=questions.cleaned,
        judge=old,
        saved=old.settings.asked,
        **shared,
    )
    do, kept_as, problems = request.POST.get("do"), f"{request.user.pk}.judge.{old.pk}.{old.hash}", []
    if do == "try":
        return trial(request, form, questions)
    if form.is_valid():
        try:
            return forget_typed(_improve(request, form, old, round, mending), kept_as)
        except UserError as refusal:
            problems.append(str(refusal))
    spend = round and old.endpoint and planning.estimates([old], round.dataset, round.history.covered)[0]
    context = {"form": form, "judge": old, "round": round, "spend": spend, "mending": mending}
    context |= {"questions": questions, "kept_as": kept_as, "problems": problems}
    context["certifies"] = round and not round.history.opened and round.history.attempts < MOST_ATTEMPTS
    return render(request, "validation/judge_edit.html", context)


def _improve(request: Request, form: JudgeForm, old: Judge, round: Round | None, mending: Round | None) -> HttpResponse:
    """Whatever is refused leaves no version behind."""
    do = request.POST.get("do")
    measured_in = mending or (round if do != "save" else None)
    if mending and [each.rubric for each in form.config.asked] != [each.rubric for each in old.settings.asked]:
        raise Refused("People are labelling by this judge's rubric, so its rubric must stay the same.")
    if measured_in:
        drafts.require_answers(measured_in, "this version", form.config)
    latest = versions.family(old)[-1]
    (new,) = new_judges(request, form, round.dataset if round else None, after=None if do == "separate" else old)
    try:
        if mending:
            actions.replace_judge(actor=request.user, round=mending, old=old, new=new)
        elif measured_in:
            actions.measure(actor=request.user, round=measured_in, judge=new)
            messages.success(request, "It is being measured on the same labels.")
    except UserError:
        if new != latest:
            uploads.discard_if_unused(new)
            Judge.objects.filter(pk=new.pk, entrants=None, runs=None, children=None).delete()
        raise
    return redirect(measured_in) if measured_in else redirect("judge", request.project.pk, new.pk)


def new_judges(request: Request, form: JudgeForm, dataset: Dataset | None, after: Judge | None = None) -> list[Judge]:
    """Saves what a valid form describes. Uploaded verdicts are on `dataset`."""
    given = form.cleaned_data
    shared: dict[str, Any] = {"actor": request.user, "config": form.config}
    if not (dataset and isinstance(form, UploadedJudgeForm)):
        where = {"project_id": request.project.pk, "endpoint": given["endpoint"]}
        return [versions.create(name=given["name"], after=after, **shared, **where)]
    shared |= {"dataset": dataset, "upload": given["verdicts"]}
    if form.takes_all:
        return uploads.import_every_judge(**shared)
    return [uploads.import_judge(name=given["name"], after=after, **shared)]


def trial(request: Request, form: JudgeForm, questions: QuestionForms) -> HttpResponse:
    """The exact prompt in each order, and one live call."""
    if form.imported:
        raise Http404
    context: dict[str, Any] = {"forms": [*(each for each in questions.forms if not each.is_left_out), form]}
    if form.is_valid():
        typed = {column: request.POST.get(f"try:{column}", "") for column in form.config.fields.columns}
        fields = typed if any(text.strip() for text in typed.values()) else None
        context["prompts"] = queries.prompts(form.config, fields)
        try:
            endpoint = form.cleaned_data["endpoint"]
            context["verdicts"] = versions.try_out(
                actor=request.user, config=form.config, endpoint=endpoint, fields=fields
            )
        except UserError as error:
            context["trouble"] = str(error)
    return render(request, "validation/trial.html", context)


def _measured(
    record: Record, family_records: list[Record], family: list[Judge], titles: dict[int, str]
) -> dict[str, Any]:
    """A record and, by question, its paired difference with the nearest earlier version that has the same labels."""
    summary, _, now = record_status.check(record)
    parts = whole.parts(summary) if now.intact else {}
    compared = {
        name: {each["name"]: each["against"] for each in part.get("comparison", [])} for name, part in parts.items()
    }
    earlier = [
        other
        for other in family_records
        if other.entrant.round_id == record.entrant.round_id
        and other.entrant.judge_id < record.entrant.judge_id
        and any(titles[other.entrant.judge_id] in judges for judges in compared.values())
    ]
    other = max(earlier, key=lambda each: (each.entrant.judge_id, each.look == record.look, each.pk), default=None)
    title = titles[other.entrant.judge_id] if other else None
    # Each question's part has the cost of all the calls on its items, so the one with the most items has the whole.
    costs = [each["cost"] for part in parts.values() for each in part["judges"] if each["name"] == part["judge"]]
    return {
        "record": record,
        "status": now,
        "cost": max(filter(None, costs), key=lambda cost: cost["calls"], default=None),
        "other": other,
        "other_version": other and family.index(other.entrant.judge) + 1,
        "leads": {name: _turned(judges[title]) for name, judges in compared.items() if title in judges},
    }


def _turned(against: dict[str, Any]) -> dict[str, Any]:
    """A record sets each other judge against its own. A version's page asks the other way round."""
    old = against["difference"]
    ends = {"estimate": "estimate", "lower": "upper", "upper": "lower"}
    difference = {end: None if old[source] is None else -old[source] for end, source in ends.items()}
    return {"difference": difference, "fixed": against["broken"], "broken": against["fixed"]}


def _find(request: Request, judge_id: int) -> Judge:
    return get_object_or_404(Judge, project_id=request.project.pk, pk=judge_id)
