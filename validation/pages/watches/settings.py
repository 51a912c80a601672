"""Starting a watch, and changing what it does with each period."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import LEADS, Request, project_view
from blindcheck.design import BadChoice
from blindcheck.errors import UserError
from validation.models import Record, Watch
from validation.pages.forms import AnnotatorsForm, CapsForm, box
from validation.pages.inputs import posted_id
from validation.pages.watches.overview import find
from validation.rounds import record_status, versions
from validation.rules.watching import WatchSettings
from validation.scoring import rechecks
from validation.watches import actions, evidence


def _number(name: str, label: str, help_text: str, *, required: bool = False) -> Any:
    return box(forms.IntegerField, WatchSettings, name, label, help_text=help_text, required=required)


class SettingsForm(AnnotatorsForm, CapsForm):
    name = box(forms.CharField, WatchSettings, "name", "Name", required=True)
    size = _number("size", "Items to label in each period", "With more, a fall is found sooner.", required=True)
    labels_per_item = _number("labels_per_item", "Labels per item", "Empty: as many as in the validation.")
    label_days = _number("label_days", "Days to label a period", "Then it leaves the desks.", required=True)
    most_scored = _number("most_scored", "Most items to score", "Of more, a random sample. Empty: all of them.")
    recheck_days = _number("recheck_days", "Days between re-checks", "Empty: never.")
    keep_days = _number("keep_days", "Days to keep a period's text", "Its figures stay. Empty: for ever.")

    def choices(self) -> dict[str, Any]:
        chosen = dict(self.cleaned_data)
        caps = {name: chosen.pop(name) for name in CapsForm.base_fields}
        return chosen | {"caps": caps}


@project_view(*LEADS)
def new(request: Request) -> HttpResponse:
    """For the record that the address names, or else the one that is most likely meant."""
    records = actions.watchable(request.project.pk)
    if wanted := posted_id(request, "record"):
        record = get_object_or_404(record_status.records([request.project.pk]), pk=wanted)
    elif records:
        record = records[0]
    else:
        return redirect("watches", request.project.pk)
    create = partial(actions.create, actor=request.user, record=record)
    return _form(request, record, actions.offered(record), create, {"records": records})


@project_view(*LEADS)
def change(request: Request, watch_id: int) -> HttpResponse:
    watch = find(request, watch_id)
    save = partial(actions.change, actor=request.user, watch=watch)
    return _form(request, watch.record, watch.settings, save, {"watch": watch})


def _form(
    request: Request, record: Record, settings: WatchSettings, save: Callable[..., Watch], context: dict[str, Any]
) -> HttpResponse:
    initial = settings.model_dump(mode="json") | settings.caps.model_dump()
    data = request.POST if request.method == "POST" else None
    form = SettingsForm(data, initial=initial, project_id=request.project.pk)
    if form.is_valid():
        try:
            return redirect(save(**form.choices()))
        except BadChoice as error:
            form.add_error(error.name, error.problem)
        except UserError as error:
            form.add_error(None, str(error))
    judge = record.entrant.judge
    context |= {
        "form": form,
        "record": record,
        "judge": judge,
        "titles": versions.titles(request.project.pk),
        "can_alarm": bool(evidence.criteria(record)),
        "recheck_calls": record.covered * judge.settings.calls_per_item * rechecks.passes(record),
    }
    return render(request, "validation/watches/settings.html", context, status=400 if form.errors else 200)
