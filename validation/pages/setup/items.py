"""The first step: which columns the judge and the annotators see. It needs no visit if they can be guessed."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.utils.text import capfirst
from django_htmx.http import HttpResponseClientRedirect

from accounts.access import Request
from accounts.models import User
from blindcheck import files
from blindcheck.design import Choices
from blindcheck.errors import BadInput, UserError
from blindcheck.judges import Fields
from judging.question_forms import question_of
from labelling import columns, importing
from labelling.models import Dataset
from validation import dataset_uses, draft_files
from validation.models import Round
from validation.pages.forms import box
from validation.pages.inputs import given_dataset, ready_datasets
from validation.pages.setup.steps import Context, Step, address, go, next_step
from validation.rounds import drafts

MODES = [
    ("pairwise", "Pairwise: which of two candidates is better?"),
    ("select", "Select: which of several candidates is best?"),
    ("grade", "Grade: how good is one response, given a reference?"),
    ("classify", "Classify: which grade fits one response, with no reference?"),
]
PARTS = [("", "Hidden"), ("context", "Context"), ("candidates", "To be judged"), ("reference", "Reference")]
# The rules speak of a judge file's settings. This page has other words for them.
PAGE_WORDS = {
    "of fields.candidates": "column(s) to be judged",
    "needs fields.reference": "needs a reference",
    "remove fields.reference": "hide the reference",
    "`fields.candidates`": "the columns to be judged",
    "`fields.context`": "the context",
    "`fields.reference`": "the reference",
}


class ColumnsForm(forms.Form):
    name = box(forms.CharField, Choices, "name", "Name of this validation", help_text="Annotators see it.")
    id_column = forms.ChoiceField(required=False, help_text="Scores and exports carry these ids.")
    mode = forms.ChoiceField(label="What the judge does", choices=MODES, widget=forms.RadioSelect)

    def __init__(self, data: Any, draft: Round) -> None:
        dataset, design = draft.dataset, draft.design
        self.rows = importing.first_rows(dataset)
        chosen = design.fields or columns.guess(dataset.columns, self.rows)
        mode = chosen.mode if isinstance(chosen, columns.Guess) else design.mode
        parts = dict.fromkeys(chosen.context, "context") | dict.fromkeys(chosen.candidates, "candidates")
        parts |= {chosen.reference: "reference"} if chosen.reference else {}
        super().__init__(data, initial={"name": design.name, "mode": mode, "id_column": dataset.id_column})
        ids = [("", "Row numbers"), *((column, column) for column in dataset.columns)]
        self.fields["id_column"].choices = ids  # type: ignore[attr-defined]
        self.columns = [*parts, *(column for column in dataset.columns if column not in parts)]
        self.suspects = columns.verdicts(self.columns, self.rows)
        for number, column in enumerate(self.columns):
            select = forms.Select(attrs={"aria-label": f"Use of {column}", "id": f"use-{number}"})
            self.fields[f"use:{column}"] = forms.ChoiceField(choices=PARTS, required=False, widget=select)
            self.initial[f"use:{column}"] = parts.get(column, "")
        for column in self.suspects:
            self.fields[f"show:{column}"] = forms.BooleanField(required=False, initial=column in design.show_anyway)

    def table(self) -> list[dict[str, Any]]:
        return [
            {
                "name": column,
                "field": self[f"use:{column}"],
                "examples": [(files.pick(row, column) or "")[:200] for row in self.rows[:2]],
                "warning": columns.warning(column, self.rows),
                "consent": self[f"show:{column}"] if column in self.suspects else None,
            }
            for column in self.columns
        ]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        used = {part: [each for each in self.columns if given[f"use:{each}"] == part] for part, _ in PARTS[1:]}
        if len(used["reference"]) > 1:
            raise forms.ValidationError("Only one column can be the reference. It may hold a list of accepted answers.")
        chosen: dict[str, Any] = used | {"reference": next(iter(used["reference"]), None)}
        try:
            question_of(given["mode"], chosen)
        except BadInput as error:
            problem = str(error).partition(": ")[2]
            for theirs, ours in PAGE_WORDS.items():
                problem = problem.replace(theirs, ours)
            raise forms.ValidationError(capfirst(problem)) from None
        self.chosen = Fields(**chosen)
        self.show_anyway = [column for column in self.suspects if given[f"use:{column}"]]
        for column in self.show_anyway:
            if not given[f"show:{column}"]:
                problem = f"“{column}” looks like a verdict, a label or a score, which would sway the annotators."
                self.add_error(None, f"{problem} Hide it, or tick that it is to be shown all the same.")
        return given


def take_guessed_columns(actor: User, draft: Round) -> None:
    """Unless the lead has something to decide. The next step and the last one both show what was taken."""
    dataset = draft.dataset
    if draft.design.mode or dataset.state != Dataset.State.READY or dataset.id_note:
        return
    rows = importing.first_rows(dataset)
    guess = columns.guess(dataset.columns, rows)
    chosen: dict[str, Any] = {"context": guess.context, "candidates": guess.candidates}
    chosen["reference"] = guess.reference or None
    try:
        question_of(guess.mode, chosen)
    except BadInput:
        return
    fields = Fields(**chosen)
    if not any(columns.warning(column, rows) for column in fields.columns):
        drafts.set_fields(actor=actor, draft=draft, mode=guess.mode, fields=fields)


def page(request: Request, draft: Round) -> Context | HttpResponse:
    if draft.dataset.state != Dataset.State.READY:
        return {}
    if request.POST.get("do") == "wait":  # The import that the page was watching has ended.
        take_guessed_columns(request.user, draft)
        return HttpResponseClientRedirect(address(draft, next_step(draft)))
    if request.POST.get("do") == "dataset":
        dataset, is_new = given_dataset(request, needs=draft.fields.columns if draft.entrants.exists() else ())
        if is_new:
            draft_files.tie(dataset, draft)
        draft_files.replace(actor=request.user, draft=draft, dataset=dataset)
        return go(draft, "items")
    step, form = Step(request, draft, "items", _edited), ColumnsForm(request.POST or None, draft)
    if form.is_valid():
        try:
            _save(step, form)
            return step.saved()
        except UserError as error:
            form.add_error(None, str(error))
    return step.unsaved(form=form, datasets=ready_datasets(request).exclude(pk=draft.dataset_id))


def _edited(draft: Round) -> object:
    design = draft.design
    return draft.dataset_id, draft.dataset.id_column, design.name, design.mode, design.fields, design.show_anyway


def _save(step: Step, form: ColumnsForm) -> None:
    draft, actor, given = step.draft, step.request.user, form.cleaned_data
    waiting_before = len(drafts.awaiting_verdicts(draft))
    with step.saving():
        drafts.change(draft, name=given["name"], show_anyway=form.show_anyway)
        drafts.set_fields(actor=actor, draft=draft, mode=given["mode"], fields=form.chosen)
    if len(drafts.awaiting_verdicts(draft)) > waiting_before:
        messages.warning(step.request, "The columns have changed, so uploaded verdicts must be uploaded again.")
    dataset = draft.dataset
    if "id_column" in form.data and (given["id_column"] != dataset.id_column or dataset.id_note):
        dataset_uses.set_id_column(actor=actor, dataset=dataset, column=given["id_column"])
