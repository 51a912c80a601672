"""A question, and the [[questions]] table that states one."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from blindcheck.judges.rules import ReplyRule
from blindcheck.judges.sections import Name, Names, Prose, Section, folded

UNNAMED = "main"  # The name of a project's question until it has several.
NOT_APPLICABLE = "n/a"
MOST_QUESTIONS = 20


class Question(Section):
    name: Name = UNNAMED
    rubric: str = Field(min_length=1, max_length=100_000)
    classes: Names = Field(description="Its answers: grades in their order, or the candidates and perhaps a tie.")
    compares: bool = Field(False, description="Its answers name candidates, which are shown in a drawn order.")
    ordinal: bool = False
    positive: Names = Field(description="The answers that count as a pass.")
    not_applicable: bool = Field(False, description="Whether NOT_APPLICABLE is an answer too. It is not in `classes`.")
    descriptions: dict[str, str] = Field({}, description="What an answer means, by answer.")
    group: str = Field("", description="Yes-or-no questions in one group are shown together, as tick all that apply.")
    known_as: tuple[str, ...] = ()  # Set at registration: the project's questions that this one is, or may be.

    @classmethod
    def of_judge(cls, config: Any) -> "Question":
        """The first that a judge is asked."""
        return config.asked[0]

    @property
    def negative(self) -> tuple[str, ...]:
        return tuple(answer for answer in self.classes if answer not in self.positive)

    @property
    def answers(self) -> tuple[str, ...]:
        """All that a label or a verdict can be."""
        return (*self.classes, NOT_APPLICABLE) if self.not_applicable else self.classes


class QuestionTable(ReplyRule):
    """One [[questions]] table, as it was written."""

    name: Name
    rubric: Prose
    grades: Names = ()
    ordinal: bool = False
    positive: Names = ()
    not_applicable: bool = False
    descriptions: dict[Name, Prose] = {}
    group: str = Field(default="", max_length=200)

    @model_validator(mode="after")
    def _check_name(self) -> Self:
        if not self.name.isprintable():
            raise ValueError(f"the name {self.name!r} must be one line of visible text.")
        return self

    def question(self, candidates: tuple[str, ...]) -> Question:
        """With no grades, it is a choice between `candidates` if there are any. Raises ValueError if it is unsound."""
        compares = bool(candidates) and not (self.grades or self.group)
        if compares and self.ordinal:
            raise ValueError("a choice between candidates is no scale, so it cannot be `ordinal`.")
        classes = candidates if compares else self.grades or (("yes", "no") if self.group else ("pass", "fail"))
        answers = (*classes, NOT_APPLICABLE) if self.not_applicable else classes
        known = {folded(answer): answer for answer in answers}
        if "" in known or len(known) != len(answers) or len(classes) < 2:
            listing = ", ".join(answers)
            raise ValueError(f"the possible answers ({listing}) must be at least two, and differ by more than case.")
        for setting, named, allowed in (
            ("positive", self.positive, classes),
            ("descriptions", self.descriptions, answers),
        ):
            if unknown := [answer for answer in named if known.get(folded(answer)) not in allowed]:
                raise ValueError(f"`{setting}` names {unknown[0]!r}, which is not one of: {', '.join(allowed)}.")
        wanted = {known[folded(answer)] for answer in self.positive}
        if len(wanted) == len(classes):
            raise ValueError("`positive` names every possible answer. Leave at least one negative.")
        if self.group and len(classes) != 2:
            raise ValueError("a question in a `group` is ticked or not, so it takes exactly two `grades`.")
        described = {known[folded(answer)]: text for answer, text in self.descriptions.items()}
        return Question(
            name=self.name,
            rubric=self.rubric,
            classes=classes,
            compares=compares,
            ordinal=self.ordinal,
            positive=tuple(answer for answer in classes if answer in wanted) or classes[:1],
            not_applicable=self.not_applicable,
            descriptions={answer: described[answer] for answer in answers if answer in described},
            group=self.group,
        )


def table_for(question: Question) -> dict[str, Any]:
    """The [[questions]] table that states it, with its answers written out."""
    stated = {"ordinal", "not_applicable", "descriptions", "group"}
    return {
        "name": question.name,
        "rubric": question.rubric,
        "grades": [] if question.compares else list(question.classes),
        "positive": list(question.positive),
        **question.model_dump(include=stated, exclude_defaults=True),
    }


def settings_for(questions: Sequence[Question]) -> dict[str, Any]:
    """The settings of a judge that is asked these. One plain question goes at the top level."""
    tables = [table_for(question) for question in questions]
    match tables:
        case [only] if only["name"] == UNNAMED and not only.keys() & {"not_applicable", "descriptions", "group"}:
            return {setting: value for setting, value in only.items() if setting != "name"}
    return {"questions": tables}
