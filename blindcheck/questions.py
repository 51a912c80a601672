"""What people and judge are asked of an item. A question belongs to the people, and a judge is measured against it."""

from typing import Self

from pydantic import Field

from blindcheck.judges import JudgeConfig
from blindcheck.judges.judge import Name, Names, Section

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
    def of_judge(cls, config: JudgeConfig) -> Self:
        return cls(
            rubric=config.rubric,
            classes=config.classes,
            compares=config.compares,
            ordinal=config.ordinal,
            positive=config.positive_classes,
        )

    @property
    def negative(self) -> tuple[str, ...]:
        return tuple(answer for answer in self.classes if answer not in self.positive)

    @property
    def answers(self) -> tuple[str, ...]:
        """All that a label or a verdict can be."""
        return (*self.classes, NOT_APPLICABLE) if self.not_applicable else self.classes
