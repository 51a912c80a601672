"""Where a lead adds a judge that is the team's own code, makes a runner's token, and sees what is connected."""

from typing import NamedTuple

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts import links
from accounts.access import LEADS, Request, project_view
from blindcheck.errors import BadInput
from blindcheck.judges import MAX_FILE_BYTES, read_judge_file
from judging.code import offers
from judging.models import Judge
from validation.models import Round
from validation.pages.inputs import posted_id
from validation.rounds import actions, fitting, versions
from validation.rules.certifying import MOST_ATTEMPTS
from validation.rules.history import State
from validation.workbench import onward


class Use(NamedTuple):
    """A round of an earlier version, whose labels a code judge's newest version could take."""

    judge: Judge
    round: Round
    replaces: Judge | None  # The version there whose place it can take. With none, the round has its record.

    @property
    def certifies(self) -> bool:
        return not self.round.history.opened and self.round.history.attempts < MOST_ATTEMPTS


@project_view(*LEADS)
def runners(request: Request) -> HttpResponse:
    project, step = request.project, request.POST.get("do")
    if step == "add":
        add_judge(request)
        return redirect("runners", project.pk)
    if step == "use":
        return redirect(_use_labels(request))
    judges, titles = offers.code_judges(project.pk), versions.titles(project.pk)
    counts = dict(offers.connected().values_list("endpoint").annotate(count=Count("pk")))
    context = {
        "rows": [(judge, titles[judge.pk], counts.get(judge.endpoint_id, 0)) for judge in judges],
        "uses": [] if request.htmx else [(titles[use.judge.pk], use) for use in _uses(project.pk)],
        "server": settings.URL or request.build_absolute_uri("/").rstrip("/"),
        "secret": links.create_runner_token(actor=request.user, project=project) if step == "token" else None,
    }
    return render(request, "validation/runner_list.html" if request.htmx else "validation/runners.html", context)


def add_judge(request: Request, after: Judge | None = None) -> Judge:
    """It is the next version of `after` or, by default, of an earlier judge that runs the same function or command."""
    if not (upload := request.FILES.get("judge")):
        raise BadInput("Choose the file that `blindcheck run JUDGE.toml --describe` printed.")
    config, project_id = read_judge_file(upload.read(MAX_FILE_BYTES + 1)).config, request.project.pk
    if not config.code:
        raise BadInput("This judge file has no [code] table. Add such a judge while you set up a validation.")
    same_code = (judge for judge in offers.code_judges(project_id) if judge.settings.model == config.model)
    earlier = after or next(same_code, None)
    judge = versions.create(
        actor=request.user,
        project_id=project_id,
        name=earlier.name if earlier else config.model,
        config=config,
        endpoint=offers.endpoint_for(project_id, config),
        after=earlier,
    )
    has_use = after or any(use.judge == judge for use in _uses(project_id))
    further = "" if has_use else " Start its runner, and then choose it in a validation, or open Improve to try it."
    messages.success(request, f"{versions.titles(project_id)[judge.pk]} is added.{further}")
    return judge


def _uses(project_id: int) -> list[Use]:
    uses = []
    for *earlier, newest in versions.families(project_id):
        if not (earlier and newest.runs_code):
            continue
        rounds = Round.objects.of_project(project_id).filter(entrants__judge__in=earlier)
        for round in rounds.exclude(entrants__judge__hash=newest.hash).distinct().order_by("-pk"):
            old = actions.replaceable(round).filter(judge__in=earlier).first()
            can_measure = round.state == State.RECORDED and not onward.predates_alarm(round, newest)
            if (old or can_measure) and not fitting.problem(round.design, newest.settings):
                uses.append(Use(newest, round, old.judge if old else None))
    return uses


def _use_labels(request: Request) -> Round:
    judges = Judge.objects.filter(project_id=request.project.pk)
    round = get_object_or_404(Round.objects.of_project(request.project.pk), pk=posted_id(request, "validation"))
    judge = get_object_or_404(judges, pk=posted_id(request, "judge"))
    if old_id := posted_id(request, "replaces"):
        actions.replace_judge(actor=request.user, round=round, old=get_object_or_404(judges, pk=old_id), new=judge)
    else:
        actions.measure(actor=request.user, round=round, judge=judge)
    return round
