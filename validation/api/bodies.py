"""What requests hold."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, create_model

from blindcheck import design
from judging import caps


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Invitation(Body):
    name: str = Field(description="A username or, with single sign-on, an email address.")
    roles: list[Literal["lead", "annotator", "reviewer"]] = Field(description="They are added to any already held.")


class NewJudge(Body):
    config: dict[str, Any] = Field(description="The settings of a judge file. Its [endpoint] table is passed over.")
    endpoint_id: int | None = Field(None, description="Left out for a judge that is your own code.")
    name: str = Field("", description="By default, the model.")


class NextVersion(Body):
    config: dict[str, Any] = Field(description="All of its settings, not only those that change.")
    endpoint_id: int | None = Field(None, description="By default, as before.")
    name: str = Field("", description="By default, as before.")


class NewCaps(design.Caps):
    """For each judge's run, over its whole life. One that is left out is no cap."""

    def checked(self) -> caps.Caps:
        return caps.Caps.of(self)


def _optional(model: type[BaseModel], name: str, **instead: Any) -> Any:
    """The model's own fields, with their bounds and descriptions, but each may be left out or null."""
    fields: dict[str, Any] = {}
    for key, field in model.model_fields.items():
        bounded: Any = Annotated[(field.annotation, *field.metadata)] if field.metadata else field.annotation
        fields[key] = (instead.get(key, bounded) | None, Field(None, description=field.description))
    return create_model(name, __base__=Body, __doc__=model.__doc__, **fields)


Guess = _optional(design.Guess, "Guess")
Choices = _optional(design.Choices, "Choices", guess=Guess, group_by=str | list[str])


class Design(Choices):  # type: ignore[misc, valid-type]
    """What is left out, or null, stays as it is. In a new validation, that is the default of the pages."""

    def changes(self, present: design.Design) -> dict[str, Any]:
        given = self.model_dump(include=set(design.Choices.model_fields), exclude_none=True)
        if "guess" in given and present.guess:
            given["guess"] = present.guess.model_dump() | given["guess"]
        return given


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
    step: Literal["pause", "resume", "fail-stuck", "retry-failed", "accept-failures"] = Field(
        description="Resuming also tries stuck items again. The last two are for a judge that is `failing`."
    )
    caps: NewCaps | None = Field(None, description="On resuming, these replace all three caps.")


class GateQuestion(Body):
    config: dict[str, Any] = Field(description="A judge file's settings, or the `config` of a judge or a record.")
    project_id: int | None = Field(None, description="By default, every project in which you are lead or reviewer.")
    questions: list[str] | None = Field(None, max_length=100, description="Those that must be met. By default, all.")


class RecordFile(Body):
    record_hash: str = Field(pattern="^[0-9a-f]{64}$")
    config_hash: str = Field(pattern="^[0-9a-f]{64}$")
    validated_at: AwareDatetime


class IdColumn(Body):
    id_column: str = Field(description="The column whose values are the items' ids. An empty one numbers the rows.")


class NewScoring(Body):
    record_id: int
    dataset_id: int
    model_column: str = Field("", description="Names the model that wrote each item. By default, it is guessed.")
    caps: NewCaps | None = None


class SpotCheck(Body):
    size: int = Field(description="Items to label.")
    annotator_ids: list[int]
