from typing import Any

from django import forms

from blindcheck.design import NO_CLUSTERS
from labelling.models import Dataset
from validation.pages.forms import AnnotatorsForm, CapsForm, box
from validation.rules.comparing import USUAL_READINGS, Choices


class ReadingsForm(AnnotatorsForm):
    readings = box(
        forms.IntegerField,
        Choices,
        "readings",
        "Readings, at most",
        initial=USUAL_READINGS,
        help_text="Labelling stops sooner if the answer is clear.",
    )


class ChoicesForm(ReadingsForm, CapsForm):
    baseline_column = forms.ChoiceField(label="Column of its outputs")
    other_column = forms.ChoiceField(label="Column of its outputs")
    baseline_name = box(forms.CharField, Choices, "baseline_name", "Name, if not the file's or the column's")
    other_name = box(forms.CharField, Choices, "other_name", "Name, if not the file's or the column's")
    group_by = forms.MultipleChoiceField(label="Also report by", widget=forms.CheckboxSelectMultiple, required=False)
    cluster = forms.ChoiceField(label="Pairs belong together if they share", required=False)
    show_anyway = forms.MultipleChoiceField(
        label="Show annotators these columns, even if they seem to give something away",
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    def __init__(self, *args: Any, baseline: Dataset, other: Dataset, context: list[str], **kwargs: Any) -> None:
        super().__init__(*args, project_id=baseline.project_id, **kwargs)
        unread = [column for column in baseline.columns if column not in (*context, baseline.id_column)]
        outputs = [self.data.get(name) or self.initial.get(name) for name in ("baseline_column", "other_column")]
        offered = {
            "baseline_column": [("", "Choose…"), *_each(baseline.columns)],
            "other_column": [("", "Choose…"), *_each(other.columns)],
            "group_by": _each([column for column in unread if self.is_bound or column not in outputs]),
            "cluster": [("", "A usual id, or else the context"), (NO_CLUSTERS, "Nothing"), *_each(baseline.columns)],
            "show_anyway": _each([*context, *filter(None, outputs)]),
        }
        for name, choices in offered.items():
            self.fields[name].choices = choices  # type: ignore[attr-defined]

    def clean_group_by(self) -> list[str]:
        if len(self.cleaned_data["group_by"]) > 10:
            raise forms.ValidationError("Choose at most ten columns.")
        return self.cleaned_data["group_by"]

    def choices(self) -> Choices:
        given = {name: value for name, value in self.cleaned_data.items() if name in Choices.model_fields}
        return Choices(**given, caps={name: self.cleaned_data[name] for name in CapsForm.base_fields})


def _each(columns: list[str]) -> list[tuple[str, str]]:
    return [(column, column) for column in dict.fromkeys(columns) if len(column) <= 200]
