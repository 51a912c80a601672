"""The fourth step: the criteria and the sample, beside what they will take."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from accounts.access import Request
from blindcheck.design import NO_CLUSTERS, BadChoice, Choices, Criteria, Design, Guess
from blindcheck.errors import UserError
from blindcheck.questions import UNNAMED
from validation.models import Round
from validation.pages.forms import CapsForm, PercentField, box
from validation.pages.setup.steps import Context, Step
from validation.pilots import following
from validation.rounds import drafts, planning, questions, registration, sample_kind

CHOICES = ("min_per_class", "size", "stop", "budget", "group_by", "cluster", "growth", "seed", "whole_dataset")
EDITED = {*CHOICES, "stratified", "criteria", "guess", "by_question", "caps", "question_name"}


class QuestionPlanForm(forms.Form):
    """What can differ from question to question."""

    prevalence = box(PercentField, Guess, "prevalence", "Items that pass")
    specificity = box(PercentField, Guess, "specificity", "Fails it will catch")
    sensitivity = box(PercentField, Guess, "sensitivity", "Passes it will pass")
    min_specificity = box(PercentField, Criteria, "min_specificity", "Fails caught, at least")
    min_sensitivity = box(PercentField, Criteria, "min_sensitivity", "Passes passed, at least")
    min_kappa = box(forms.FloatField, Criteria, "min_kappa", "Kappa, at least")


class PlanForm(CapsForm, QuestionPlanForm):
    seconds = box(forms.FloatField, Guess, "seconds", "Seconds a reading", help_text="One person, on one item.")
    max_swap = box(
        PercentField, Criteria, "max_swap", "Flips, at most", help_text="Verdicts that change with the order shown."
    )
    ceiling_margin = box(
        forms.FloatField,
        Criteria,
        "ceiling_margin",
        "Kappa beside people's, within",
        help_text="Against how well people agree with each other.",
    )
    stop = forms.ChoiceField(
        label="When to stop",
        widget=forms.RadioSelect,
        required=False,
        choices=[("when clear", "When the answer is clear"), ("at each record", "At each record, to extend by hand")],
    )
    budget = box(forms.IntegerField, Choices, "budget", "Items to label, at most", help_text="By default, the plan's.")
    growth = box(forms.FloatField, Choices, "growth", "An extension multiplies the sample by")
    stratified = forms.TypedChoiceField(
        label="How to draw it",
        coerce=lambda value: value == "True",
        widget=forms.RadioSelect,
        required=False,
        empty_value=None,
        choices=[
            ("", "By whether passes or fails are rare"),
            (False, "Random"),
            (True, "Stratified by the first judge's calls"),
        ],
        help_text="A stratified sample finds the rare ones sooner, but waits for the judge and takes more calls.",
    )
    min_per_class = box(forms.IntegerField, Choices, "min_per_class", "Passes and fails, each at least")
    size = box(forms.IntegerField, Choices, "size", "Items in all, at least")
    group_by = forms.MultipleChoiceField(
        label="Also report figures by",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each value of such a column is a segment.",
    )
    no_failing_segment = forms.BooleanField(label="No segment clearly fails", required=False)
    cluster = forms.ChoiceField(
        label="Items belong together if they have",
        required=False,
        help_text="Such items, like several answers to one prompt, tell less than as many unrelated ones.",
    )
    seed = box(forms.IntegerField, Choices, "seed", "Seed of the sample")
    whole_dataset = forms.BooleanField(label="Judge the whole dataset, not only the sample", required=False)
    question_name = box(forms.CharField, Choices, "question_name", "If this is another question, give it a name")

    def __init__(self, data: Any, draft: Round, design: Design) -> None:
        """`design` is the draft's, written out."""
        assert design.guess and design.criteria
        self.saved = draft.design
        initial = draft.design.model_dump() | vars(design.guess) | vars(design.criteria) | vars(design.caps)
        if sample_kind.is_left_to_us(draft.design):
            initial["stratified"] = ""
        initial["no_failing_segment"] |= not design.group_by  # It comes on with the first segment column.
        super().__init__(data, initial=initial)
        self.fields["min_kappa"].help_text = "Agreement with people: 0 is chance, and 1 is perfect."
        named = [column for column in design.columns if column not in draft.dataset.columns]
        columns = [*draft.dataset.columns, *named]
        self.fields["group_by"].choices = [(column, column) for column in columns]  # type: ignore[attr-defined]
        self.fields["cluster"].choices = [  # type: ignore[attr-defined]
            ("", "the same context"),
            *((column, f"the same {column}") for column in columns if column != NO_CLUSTERS),
            (NO_CLUSTERS, "nothing: each stands alone"),
        ]
        if design.labels < 2:
            del self.fields["ceiling_margin"]
        if not registration.can_check_swaps(draft):
            del self.fields["max_swap"]
        several = len(design.questions) > 1
        self.asks_name = not several and draft.design.questions[0].name == UNNAMED
        self.by_question = {
            question.name: self._form_for(design, question.name, number)
            for number, question in enumerate(design.questions if several else ())
        }

    def _form_for(self, design: Design, name: str, number: int) -> QuestionPlanForm:
        """A box is empty where the question has what all have."""
        shared = self.initial
        own = vars(design.guess_for(name)) | vars(design.criteria_for(name))
        initial = {
            key: value for key, value in own.items() if key in QuestionPlanForm.base_fields and value != shared[key]
        }
        form = QuestionPlanForm(self.data if self.is_bound else None, prefix=f"q{number}", initial=initial)
        for field in form.fields.values():
            field.required, field.widget.attrs["placeholder"] = False, "as above"
        return form

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        for name, form in self.by_question.items():
            for field, errors in form.errors.items():
                self.add_error(None, f"“{form[field].label}” for “{name}”: {errors[0]}")
        if self.errors:
            return given
        given["no_failing_segment"] &= bool(given["group_by"])
        given["stop"] = given["stop"] or self.saved.stop
        if given["stop"] == "at each record" and not self.by_question:
            given["budget"] = None  # Its box is hidden.
        changes = {name: given[name] for name in CHOICES} | _plan_of(given)
        changes |= {"caps": vars(self.caps()), "stratified": bool(given["stratified"])}
        changes["follows_plan"] = ["stratified"] if given["stratified"] is None else []
        changes["by_question"] = {
            name: _plan_of(given | own)
            for name, form in self.by_question.items()
            if (own := {key: value for key, value in form.cleaned_data.items() if value is not None})
        }
        if "question_name" in self.data:
            changes["question_name"] = given["question_name"]
        try:
            self.design = self.saved.changed(changes)
        except BadChoice as error:
            self.add_error(error.name if error.name in self.fields else None, error.problem)
        return given


