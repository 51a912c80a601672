"""The one specification of a validation's design: what can be chosen, within which bounds, and the defaults.

The set-up pages and the API both change a design through `Design.changed`.
"""

import secrets
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, field_validator

from blindcheck.errors import BadInput
from blindcheck.judges import Fields, folded
from blindcheck.judges.judge import Section
from blindcheck.questions import MOST_QUESTIONS, Question
from blindcheck.stats.criteria import OFFERED
from blindcheck.stats.planner import agreeing
from blindcheck.stats.sampling import MIN_PER_CLASS

NO_CLUSTERS = "none"


class BadChoice(BadInput):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"`{name}`: {problem}")
        self.name, self.problem = name, problem

    @classmethod
    def of(cls, error: ValidationError) -> Self:
        """Names the first value that cannot be used."""
        problem = error.errors()[0]
        name = [part for part in problem["loc"] if isinstance(part, str)][-1]
        return cls(name, problem["msg"].removeprefix("Value error, ") + ".")


def random_seed() -> int:
    return secrets.randbelow(10**9)


def _columns(value: Any) -> Any:
    return [value] * bool(value) if isinstance(value, str) else value


class Criteria(Section):
    """Shares from 0 to 1. One that is left out does not apply."""

    min_kappa: float | None = Field(None, ge=0, le=1)
    min_sensitivity: float | None = Field(None, ge=0, le=1)
    min_specificity: float | None = Field(None, ge=0, le=1)
    max_swap: float | None = Field(None, ge=0, le=1)
    ceiling_margin: float | None = Field(None, ge=0, le=1, description="How far kappa may lie below the people's own.")
    no_failing_segment: bool = Field(False, description="No segment of `group_by` may clearly fail.")


class Guess(Section):
    """What you expect. It sizes a stratified sample's pool and the forecast of labels, and enters no figure."""

    prevalence: float = Field(0.5, ge=0.0001, le=0.9999)
    sensitivity: float = Field(0.9, ge=0.01, le=1)
    specificity: float = Field(0.9, ge=0.01, le=1)
    seconds: float = Field(30, ge=0.1, le=100_000, description="For one label.")


class QuestionChoices(Section):
    """What differs for one of several questions. What is left out is the design's own."""

    criteria: Criteria | None = None
    guess: Guess | None = None


class Caps(Section):
    """For each judge's run, over its whole life. One that is left out is no cap."""

    calls: int | None = Field(None, ge=0, le=10**12)
    tokens: int | None = Field(None, ge=0, le=10**15)
    usd: float | None = Field(None, ge=0, le=10**9)


class Choices(Section):
    """All of a design that does not follow from its judges."""

    name: str = Field("", max_length=200, description="Annotators see it. Without one, leads see the dataset's.")
    question_name: str = Field(
        "", max_length=200, description="Give one if the project has validated another question on the same items."
    )
    annotator_ids: tuple[int, ...] = Field((), max_length=1000, description="Members with the annotator role.")
    labels_per_item: int | None = Field(None, ge=1, le=20, description="By default two, or one if one person labels.")
    guidelines: str = Field("", max_length=20_000, description="Markdown, shown to people and not to the judge.")
    criteria: Criteria | None = Field(None, description="By default, those that the pages offer. {} is none.")
    min_per_class: int = Field(
        MIN_PER_CLASS, ge=MIN_PER_CLASS, le=10**6, description="Gold passes, and gold fails, that a record needs."
    )
    size: int | None = Field(None, ge=1, le=10**7, description="Labelled items that a record needs in all.")
    stratified: bool = Field(False, description="Draw by the first judge's calls, to find a rare class sooner.")
    group_by: Annotated[tuple[str, ...], BeforeValidator(_columns)] = Field(
        (), max_length=10, description="A column, or several, by which figures are also reported."
    )
    cluster: str = Field(
        "",
        max_length=200,
        description='The column that says which items belong together, or "none". '
        "By default, those with the same context do.",
    )
    stop: Literal["when clear", "at each record"] = Field(
        "at each record",
        description="Labelling can go on by itself until the answer is clear, or stop for you to extend it by hand.",
    )
    budget: int | None = Field(
        None, ge=100, le=10**7, description="The most items to label when it goes on by itself. By default, the plan's."
    )
    growth: float = Field(2, ge=1.1, le=10, description="What an extension multiplies the sample by.")
    seed: int = Field(default_factory=random_seed, ge=0, lt=2**32, description="Of the sample. By default, random.")
    whole_dataset: bool = Field(False, description="Judge every item, not only the sample.")
    guess: Guess | None = None
    by_question: dict[str, QuestionChoices] = Field(
        {}, max_length=MOST_QUESTIONS, description="Criteria and guesses for single questions, by their names."
    )
    caps: Caps = Caps()
    show_anyway: tuple[str, ...] = Field(
        (), max_length=200, description="Columns that look like verdicts, and that annotators are to see all the same."
    )

    @field_validator("name", "question_name", "guidelines", "cluster", "group_by", "show_anyway")
    @classmethod
    def _storable(cls, value: Any) -> Any:
        if "\0" in "".join(value):
            raise ValueError("it holds a NUL character")
        return value

    @field_validator("annotator_ids", "group_by")
    @classmethod
    def _each_once(cls, values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(values))


