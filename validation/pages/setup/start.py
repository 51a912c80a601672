"""The last step: all that would be registered, and the button that registers exactly that."""

from django.http import HttpResponse
from django.shortcuts import redirect

from accounts.access import Request
from accounts.models import User
from blindcheck.errors import BadInput
from labelling import columns, importing, showing
from labelling.views import question
from validation.models import Round
from validation.pages.setup.steps import Context
from validation.rounds import drafts, planning, queue_sync, registration, versions


def page(request: Request, draft: Round) -> Context | HttpResponse:
    if request.method == "POST":
        registration.register(actor=request.user, draft=draft, shown=request.POST.get("shown"))
        return redirect(draft)
    with drafts.editing(draft):  # So that the digest is of the same design and judges as the page.
        shown, entrants = registration.digest(draft), list(draft.entrants.select_related("judge__endpoint"))
    try:
        registration.check(draft)
        obstacle = ""
    except BadInput as error:
        obstacle = str(error).replace(", or list it in `show_anyway`", "").replace("`annotator_ids`: ", "")
    fresh, design = registration.fresh_count(draft), registration.with_budget(draft, registration.written_out(draft))
    queue, rows = queue_sync.queue_for(draft), importing.first_rows(draft.dataset)
    plan = planning.plan(draft, design, fresh)
    option = plan.option(design.stratified, design.stop)
    fields = importing.fields(draft.dataset.items.get(position=0), queue.columns)
    return question(queue) | {
        "obstacle": obstacle,
        "design": design,
        "entrants": entrants,
        "shown": shown,
        "warnings": list(filter(None, (columns.warning(column, rows) for column in queue.columns))),
        "item": showing.item_html(queue, fields, range(len(queue.candidates))),
        "option": option,
        "fresh": fresh,
        "titles": versions.titles(draft.project_id),
        "spend": planning.spend(draft, option),
        "people": User.objects.filter(pk__in=draft.design.annotator_ids).order_by("username"),
    }
