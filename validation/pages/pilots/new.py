"""Setting a pilot up, on one page."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from accounts.access import LEADS, Request, project_view
from blindcheck.design import Choices
from blindcheck.errors import UserError
from blindcheck.judges import Fields
from labelling.models import Dataset
from validation.models import Round
from validation.pages.forms import SomeAnnotatorsForm, box
from validation.pages.inputs import chosen_dataset, posted_id
from validation.pages.kept import forget_typed
from validation.pages.pilots.questions import GuidelinesForm, question_forms
from validation.pages.polling import render_polled
from validation.pages.setup.items import ColumnsForm
from validation.pilots import starting

KINDS = [("questions", "Answer questions"), ("notes", "Only write notes, to find out what the questions are")]


class SizeAndPeopleForm(SomeAnnotatorsForm):
    size = forms.IntegerField(
        label="Items",
        min_value=1,
        max_value=starting.MOST_ITEMS,
        initial=starting.DEFAULT_SIZE,
        help_text="Everyone labels all of them.",
    )


class PilotForm(GuidelinesForm, SizeAndPeopleForm):
    name = box(forms.CharField, Choices, "name", "Name of this pilot", help_text="Optional. Annotators see it.")
    kind = forms.ChoiceField(label="What people do", choices=KINDS, initial="questions", widget=forms.RadioSelect)


class PilotColumnsForm(ColumnsForm):
    """A validation's choice of columns. With no judge, the mode follows from them."""

    def __init__(self, data: Any, dataset: Dataset) -> None:
        super().__init__(data, Round(dataset_id=dataset.pk))
        for name in ("name", "id_column", "mode"):
            del self.fields[name]

    def used_as(self, part: str) -> list[str]:
        return [column for column in self.columns if self[f"use:{column}"].value() == part]

    def clean(self) -> dict[str, Any]:
        if not self.used_as("candidates"):
            raise forms.ValidationError("Choose the column that is to be judged.")
        self.cleaned_data["mode"] = starting.mode_of(self.used_as("candidates"), "".join(self.used_as("reference")))
        return super().clean()

    def fields_so_far(self) -> Fields:
        """Questions take their usual answers from the columns, also before those are valid."""
        return self.chosen if self.is_valid() else Fields(candidates=tuple(self.used_as("candidates")[:2]) or ("any",))


@project_view(*LEADS)
@never_cache
def page(request: Request) -> HttpResponse:
    if request.method == "POST" and "kind" not in request.POST:  # Only the items have been chosen so far.
        return redirect(f"{request.path}?dataset={chosen_dataset(request).pk}")
    if not posted_id(request, "dataset"):
        return redirect("pilots", request.project.pk)
    dataset = get_object_or_404(request.project.datasets, pk=posted_id(request, "dataset"))
    context: dict[str, Any] = {"dataset": dataset, "kept_as": f"{request.user.pk}.new-pilot.{dataset.pk}"}
    if dataset.state == Dataset.State.READY:
        data = request.POST or None
        columns, form = PilotColumnsForm(data, dataset), PilotForm(data, project_id=request.project.pk)
        notes_only = form["kind"].value() == "notes"
        questions = question_forms(None if notes_only else data, (), columns.fields_so_far())
        if form.is_valid() and columns.is_valid() and (notes_only or questions.cleaned):
            try:
                started = starting.start(
                    actor=request.user,
                    dataset=dataset,
                    fields=columns.chosen,
                    show_anyway=columns.show_anyway,
                    questions=list((questions.cleaned or {}).values()),
                    **{name: value for name, value in form.cleaned_data.items() if name != "kind"},
                )
                return forget_typed(redirect(started), context["kept_as"])
            except UserError as error:
                form.add_error(None, str(error))
        context |= {"columns": columns, "form": form, "questions": questions}
        context["problems"] = [*form.non_field_errors(), *columns.non_field_errors()]
    return render_polled(
        request, dataset.state, "validation/parts/importing.html", "validation/pilots/new.html", context
    )