class Design(Choices):
    """Registration writes the defaults out, and from then on it never changes."""

    mode: Literal["grade", "classify", "pairwise", "select"] | None = None
    fields: Fields | None = None
    follows_plan: tuple[str, ...] = ()  # The choices that the lead left to the plan, so they change with the guesses.
    questions: tuple[Question, ...] = Field((), max_length=MOST_QUESTIONS)

    @field_validator("questions")
    @classmethod
    def _named_apart(cls, questions: tuple[Question, ...]) -> tuple[Question, ...]:
        names = [folded(question.name) for question in questions]
        for question in questions:
            if names.count(folded(question.name)) > 1:
                raise ValueError(f"Two questions are named “{question.name}”. Give each a name of its own")
        return questions

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Raises BadChoice, which names the first value that cannot be used."""
        still_follows = [name for name in self.follows_plan if name not in changes]
        try:
            return self.model_validate(self.model_dump() | {"follows_plan": still_follows} | dict(changes))
        except ValidationError as error:
            raise BadChoice.of(error) from None

    @property
    def labels(self) -> int:
        """The labels that each item gets, before any tie-break."""
        return self.labels_per_item or max(min(2, len(self.annotator_ids)), 1)

    @property
    def known_as(self) -> list[str]:
        return sorted({name for question in self.questions for name in question.known_as})

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads beyond the judge's own."""
        return (*self.group_by, *([self.cluster] if self.cluster not in ("", NO_CLUSTERS) else []))

    @property
    def cluster_columns(self) -> tuple[str, ...]:
        """Items belong together if they are the same in all of these."""
        if self.cluster == NO_CLUSTERS or not self.fields:
            return ()
        return (self.cluster,) if self.cluster else self.fields.context

    def guess_for(self, question_name: str) -> Guess:
        return self.by_question.get(question_name, QuestionChoices()).guess or self.guess or Guess()

    def criteria_for(self, question_name: str) -> Criteria | None:
        """None only in a draft that takes the offered criteria."""
        return self.by_question.get(question_name, QuestionChoices()).criteria or self.criteria

    def with_offered_criteria(self, *, can_check_swaps: bool) -> Self:
        """Kappa's bound can follow each guess. Otherwise a rare class would fail a judge that meets both rates."""
        follows_guess = "min_kappa" in self.follows_plan

        def offered(guess: Guess | None) -> Criteria:
            found = agreeing(OFFERED, guess.prevalence) if guess and follows_guess else OFFERED
            bounds = {name: bound for name, bound in vars(found).items() if can_check_swaps or name != "max_swap"}
            return Criteria.model_validate(bounds | {"no_failing_segment": bool(self.group_by)})

        by_question = dict(self.by_question)
        for name, own in self.by_question.items():
            if follows_guess and own.guess and not own.criteria:
                by_question[name] = QuestionChoices(criteria=offered(own.guess), guess=own.guess)
        return self.model_copy(update={"criteria": offered(self.guess), "by_question": by_question})
