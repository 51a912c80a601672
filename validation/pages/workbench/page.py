"""One version's workbench, on one of its questions."""

import hashlib
from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import urlencode

from accounts.access import LEADS, Request, project_view
from blindcheck.combine import Judgement
from blindcheck.errors import UserError
from blindcheck.judges import JudgeConfig
from blindcheck.questions import Question
from judging.code import offers
from judging.models import DATABASE, Judge, Run
from labelling import rendering
from labelling.showing import Pane
from validation.models import Measure, Round
from validation.pages import differences
from validation.pages.forms import posted_caps
from validation.pages.inputs import chosen_question, posted_id
from validation.pages.kept import forget_typed
from validation.pages.polling import render_polled
from validation.pages.workbench.forms import ModelForm, WordingForm, caps_form
from validation.rounds import actions, progress, versions
from validation.workbench import answers, cases, editing, matching, measures, onward, scores, suggestions
from validation.workbench.matching import JudgeLabels, Label

PAGE_SIZE = 10
TEMPLATES = ("validation/workbench/progress.html", "validation/workbench/page.html")


class Card(NamedTuple):
    case: cases.Case
    judgements: list[tuple[int, Judgement, bool]]  # Each with its judge's id, and whether it is right.
    context: list[Pane]
    candidates: list[Pane]


@project_view(*LEADS)
def page(request: Request, judge_id: int) -> HttpResponse:
    judge = find(request, judge_id)
    if judge.imported:  # Nothing here can ask it, so its next version is uploaded.
        return redirect(reverse("edit-judge", args=[request.project.pk, judge.pk], query=request.GET))
    question, family = question_of(request, judge), versions.family(judge)
    form = WordingForm(request.POST if request.method == "POST" else None, judge.settings, question)
    words = hashlib.sha256(editing.wording(judge.settings, question.name).encode()).hexdigest()[:16]
    kept_as = f"{request.user.pk}.workbench.{family[0].pk}.{words}"  # It stays the same when an example is pinned.
    if form.is_valid():
        try:
            return forget_typed(_save(request, judge, form), kept_as)
        except UserError as error:
            form.add_error(None, str(error))

    other = _against(request, judge, family)
    measure, other_measure = measures.of(judge), measures.of(other) if other else None
    context: dict[str, Any] = {"judge": judge, "latest": family[-1], "titles": versions.titles(request.project.pk)}
    context["under_way"] = [
        (each, progress.of_run(each.run, context["titles"][each.judge_id]))
        for each in (measure, other_measure)
        if each and each.is_under_way
    ]
    context["has_runner"] = judge.runs_code and offers.connected().filter(endpoint=judge.endpoint_id).exists()
    shape = "-".join([str(family[-1].pk), *(run.state for _, run in context["under_way"])])
    if not request.htmx:
        labels = JudgeLabels(judge)
        context |= {"form": form, "kept_as": kept_as, "question": question, "number": family.index(judge) + 1}
        context |= {"other": other, "earlier": family[: family.index(judge)][::-1]}
        context |= _about_labels(labels, question, measure) | _next_steps(labels, question, measure)
        context |= _results(request, labels, question, measure, other_measure)
        context["differences"] = other and differences.between(other, judge)
    return render_polled(request, shape, *TEMPLATES, context)


def find(request: Request, judge_id: int) -> Judge:
    return get_object_or_404(Judge, project_id=request.project.pk, pk=judge_id)


def question_of(request: Request, judge: Judge) -> Question:
    names = [question.name for question in judge.settings.asked]
    name = chosen_question(request, names)
    return judge.settings.asked[names.index(name)]


def url_of(judge: Judge, question: str, against: Judge | None = None) -> str:
    query: dict[str, Any] = {"question": question} if judge.settings.several else {}
    query |= {"against": against.pk} if against else {}
    return reverse("judge-workbench", args=[judge.project_id, judge.pk]) + (f"?{urlencode(query)}" if query else "")


def measure_edit(request: Request, new: Judge, old: Judge, question: Question) -> HttpResponse:
    """Measures both, so that they can be compared. If the old one is paused, the edit is likely to be its cure."""
    caps = posted_caps(request.POST)
    measures.measure_if_needed(actor=request.user, judge=new, caps=caps)
    if new == old or measures.paused([old]):
        return redirect(url_of(new, question.name))
    measures.measure_if_needed(actor=request.user, judge=old, caps=caps)
    return redirect(url_of(new, question.name, against=old))


def _save(request: Request, old: Judge, form: WordingForm) -> HttpResponse:
    """Whatever is refused leaves no version behind."""
    with transaction.atomic(DATABASE), transaction.atomic():
        new = editing.next_version(actor=request.user, judge=old, config=form.edited)
        if round_id := posted_id(request, "round"):
            round = get_object_or_404(Round.objects.of_project(request.project.pk), pk=round_id)
            actions.measure(actor=request.user, round=round, judge=new)
            return redirect(round)
        if request.POST.get("do") == "validate":
            return redirect(onward.validation_draft(new))
        return measure_edit(request, new, old, form.question)


