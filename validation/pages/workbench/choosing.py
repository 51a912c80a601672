"""The way into the workbench: a judge to work on, or a first one from a pilot's questions."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import LEADS, Request, project_view
from blindcheck.errors import UserError
from judging.models import DATABASE, Endpoint, Judge
from validation.models import Round
from validation.pages.inputs import posted_id
from validation.pages.setup import endpoint as first_endpoint
from validation.pages.setup.endpoint import FirstEndpointForm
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
    if (endpoint_form := first_endpoint.form_for(request)) is not None:
        del form.fields["endpoint"]
    if pilot and form.is_valid() and (endpoint_form is None or endpoint_form.is_valid()):
        try:
            return redirect("judge-workbench", project_id, _first_judge(request, pilot, form, endpoint_form).pk)
        except UserError as error:
            form.add_error(None, str(error))
    is_offered = form.is_bound or "new" in request.GET
    if len(judges) == 1 and not is_offered and (pilot is None or _answers(judges[0], pilot)):
        return redirect("judge-workbench", project_id, judges[0].pk)
    context = {
        "judges": judges,
        "titles": versions.titles(project_id),
        "pilot": pilot,
        "questions": pilot and editing.questions_of(pilot),
        "form": form,
        "endpoint_form": endpoint_form,
        "has_endpoint": endpoint_form is not None or Endpoint.objects.offered().exists(),
    }
    return render(request, "validation/workbench/choose.html", context)


def _first_judge(request: Request, pilot: Round, form: ModelForm, endpoint_form: FirstEndpointForm | None) -> Judge:
    with transaction.atomic(DATABASE), transaction.atomic():
        endpoint = form.cleaned_data["endpoint"] if endpoint_form is None else endpoint_form.save(request)
        judge = editing.first_judge(
            actor=request.user, round=pilot, endpoint=endpoint, model=form.cleaned_data["model"]
        )
        measures.measure_if_needed(actor=request.user, judge=judge)
    return judge


def _answers(judge: Judge, pilot: Round) -> bool:
    labels = JudgeLabels(judge)
    return any(source.round == pilot for question in labels.config.asked for source in labels.sources(question))
