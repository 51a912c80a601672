"""The third step: who labels."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict

from accounts import actions as accounts
from accounts import links
from accounts.access import Request
from accounts.forms import InviteForm
from accounts.models import Role, User
from blindcheck.design import Choices
from blindcheck.errors import UserError
from judging.question_forms import text_box
from validation.models import Round
from validation.pages.forms import SomeAnnotatorsForm, box
from validation.pages.setup.steps import Context, Step
from validation.rounds import drafts, registration


class PeopleForm(SomeAnnotatorsForm):
    labels_per_item = box(
        forms.IntegerField,
        Choices,
        "labels_per_item",
        "Labels per item",
        help_text="Leave it empty for two, or one if one person labels. Two show how far people agree with each other. "
        "A split goes to a third person, if there is one.",
    )
    guidelines = box(
        forms.CharField,
        Choices,
        "guidelines",
        "Guidelines",
        widget=text_box(4),
        help_text="Optional Markdown, shown beside each item. The judge does not get it.",
    )


def page(request: Request, draft: Round) -> Context | HttpResponse:
    step, data = Step(request, draft, "people", _edited), request.POST.copy()
    invites = data.get("do") == "invite" or (data.get("do") == "save" and bool(data.get("name")))  # Or with Enter.
    context = _invite(request, data) if invites else {}
    everyone = drafts.annotators(draft.project_id)
    blind = registration.still_blind(draft, [user.pk for user in everyone])
    saved = _edited(draft) | {"annotator_ids": [pk for pk in draft.design.annotator_ids or blind if pk in blind]}
    if draft.design.labels_per_item == draft.design.changed({"labels_per_item": None}).labels:
        saved["labels_per_item"] = None  # The default, which follows the number of people.
    form = PeopleForm(data or None, project_id=draft.project_id, initial=saved)
    if form.is_valid():
        try:
            with step.saving():
                drafts.change(draft, **form.cleaned_data)
            if not invites:
                return step.saved()
            context["is_saved"] = True
        except UserError as error:
            form.add_error(None, str(error))
    barred = [user.username for user in everyone if user.pk not in blind]
    return step.unsaved(form=form, barred=barred, days=links.LINK_DAYS, **context)


def _edited(draft: Round) -> dict[str, Any]:
    return {name: getattr(draft.design, name) for name in PeopleForm.base_fields}


def _invite(request: Request, data: QueryDict) -> Context:
    """Ticks the new person in `data`."""
    invite = InviteForm({"name": data.get("name"), "roles": [Role.ANNOTATOR]})
    if not invite.is_valid():
        messages.error(request, f"That name cannot be used. {invite.errors['name'][0]}")
        return {"invited": data.get("name")}
    name = invite.cleaned_data["name"]
    path = accounts.invite(actor=request.user, project=request.project, **invite.cleaned_data)
    data.appendlist("annotator_ids", str(User.objects.get(username__iexact=name).pk))
    return {"link": request.build_absolute_uri(path), "link_for": name} if path else {}
