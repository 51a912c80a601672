"""The way into the workbench: a judge to work on, or a first one from a pilot's questions."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import LEADS, Request, project_view
from blindcheck.errors import UserError
from judging.models import DATABASE, Endpoint, Judge
from validation.models import Round
from validation.pages.projects import posted_id
from validation.pages.workbench.forms import ModelForm
from validation.rounds import versions
from validation.rules.history import State
from validation.workbench import editing, measures
from validation.workbench.matching import JudgeLabels


@project_view(*LEADS)
def choose(request: Request) -> HttpResponse:
    """It offers the pilot that `pilot` names, or else the newest. A lone judge that answers it opens at once."""
    project_id = request.project.pk
    judges = [family[-1] for family in reversed(versions.families(project_id))]
    finished = Round.objects.pilots(project_id).filter(state=State.FINISHED).order_by("-pk")
    if named := posted_id(request, "pilot"):
        pilot: Round | None = get_object_or_404(finished, pk=named)
    else:
        pilot = next((each for each in finished if editing.questions_of(each)), None)
    form = ModelForm(request.POST if request.method == "POST" else None)
    if pilot and form.is_valid():
        try:
            return redirect("judge-workbench", project_id, _first_judge(request, pilot, form).pk)
        except UserError as error:
            form.add_error(None, str(error))
    elif len(judges) == 1 and not (form.is_bound or "new" in request.GET) and (not pilot or _answers(judges[0], pilot)):
        return redirect("judge-workbench", project_id, judges[0].pk)
    context = {"judges": judges, "titles": versions.titles(project_id), "pilot": pilot, "form": form}
    context |= {"questions": pilot and editing.questions_of(pilot), "has_endpoint": Endpoint.objects.offered().exists()}
    return render(request, "validation/workbench/choose.html", context)


def _first_judge(request: Request, pilot: Round, form: ModelForm) -> Judge:
    with transaction.atomic(DATABASE):
        judge = editing.first_judge(actor=request.user, round=pilot, **form.cleaned_data)
        if JudgeLabels(judge).by_item():
            measures.measure(actor=request.user, judge=judge)
    return judge


def _answers(judge: Judge, pilot: Round) -> bool:
    labels = JudgeLabels(judge)
    return any(source.round == pilot for question in labels.config.asked for source in labels.sources(question))
