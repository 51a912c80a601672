"""The guided set-up: items, judge, people, plan, start. Each step saves into the draft."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import actions as accounts
from accounts import links
from accounts.access import LEADS, Request, project_view
from accounts.forms import InviteForm
from accounts.models import Role, User
from blindcheck.errors import BadInput, UserError
from blindcheck.judges import MAX_FILE_BYTES, read_judge_file
from judging.forms import JudgeForm
from judging.models import Endpoint, Judge
from labelling import columns, importing, showing
from labelling.models import Dataset
from labelling.views import question
from validation.models import Round
from validation.pages.forms import ColumnsForm, ImportedJudgeForm, PeopleForm, PlanForm
from validation.pages.judges import new_judges, trial
from validation.pages.projects import chosen_dataset, posted_id, uploaded
from validation.rounds import drafts, planning, queue_sync, registration, uploads, versions
from validation.rules.history import State

Context = dict[str, Any]


@project_view(*LEADS)
@require_POST
def create(request: Request) -> HttpResponse:
    return _go(drafts.create(dataset=chosen_dataset(request)), "items")


@project_view(*LEADS)
def setup(request: Request, validation_id: int, step: str) -> HttpResponse:
    draft = get_object_or_404(Round.objects.of_project(request.project.pk), pk=validation_id)
    if step not in STEPS:
        raise Http404
    if draft.state != State.DRAFT:
        return redirect(draft)
    reachable = list(STEPS)[: list(STEPS).index(next_step(draft)) + 1]
    if step not in reachable:
        return _go(draft, reachable[-1])
    result = STEPS[step](request, draft)
    if isinstance(result, HttpResponse):
        return result
    steps = [(name, name in reachable) for name in STEPS]
    return render(request, f"validation/setup/{step}.html", {"draft": draft, "step": step, "steps": steps} | result)


def next_step(draft: Round) -> str:
    judged = draft.entrants.exists() and not drafts.awaiting_verdicts(draft)
    done = {
        "items": draft.design.mode,
        "judge": judged,
        "people": draft.design.annotator_ids,
        "plan": draft.design.guess,
    }
    return next((step for step, finished in done.items() if not finished), "start")


def _items(request: Request, draft: Round) -> Context | HttpResponse:
    if draft.dataset.state != Dataset.State.READY:
        return {}
    if request.htmx:  # The import that the page was watching has ended.
        return HttpResponse(headers={"HX-Refresh": "true"})
    if request.POST.get("do") == "dataset":
        drafts.set_dataset(draft, chosen_dataset(request))
        return _go(draft, "items")
    form = ColumnsForm(request.POST or None, draft)
    if not form.is_valid():
        others = request.project.datasets.filter(state=Dataset.State.READY).exclude(pk=draft.dataset_id)
        return {"form": form, "datasets": others.order_by("-pk")}
    drafts.set_fields(draft, name=form.cleaned_data["name"], mode=form.cleaned_data["mode"], fields=form.chosen)
    return _go(draft, "judge")


def _judge(request: Request, draft: Round) -> Context | HttpResponse:
    do, imported = request.POST.get("do"), "imported" in request.GET
    entered = [entrant.judge for entrant in draft.entrants.select_related("judge__endpoint")]
    chosen = posted_id(request, "judge")
    initial = JudgeForm.initial_for(entered[0].settings, model="") if entered else {}
    if do in ("remove", "change"):
        entrant = get_object_or_404(draft.entrants, judge=chosen)
        old = entrant.judge
        initial = JudgeForm.initial_for(old.settings, name=old.name, endpoint=old.endpoint_id)
        drafts.remove_judge(draft, entrant)
        if do == "remove":
            return _go(draft, "judge")
        imported = old.imported
    if do == "verdicts":
        judge = get_object_or_404(draft.entrants, judge=chosen).judge
        uploads.add_verdicts(actor=request.user, dataset=draft.dataset, judge=judge, upload=uploaded(request))
        return _go(draft, "judge")
    if do == "next":
        typed = request.FILES or request.POST.get("model") or request.POST.get("name")
        if not typed and request.POST.get("rubric", "").split() == initial.get("rubric", "").split():
            return _go(draft, "people")
        do = "add"
    if do == "reuse":
        drafts.add_judge(draft, get_object_or_404(Judge, project_id=draft.project_id, pk=chosen))
        return _go(draft, "judge")
    if do == "load":
        config = read_judge_file(uploaded(request).read(MAX_FILE_BYTES + 1), imported=imported).config
        drafts.require_columns(draft.dataset, config.fields.columns)
        drafts.set_fields(draft, name=draft.design.name, mode=config.mode, fields=config.canonical()["fields"])
        initial = JudgeForm.initial_for(config)

    submitted = (request.POST, request.FILES) if do in ("add", "another", "try") else ()
    make = partial(ImportedJudgeForm, several=True) if imported else JudgeForm
    form = make(*submitted, mode=draft.design.mode or "", columns=draft.fields.model_dump(mode="json"), initial=initial)
    if do == "try":
        return trial(request, form)
    if form.is_valid():
        try:
            for judge in new_judges(request, form, draft.dataset):
                drafts.add_judge(draft, judge)
            return _go(draft, "people") if do == "add" else redirect(request.get_full_path())
        except UserError as error:
            form.add_error(None, str(error))
    current = [family[-1] for family in versions.families(draft.project_id)]
    return {
        "form": form,
        "imported": imported,
        "entered": draft.entrants.select_related("judge__endpoint"),
        "awaiting": drafts.awaiting_verdicts(draft),
        "reusable": [
            j
            for j in current
            if j.endpoint and j not in entered and j.config["fields"] == draft.fields.model_dump(mode="json")
        ],
        "has_endpoints": Endpoint.objects.offered().exists(),
    }


def _people(request: Request, draft: Round) -> Context | HttpResponse:
    context: Context = {"days": links.LINK_DAYS}
    data = request.POST.copy()
    if data.get("do") == "invite":
        invite = InviteForm({"name": data.get("name"), "roles": [Role.ANNOTATOR]})
        if invite.is_valid():
            name = invite.cleaned_data["name"]
            if path := accounts.invite(actor=request.user, project=request.project, **invite.cleaned_data):
                context |= {"link": request.build_absolute_uri(path), "link_for": name}
            data.appendlist("annotator_ids", str(User.objects.get(username__iexact=name).pk))
        else:
            messages.error(request, f"That name cannot be used. {invite.errors['name'][0]}")
    saved = {name: getattr(draft.design, name) for name in PeopleForm.base_fields} if draft.design.annotator_ids else {}
    if draft.design.labels_per_item == min(2, len(draft.design.annotator_ids)):
        saved["labels_per_item"] = None  # The default, which follows the number of people.
    everyone = drafts.annotators(draft.project_id)
    blind = registration.still_blind(draft, [user.pk for user in everyone])
    saved["annotator_ids"] = [pk for pk in draft.design.annotator_ids or blind if pk in blind]
    context["barred"] = [user.username for user in everyone if user.pk not in blind]
    form = PeopleForm(data or None, project_id=draft.project_id, initial=saved)
    if form.is_valid() and data.get("do") != "invite":
        drafts.change(draft, **form.design())
        return _go(draft, "plan")
    return context | {"form": form}


def _plan(request: Request, draft: Round) -> Context | HttpResponse:
    form = PlanForm(request.POST or None, draft)
    design = form.design() if form.is_valid() else {}
    draft.design = draft.design.changed(design | {"stratified": False})  # Only to plan with.
    fresh = registration.fresh_count(draft)
    plan = None if form.errors else planning.plan(draft, registration.written_out(draft), fresh)
    if plan and form.is_valid() and not request.htmx:
        if design["stratified"] is None:
            design["stratified"] = plan.recommended == "stratified"
        drafts.change(draft, **design)
        return _go(draft, "start")
    context: Context = {"form": form, "plan": plan, "options": plan and [plan.random, plan.stratified]}
    context |= {
        "draft": draft,
        "fresh": fresh,
        "spends_all": plan and fresh - plan.stratified.pool < draft.goal.least_items,
    }
    return render(request, "validation/setup/planner.html", context) if request.htmx else context


def _start(request: Request, draft: Round) -> Context | HttpResponse:
    if request.method == "POST":
        registration.register(actor=request.user, draft=draft, shown=request.POST.get("shown"))
        return redirect(draft)
    try:
        registration.check(draft)
        obstacle = ""
    except BadInput as error:
        obstacle = str(error)
    fresh = registration.fresh_count(draft)
    design = registration.written_out(draft)
    queue, rows, plan = (
        queue_sync.queue_for(draft),
        importing.first_rows(draft.dataset),
        planning.plan(draft, design, fresh),
    )
    option = plan.stratified if design.stratified else plan.random
    fields = importing.fields(draft.dataset.items.get(position=0), queue.columns)
    return question(queue) | {
        "obstacle": obstacle,
        "design": design,
        "shown": registration.digest(draft),
        "warnings": list(filter(None, (columns.warning(column, rows) for column in queue.columns))),
        "item": showing.item_html(queue, fields, range(len(queue.candidates))),
        "option": option,
        "fresh": fresh,
        "titles": versions.titles(draft.project_id),
        "spend": planning.spend(draft, option),
        "people": User.objects.filter(pk__in=draft.design.annotator_ids).order_by("username"),
    }


def _go(draft: Round, step: str) -> HttpResponse:
    return redirect("setup", draft.project_id, draft.pk, step)


STEPS: dict[str, Callable[[Request, Round], Context | HttpResponse]] = {
    "items": _items,
    "judge": _judge,
    "people": _people,
    "plan": _plan,
    "start": _start,
}
