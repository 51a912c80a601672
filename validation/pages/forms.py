"""The steps of the set-up. Each form's `design()` gives what it changes in the draft."""

from typing import Any

from django import forms
from django.utils.text import capfirst

from blindcheck import files
from blindcheck.design import Guess
from blindcheck.errors import BadInput
from blindcheck.judges import parse_config
from judging.caps import Caps
from judging.forms import JudgeForm
from labelling import columns, importing
from validation.models import Round
from validation.rounds import drafts, registration

MODES = [
    ("pairwise", "Pairwise: which of two candidates is better?"),
    ("select", "Select: which of several candidates is best?"),
    ("grade", "Grade: how good is one response, given a reference?"),
    ("classify", "Classify: which grade fits one response, with no reference?"),
]
PARTS = [("", "Hidden"), ("context", "Context"), ("candidates", "To be judged"), ("reference", "Reference")]


class ColumnsForm(forms.Form):
    name = forms.CharField(
        label="Name of this validation", max_length=200, required=False, help_text="Annotators see it."
    )
    mode = forms.ChoiceField(label="What the judge does", choices=MODES, widget=forms.RadioSelect)

    def __init__(self, data: Any, draft: Round) -> None:
        self.rows, offered = importing.first_rows(draft.dataset), draft.dataset.columns
        design = draft.design
        chosen: dict[str, Any] = (
            vars(design.fields) | {"mode": design.mode} if design.fields else vars(columns.guess(offered, self.rows))
        )
        parts = {column: part for part in ("context", "candidates") for column in chosen[part]}
        parts |= {chosen["reference"]: "reference"} if chosen["reference"] else {}
        super().__init__(data, initial={"name": design.name, "mode": chosen["mode"]})
        self.columns = [*parts, *(column for column in offered if column not in parts)]
        for number, column in enumerate(self.columns):
            select = forms.Select(attrs={"aria-label": f"Use of {column}", "id": f"use-{number}"})
            self.fields[f"use:{column}"] = forms.ChoiceField(choices=PARTS, required=False, widget=select)
            self.initial[f"use:{column}"] = parts.get(column, "")

    def table(self) -> list[dict[str, Any]]:
        return [
            {
                "name": column,
                "field": self[f"use:{column}"],
                "examples": [(files.pick(row, column) or "")[:200] for row in self.rows[:2]],
                "warning": columns.warning(column, self.rows),
            }
            for column in self.columns
        ]

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        used = {part: [c for c in self.columns if self.cleaned_data[f"use:{c}"] == part] for part, _ in PARTS[1:]}
        if len(used["reference"]) > 1:
            raise forms.ValidationError("Only one column can be the reference. It may hold a list of accepted answers.")
        self.chosen = used | {"reference": next(iter(used["reference"]), None)}
        try:
            parse_config({"model": "any", "rubric": "any", "mode": self.cleaned_data["mode"], "fields": self.chosen})
        except BadInput as error:
            problem = str(error).partition(": ")[2].replace("of fields.candidates", "column(s) to be judged")
            raise forms.ValidationError(
                capfirst(problem.replace("fields.reference", "the reference").replace("needs the", "needs a"))
            ) from None
        return self.cleaned_data


class ImportedJudgeForm(JudgeForm):
    MAIN = ("verdicts", *JudgeForm.MAIN)
    field_order = ["verdicts"]

    verdicts = forms.FileField(
        help_text="A row per call, with the columns item_id, order, draw and verdict, and judge if there are several. "
        "You will not be asked to label the items whose verdicts you upload."
    )

    def __init__(self, *args: Any, several: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, imported=True, **kwargs)
        self.fields["model"].required = not several
        self.fields["model"].help_text = "If the file holds several judges, the one to take."
        if several:
            self.fields["model"].help_text += " Leave it empty to take them all, under the names that they have there."

    def clean_model(self) -> str:
        self.takes_all = not self.cleaned_data["model"]
        return self.cleaned_data["model"] or "any"