def _plan_of(given: dict[str, Any]) -> dict[str, Any]:
    return {
        "guess": {name: given[name] for name in Guess.model_fields},
        "criteria": {name: given.get(name) for name in Criteria.model_fields},
    }


def page(request: Request, draft: Round) -> Context | HttpResponse:
    step = Step(request, draft, "plan", lambda draft: draft.design.model_dump(include=EDITED))
    form = PlanForm(request.POST or None, draft, registration.written_out(draft))
    context = _forecast(draft, form) | {"form": form, "draft": draft}
    if request.htmx:
        return render(request, "validation/setup/planner.html", context)
    if form.is_valid():
        try:
            with step.saving():
                drafts.change(draft, **form.design.model_dump(include=EDITED | {"follows_plan"}))
            return step.saved()
        except UserError as error:
            form.add_error(None, str(error))
    return step.unsaved(
        **context, question_names=questions.names(draft.project_id), piloted=following.pass_rates(draft)
    )


def _forecast(draft: Round, form: PlanForm) -> Context:
    """For what is in the form, saved or not."""
    tried = Round.objects.get(pk=draft.pk)
    if form.is_valid():
        tried.design = form.design
    fresh = registration.fresh_count(tried)
    if form.errors:
        return {"fresh": fresh}
    design = registration.written_out(tried)
    plan = planning.plan(tried, design, fresh)
    follows = form["stratified"].value() in ("", None)
    stratified = sample_kind.stratifies(plan, design) if follows else design.stratified
    option = plan.option(stratified, design.stop)
    return {
        "plan": plan,
        "design": design,
        "fresh": fresh,
        "stratified": stratified,
        "option": option,
        "options": [plan.option(each, design.stop) for each in (False, True)],
        "spends_all": stratified and fresh - option.pool < tried.goal.least_items,
    }
