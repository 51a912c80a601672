"""Boxes that take their bounds and defaults from the design, and the small forms that several pages share."""

from typing import Any

from django import forms
from pydantic import BaseModel

from accounts.access import Request
from blindcheck import design
from blindcheck.errors import BadInput
from judging.caps import Caps
from labelling.models import Annotator
from validation.models import Round
from validation.rounds import drafts


class PercentField(forms.FloatField):
    """Typed as a percentage, and kept as a share."""

    def __init__(self, *, label: str, min_value: float, max_value: float, **kwargs: Any) -> None:
        least, most = (float(f"{100 * bound:g}") for bound in (min_value, max_value))
        super().__init__(label=f"{label} (%)", min_value=least, max_value=most, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:g}" if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else round(percent / 100, 8)


def box(kind: type[forms.Field], section: type[BaseModel], name: str, label: str, **options: Any) -> Any:
    """A form field for one value of the design. It may be left empty if that is the value's default."""
    specified = section.model_fields[name]
    for rule in specified.metadata:
        for theirs, ours in {"ge": "min_value", "le": "max_value", "max_length": "max_length"}.items():
            if hasattr(rule, theirs):
                options[ours] = getattr(rule, theirs)
    options.setdefault("required", specified.default not in (None, ""))
    return kind(label=label, **options)


class AnnotatorsForm(forms.Form):
    annotator_ids = forms.TypedMultipleChoiceField(
        label="Annotators", coerce=int, widget=forms.CheckboxSelectMultiple, required=False
    )

    def __init__(self, *args: Any, project_id: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        people = list(drafts.annotators(project_id).values_list("pk", "username"))
        self.fields["annotator_ids"].choices = people  # type: ignore[attr-defined]
        self.fields["annotator_ids"].initial = [pk for pk, _ in people]


class SomeAnnotatorsForm(AnnotatorsForm):
    def clean_annotator_ids(self) -> list[int]:
        if not self.cleaned_data["annotator_ids"]:
            raise forms.ValidationError("Choose at least one annotator. It can be you.")
        return self.cleaned_data["annotator_ids"]


def roster_form(round: Round) -> AnnotatorsForm:
    """With those ticked who label in it now."""
    active = Annotator.objects.filter(queue=round.queue_id, state=Annotator.State.ACTIVE).values_list("user", flat=True)
    return AnnotatorsForm(project_id=round.project_id, initial={"annotator_ids": list(active)})


def posted_annotators(request: Request) -> list[int]:
    form = AnnotatorsForm(request.POST, project_id=request.project.pk)
    if not form.is_valid():
        raise BadInput("Only people with the annotator role in this project can label.")
    return form.cleaned_data["annotator_ids"]


class SpotCheckForm(AnnotatorsForm):
    size = forms.IntegerField(label="Items to label", initial=100)


class CapsForm(forms.Form):
    calls = box(forms.IntegerField, design.Caps, "calls", "Cap on calls")
    tokens = box(forms.IntegerField, design.Caps, "tokens", "Cap on tokens")
    usd = box(forms.FloatField, design.Caps, "usd", "Cap on dollars")

    def caps(self) -> Caps:
        return Caps(*(self.cleaned_data[name] for name in CapsForm.base_fields))


def posted_caps(data: Any) -> Caps | None:
    """None if the form had no such boxes."""
    form = CapsForm(data)
    if not form.is_valid():
        raise BadInput("A cap is a number from zero up. Leave it empty for no cap.")
    return form.caps() if "calls" in data else None