class AnnotatorsForm(forms.Form):
    annotator_ids = forms.TypedMultipleChoiceField(
        label="Annotators", coerce=int, widget=forms.CheckboxSelectMultiple, required=False
    )

    def __init__(self, *args: Any, project_id: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        people = list(drafts.annotators(project_id).values_list("pk", "username"))
        self.fields["annotator_ids"].choices = people  # type: ignore[attr-defined]
        self.fields["annotator_ids"].initial = [pk for pk, _ in people]


class PeopleForm(AnnotatorsForm):
    labels_per_item = forms.IntegerField(
        min_value=1,
        max_value=20,
        required=False,
        help_text="Leave it empty for two, or one if one person labels. Two show how far people agree with each other. "
        "A split goes to a third person, if there is one.",
    )
    guidelines = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 4, "dir": "auto"}),
        max_length=20_000,
        required=False,
        help_text="Optional Markdown, shown beside each item. The judge does not get it.",
    )

    def clean_annotator_ids(self) -> list[int]:
        if not self.cleaned_data["annotator_ids"]:
            raise forms.ValidationError("Choose at least one annotator. It can be you.")
        return self.cleaned_data["annotator_ids"]

    def design(self) -> dict[str, Any]:
        return self.cleaned_data


class SpotCheckForm(AnnotatorsForm):
    size = forms.IntegerField(label="Items to label", initial=100)


class PercentField(forms.FloatField):
    """Typed as a percentage, and kept as a share."""

    def __init__(self, label: str, least: float = 0, most: float = 100, **kwargs: Any) -> None:
        super().__init__(label=f"{label} (%)", min_value=least, max_value=most, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:g}" if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else round(percent / 100, 8)


class CapsForm(forms.Form):
    calls = forms.IntegerField(label="Cap on calls", min_value=0, max_value=10**12, required=False)
    tokens = forms.IntegerField(label="Cap on tokens", min_value=0, max_value=10**15, required=False)
    usd = forms.FloatField(label="Cap on dollars", min_value=0, max_value=10**9, required=False)

    def caps(self) -> Caps:
        return Caps(*(self.cleaned_data[name] for name in CapsForm.base_fields))


class PlanForm(CapsForm):
    CRITERIA = ("min_kappa", "min_sensitivity", "min_specificity", "max_swap", "ceiling_margin")
    OWN = ("min_per_class", "size", "stratified", "group_by", "growth", "seed", "whole_dataset")

    prevalence = PercentField("Positive items", 0.01, 99.99)
    sensitivity = PercentField("Positives it finds", 1)
    specificity = PercentField("Negatives it finds", 1)
    seconds = forms.FloatField(label="Seconds a label", min_value=0.1, max_value=100_000)

    min_kappa = forms.FloatField(label="Kappa, at least", min_value=0, max_value=1, required=False)
    min_sensitivity = PercentField("Sensitivity, at least", required=False)
    min_specificity = PercentField("Specificity, at least", required=False)
    max_swap = PercentField("Swap flips, at most", required=False)
    ceiling_margin = forms.FloatField(label="Kappa below people's, at most", min_value=0, max_value=1, required=False)

    min_per_class = forms.IntegerField(label="Items in each class, at least", min_value=50, max_value=10**6)
    size = forms.IntegerField(label="Items in all, at least", min_value=1, max_value=10**7, required=False)
    stratified = forms.TypedChoiceField(
        label="How to draw it",
        coerce=lambda value: value == "True",
        widget=forms.RadioSelect,
        required=False,
        empty_value=None,
        choices=[("", "As recommended"), (False, "Random"), (True, "Stratified by the first judge's calls")],
    )
    group_by = forms.ChoiceField(label="Also report figures by", required=False, help_text="Annotators do not see it.")
    growth = forms.FloatField(label="An extension multiplies the sample by", min_value=1.1, max_value=10)
    seed = forms.IntegerField(label="Seed of the sample", min_value=0, max_value=2**32 - 1)
    whole_dataset = forms.BooleanField(label="Judge the whole dataset, not only the sample", required=False)

    def __init__(self, data: Any, draft: Round) -> None:
        design = registration.written_out(draft).model_dump()
        own = {name: design[name] for name in self.OWN} | {"group_by": next(iter(design["group_by"]), "")}
        if not draft.design.guess and not draft.design.stratified:
            own["stratified"] = ""
        super().__init__(data, initial=design["guess"] | design["criteria"] | design["caps"] | own)
        choices = [("", "Nothing"), *((column, column) for column in draft.dataset.columns)]
        self.fields["group_by"].choices = choices  # type: ignore[attr-defined]
        if draft.design.labels < 2:
            del self.fields["ceiling_margin"]
        if not registration.can_check_swaps(draft):
            del self.fields["max_swap"]

    def design(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {name: given[name] for name in self.OWN} | {
            "guess": {name: given[name] for name in Guess.model_fields},
            "criteria": {name: given.get(name) for name in self.CRITERIA}
            | {"no_failing_segment": bool(given["group_by"])},
            "caps": vars(self.caps()),
        }
