"""Where a lead adds a judge that is the team's own code, makes a runner's token, and sees what is connected."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts import links
from accounts.access import LEADS, Request, project_view
from blindcheck.errors import BadInput
from blindcheck.judges import MAX_FILE_BYTES, read_judge_file
from judging.code import offers
from validation.rounds import versions


@project_view(*LEADS)
def runners(request: Request) -> HttpResponse:
    project, step = request.project, request.POST.get("do")
    if step == "add":
        _add_judge(request)
        return redirect("runners", project.pk)
    judges, titles = offers.code_judges(project.pk), versions.titles(project.pk)
    counts = dict(offers.connected().values_list("endpoint").annotate(count=Count("pk")))
    context = {
        "rows": [(judge, titles[judge.pk], counts.get(judge.endpoint_id, 0)) for judge in judges],
        "server": settings.URL or request.build_absolute_uri("/").rstrip("/"),
        "secret": links.create_runner_token(actor=request.user, project=project) if step == "token" else None,
    }
    return render(request, "validation/runner_list.html" if request.htmx else "validation/runners.html", context)


def _add_judge(request: Request) -> None:
    """A judge that runs the same function or command as an earlier one is its next version."""
    if not (upload := request.FILES.get("judge")):
        raise BadInput("Choose the file that `blindcheck run JUDGE.toml --describe` printed.")
    config, project_id = read_judge_file(upload.read(MAX_FILE_BYTES + 1)).config, request.project.pk
    if not config.code:
        raise BadInput("This judge file has no [code] table. Add such a judge while you set up a validation.")
    earlier = next((judge for judge in offers.code_judges(project_id) if judge.settings.model == config.model), None)
    judge = versions.create(
        actor=request.user,
        project_id=project_id,
        name=earlier.name if earlier else config.model,
        config=config,
        endpoint=offers.endpoint_for(project_id, config),
        after=earlier,
    )
    messages.success(request, f"{versions.titles(project_id)[judge.pk]} is added. Choose it in a validation.")
