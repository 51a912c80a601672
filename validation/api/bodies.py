"""What requests hold. These give the types; the bounds are those of the pages' forms, which check every value."""

from collections.abc import Mapping
from typing import Any, Literal

from django import forms
from pydantic import BaseModel, ConfigDict, Field

from blindcheck.errors import BadInput
from judging import caps
from validation.pages.forms import CapsForm, PercentField


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Invitation(Body):
    name: str = Field(description="A username or, with single sign-on, an email address.")
    roles: list[Literal["lead", "annotator", "reviewer"]] = Field(description="They are added to any already held.")


class NewJudge(Body):
    config: dict[str, Any] = Field(description="The settings of a judge file. Its [endpoint] table is passed over.")
    endpoint_id: int
    name: str = Field("", description="By default, the model.")


class NextVersion(Body):
    config: dict[str, Any] = Field(description="All of its settings, not only those that change.")
    endpoint_id: int | None = Field(None, description="By default, as before.")
    name: str = Field("", description="By default, as before.")


class NewCaps(Body):
    """For each judge's run, over its whole life. One that is left out is no cap."""

    calls: int | None = None
    tokens: int | None = None
    usd: float | None = None

    def checked(self) -> caps.Caps:
        return caps.Caps(**cleaned(CapsForm.base_fields, self.model_dump()))


class NewCriteria(Body):
    """Shares from 0 to 1. One that is left out does not apply."""

    min_kappa: float | None = None
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    max_swap: float | None = None
    ceiling_margin: float | None = Field(None, description="How far kappa may lie below the annotators' own.")


class Guess(Body):
    """What you expect. It sizes a stratified sample's pool and the forecast of labels, and enters no figure."""

    prevalence: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    seconds: float | None = Field(None, description="For one label.")


class Design(Body):
    """What is left out, or null, stays as it is. In a new validation, that is the default of the pages."""

    name: str | None = Field(None, description="Annotators see it. By default, the dataset's.")
    annotator_ids: list[int] | None = Field(None, description="Members with the annotator role. By default, all.")
    labels_per_item: int | None = Field(None, description="By default two, or one if one person labels.")
    guidelines: str | None = Field(None, description="Markdown, shown beside each item. The judge does not get it.")
    criteria: NewCriteria | None = Field(None, description="By default, those that the pages offer. {} is none.")
    min_per_class: int | None = Field(None, description="Gold positives, and gold negatives, that a record needs.")
    size: int | None = Field(None, description="Labelled items that a record needs in all.")
    stratified: bool | None = Field(None, description="Draw by the first judge's calls, to find a rare class sooner.")
    group_by: str | None = Field(None, description="A column by which figures are also reported.")
    growth: float | None = Field(None, description="What an extension multiplies the sample by.")
    seed: int | None = Field(None, description="Of the sample. By default, a random one.")
    whole_dataset: bool | None = Field(None, description="Judge every item, not only the sample.")
    guess: Guess | None = None
    caps: NewCaps | None = None


class NewValidation(Design):
    """What is left out, or null, takes the default of the pages."""

    dataset_id: int
    judge_ids: list[int] = Field(description="They must have the same mode, fields and grades.")
    draft: bool = Field(False, description="Keep it as a draft. Otherwise it is registered, and starts at once.")


class Annotators(Body):
    annotator_ids: list[int] = Field(description="The whole roster. Labels that were given already are kept.")


class MoreItems(Body):
    dataset_id: int


class AnotherJudge(Body):
    judge_id: int


class Replacement(AnotherJudge):
    old_judge_id: int


class Steering(Body):
    step: Literal["pause", "resume", "fail-stuck"] = Field(description="Resuming also tries stuck items again.")
    caps: NewCaps | None = Field(None, description="On resuming, these replace all three caps.")


class Question(Body):
    config: dict[str, Any] = Field(description="A judge file's settings, or the `config` of a judge or a record.")
    project_id: int | None = Field(None, description="By default, every project in which you are lead or reviewer.")


class NewScoring(Body):
    record_id: int
    dataset_id: int
    model_column: str = Field("", description="Names the model that wrote each item. By default, it is guessed.")
    caps: NewCaps | None = None


class SpotCheck(Body):
    size: int = Field(description="Items to label.")
    annotator_ids: list[int]


def cleaned(fields: Mapping[str, forms.Field], values: Mapping[str, Any]) -> dict[str, Any]:
    """Each value, as the form's field of the same name takes it."""
    return {name: _clean(name, fields[name], value) for name, value in values.items()}


def valid(form: forms.Form) -> dict[str, Any]:
    for name, errors in form.errors.items():
        field = form.fields.get(name)
        if isinstance(field, PercentField):
            raise BadInput(f"`{name}` is a share, from {_share(field.min_value)} to {_share(field.max_value)}.")
        raise BadInput(f"`{name}`: {errors[0]}" if field else str(errors[0]))
    return form.cleaned_data


def typed(fields: Mapping[str, forms.Field], values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as a person would type them into the form: shares become percentages."""
    shares = {name for name, field in fields.items() if isinstance(field, PercentField)}
    return {name: 100 * value if name in shares and value is not None else value for name, value in values.items()}


def _clean(name: str, field: forms.Field, value: Any) -> Any:
    try:
        return field.clean(value)
    except forms.ValidationError as error:
        raise BadInput(f"`{name}`: {error.messages[0]}") from None


def _share(percent: Any) -> str:
    return f"{percent / 100:g}"
