"""What a lead can do at the workbench, other than editing the wording."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from accounts.access import LEADS, Request, project_view
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import JudgeConfig
from blindcheck.questions import Question
from judging.models import Judge
from validation.models import Round
from validation.pages import runners
from validation.pages.forms import posted_caps
from validation.pages.inputs import go_back, posted_id
from validation.pages.workbench.forms import ModelForm
from validation.pages.workbench.page import find, measure_edit, question_of, url_of
from validation.rounds import actions, decisions
from validation.workbench import cases, editing, measures, onward, suggestions
from validation.workbench.matching import JudgeLabels, Label


@project_view(*LEADS)
@require_POST
def act(request: Request, judge_id: int) -> HttpResponse:
    judge, actor = find(request, judge_id), request.user
    question = question_of(request, judge)
    match request.POST.get("do"):
        case "measure":
            measures.measure(actor=actor, judge=judge, caps=posted_caps(request.POST))
        case "open":
            actions.open_round(actor=actor, round=_validation(request))
            measures.measure_if_needed(actor=actor, judge=judge)
        case "correct":
            _correct(request, _label(request, JudgeLabels(judge), question))
        case "pin":
            labels = JudgeLabels(judge)
            (case,) = cases.read(actor, labels, question, [_label(request, labels, question)], runs=[])
            return _save(request, judge, question, editing.with_example(judge.settings, question, case))
        case "unpin":
            return _save(
                request, judge, question, editing.without_example(judge.settings, posted_id(request, "example"))
            )
        case "suggest":
            return _suggest(request, judge, question)
        case "add-code":
            new = runners.add_judge(request, after=judge)
            measures.measure_if_needed(actor=actor, judge=new)
            return redirect(url_of(new, new.settings.asked[0].name))
        case "validate":
            return redirect(onward.validation_draft(judge))
        case None if posted_id(request, "round"):
            actions.measure(actor=actor, round=(round := _validation(request)), judge=judge)
            return redirect(round)
        case _:
            raise BadInput("That is not something that can be done at the workbench.")
    return go_back(request)


def _validation(request: Request) -> Round:
    return get_object_or_404(Round.objects.of_project(request.project.pk), pk=posted_id(request, "round"))


def _label(request: Request, labels: JudgeLabels, question: Question) -> Label:
    item_id = posted_id(request, "item")
    for label in (*labels.on(question), *labels.settled(question)):
        if label.item_id == item_id:
            return label
    raise Refused("This item is no longer among the judge's open labels. Reload the workbench.")


def _correct(request: Request, label: Label) -> None:
    decisions.decide(
        actor=request.user,
        round=label.source.round,
        rank=label.item.rank,
        question=label.source.question.name,
        value=request.POST.get("value", ""),
        reason=request.POST.get("reason", ""),
        replaces=posted_id(request, "replaces"),
    )
    messages.success(request, "The label is corrected for the workbench. No record changes.")


def _save(request: Request, old: Judge, question: Question, config: JudgeConfig) -> HttpResponse:
    new = editing.next_version(actor=request.user, judge=old, config=config)
    return measure_edit(request, new, old, question)


def _suggest(request: Request, judge: Judge, question: Question) -> HttpResponse:
    form = ModelForm(request.POST)
    if not form.is_valid():
        raise BadInput("Choose an endpoint that is switched on, and name the model that is to write the suggestion.")
    caps = posted_caps(request.POST)
    made = suggestions.suggest(actor=request.user, judge=judge, question=question.name, caps=caps, **form.cleaned_data)
    return redirect("suggestion", request.project.pk, made.pk)
