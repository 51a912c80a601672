"""A question as the labelling side knows it, and how a button's place stands for an answer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from blindcheck.questions import NOT_APPLICABLE, UNNAMED


class Asked(NamedTuple):
    """What annotators need of a `blindcheck.questions.Question`. It is read for every label, so it checks nothing."""

    rubric: str
    classes: Sequence[str]  # If it compares, the candidates' column names and perhaps "tie"; else the grades.
    name: str = UNNAMED
    compares: bool = False
    ordinal: bool = False
    not_applicable: bool = False
    descriptions: Mapping[str, str] = {}
    group: str = ""

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{field: stored[field] for field in cls._fields if field in stored})

    @property
    def scale(self) -> Sequence[str] | None:
        return self.classes if self.ordinal else None

    @property
    def is_note_only(self) -> bool:
        """With one answer there is nothing to choose. The answer only says that the note is done."""
        return len(self.classes) == 1

    def answers(self, shown: Sequence[int] = ()) -> list[str]:
        """In the order of the buttons: candidates in the order `shown`, and all else in its own."""
        answers = [*self.classes, NOT_APPLICABLE] if self.not_applicable else list(self.classes)
        if self.compares:
            answers[: len(shown)] = [answers[place] for place in shown]
        return answers
