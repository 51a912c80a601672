"""The guided set-up: items, judge, people, plan, start. Each step saves into the draft, and most need no visit."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.access import LEADS, Request, project_view
from validation import draft_files
from validation.models import Round
from validation.pages.inputs import given_dataset
from validation.pages.setup import items, judge, people, plan, start
from validation.pages.setup.steps import STEPS, go, next_step
from validation.rounds import drafts
from validation.rules.history import State

__all__ = ["create", "next_step", "setup"]

PAGES = dict(zip(STEPS, (items.page, judge.page, people.page, plan.page, start.page), strict=True))


@project_view(*LEADS)
@require_POST
def create(request: Request) -> HttpResponse:
    dataset, is_new = given_dataset(request)
    everyone = list(drafts.annotators(request.project.pk).values_list("pk", flat=True))
    draft = drafts.create(dataset=dataset, stop="when clear", annotator_ids=everyone if len(everyone) == 1 else [])
    if is_new:
        draft_files.tie(dataset, draft)
    items.take_guessed_columns(request.user, draft)
    return go(draft, next_step(draft))


@project_view(*LEADS)
@never_cache  # So that Back shows the draft as it is now.
def setup(request: Request, validation_id: int, step: str) -> HttpResponse:
    draft = get_object_or_404(Round.objects.of_project(request.project.pk), pk=validation_id)
    if step not in STEPS:
        raise Http404
    if draft.state != State.DRAFT:
        return redirect(draft)
    if request.POST.get("do") == "discard":
        draft_files.discard(actor=request.user, draft=draft)
        return redirect("project", request.project.pk)
    reachable = STEPS[: STEPS.index(next_step(draft)) + 1]
    if step not in reachable:
        return go(draft, reachable[-1])
    result = PAGES[step](request, draft)
    if isinstance(result, HttpResponse):
        return result
    context = {"draft": draft, "step": step, "steps": [(name, name in reachable) for name in STEPS]}
    context["file_goes_too"] = draft_files.goes_with(draft)
    return render(request, f"validation/setup/{step}.html", context | result)