def _against(request: Request, judge: Judge, family: list[Judge]) -> Judge | None:
    """The version that was asked for or, by default, the latest earlier one that has been measured."""
    earlier = family[: family.index(judge)]
    if chosen := [each for each in earlier if str(each.pk) == request.GET.get("against")]:
        return chosen[0]
    measured = set(Measure.objects.filter(judge__in=earlier).values_list("judge", flat=True))
    paused = measures.paused(earlier)
    return max(
        (each for each in earlier if each.pk not in paused),
        key=lambda each: (each.pk in measured, each.pk),
        default=None,
    )


def _about_labels(labels: JudgeLabels, question: Question, measure: Measure | None) -> dict[str, Any]:
    on, sources = labels.on(question), labels.sources(question)
    judged = set(measure.answers["item_ids"]) if measure and measure.answers else set()
    return {
        "labelled": len(on),
        "unmeasured": sum(each.item_id not in judged for each in on),
        "sources": sources,
        "peoples_question": sources[0].question if sources else None,
        "estimate": answers.estimate(labels.judge, [each.item_id for each in on]) if on else None,
        "examples": [
            (number, example, example.texts[labels.config.fields.candidates[0]])
            for number, example in enumerate(labels.config.examples, 1)
            if example in labels.config.examples_for(question)
        ],
        "takes_examples": editing.takes_examples(labels.config),
    }


def _next_steps(labels: JudgeLabels, question: Question, measure: Measure | None) -> dict[str, Any]:
    judge, caps = labels.judge, measure.run.caps if measure else measures.usual_caps(labels)
    made = suggestions.of_project(judge.project_id or 0).filter(judge=judge, question=question.name, dismissed=False)
    closed, model = onward.closed_validations(labels), onward.model_round(labels)
    return {
        "to_open": [each for each in (onward.closed_spot_check(labels), *closed) if each],
        "closed": [(each, onward.would_certify(each)) for each in closed if not onward.predates_alarm(each, judge)],
        "can_validate": model is not None,
        "needs_recent_items": model is not None and onward.predates_alarm(model, judge),
        "suggestions": made.defer("answers", "held_out").order_by("-pk")[:5],
        "writer_form": ModelForm(
            initial={"endpoint": judge.endpoint_id, "model": labels.config.model}, auto_id="writer_%s"
        ),
        "caps_form": caps_form(caps, "measure"),
        "writer_caps_form": caps_form(caps, "writer"),
    }


def _results(
    request: Request, labels: JudgeLabels, question: Question, measure: Measure | None, other: Measure | None
) -> dict[str, Any]:
    """The figures, and one page of items. Only those on it are disclosed."""
    if not (measure and (new := measures.answers_of(measure))):
        return {}
    values, cluster_of = new.on(labels.config.place_of(question.name)), new.cluster_of
    if not (judged := [each for each in labels.on(question) if each.item_id in values]):
        return {}
    context: dict[str, Any] = {"score": scores.score(question, judged, values, cluster_of), "answers": new}
    context["is_weighted"] = scores.is_weighted(judged)
    context["spent"] = progress.of_run(measure.run, "").detail
    lists, runs = {"mistakes": scores.mistakes(question, judged, values)}, [measure.run]
    if other and (old := measures.answers_of(other)):
        own = matching.counterpart(other.judge.settings, labels.config, question)
        before = old.on(other.judge.settings.place_of(own.name)) if own else {}
        if any(each.item_id in before for each in judged):
            context |= {"change": scores.change(question, judged, before, values, cluster_of), "old_answers": old}
            lists["fixed"] = scores.fixed(question, judged, before, values)
            lists["broken"] = scores.fixed(question, judged, values, before)
            runs.append(other.run)
    lists |= {"settled": labels.settled(question), "all": judged}
    show = request.GET["show"] if request.GET.get("show") in lists else "mistakes"
    listed: Page[Label] = Paginator(lists[show], PAGE_SIZE).get_page(request.GET.get("page"))
    shown = cases.read(request.user, labels, question, list(listed), runs)
    context |= {"counts": {name: len(each) for name, each in lists.items()}, "show": show, "page": listed}
    return context | {"cases": [_card(labels.config, question, case, runs) for case in shown]}


def _card(config: JudgeConfig, question: Question, case: cases.Case, runs: list[Run]) -> Card:
    texts, rivals = case.fields, config.fields.candidates
    others = [column for column in config.fields.columns if column not in rivals]
    formatted = rendering.render_alike([texts[column] for column in rivals])
    return Card(
        case=case,
        judgements=[
            (run.judge_id, judgement, scores.is_right(question, case.label.gold, judgement.value))
            for run, judgement in zip(runs, case.judgements, strict=True)
            if judgement
        ],
        context=[Pane(column, texts[column], rendering.render_context(column, texts[column])) for column in others],
        candidates=[Pane(column, texts[column], html) for column, html in zip(rivals, formatted, strict=True)],
    )
