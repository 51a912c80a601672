"""The questions as the desk lays them out. A step is one question, or a group shown as "tick all that apply"."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from labelling import keys, rendering
from labelling.asking import Asked
from labelling.models import Queue


class Choice(NamedTuple):
    key: str
    text: str
    description: str


class Box(NamedTuple):
    """A yes-or-no question in a group. `yes` is the place of the answer that a tick gives."""

    question: int
    key: str
    rubric: str
    description: str
    yes: int


class Step(NamedTuple):
    title: str
    question: int  # A group's first.
    rubric: str = ""
    choices: Sequence[Choice] = ()
    boxes: Sequence[Box] = ()

    def for_script(self) -> dict[str, Any]:
        """static/js/desk/questions.js describes this."""
        if self.boxes:
            questions, yes = [box.question for box in self.boxes], [box.yes for box in self.boxes]
            return {"questions": questions, "keys": [box.key for box in self.boxes], "yes": yes}
        return {"questions": [self.question], "keys": [choice.key for choice in self.choices]}


def of(queue: Queue) -> list[Step]:
    """A group stands where its first question does."""
    groups: dict[str, list[int]] = {}
    for index, question in enumerate(queue.asked):
        if _is_box(queue, question):
            groups.setdefault(question.group, []).append(index)

    steps = []
    for index, question in enumerate(queue.asked):
        if not _is_box(queue, question):
            steps.append(Step(title(question), index, rendering.render(question.rubric), choices(queue, question)))
        elif index == groups[question.group][0]:
            steps.append(Step(question.group, index, boxes=_boxes(queue, groups[question.group])))
    return steps


def title(question: Asked) -> str:
    return question.name.replace("_", " ")


def choices(queue: Queue, question: Asked) -> list[Choice]:
    """One for each button, in their order."""
    if question.is_note_only:
        return [Choice("Enter", "Save and go on", "")]
    texts = list(question.classes)
    descriptions = [question.descriptions.get(answer, "") for answer in question.answers()]
    if question.compares:
        count = len(queue.candidates)
        wins = "is better" if count == 2 else "is best"
        texts = [*(f"{letter} {wins}" for letter in ascii_uppercase[:count]), *("Tie" for _ in texts[count:])]
        descriptions[:count] = [""] * count  # What is said of a candidate would give away which one it is.
    if question.not_applicable:
        texts.append("Not applicable")
    return list(map(Choice, keys.for_answers(texts, last_is_none=question.not_applicable), texts, descriptions))


def _is_box(queue: Queue, question: Asked) -> bool:
    """A box is ticked or not, so a question with a third answer keeps its buttons."""
    return len(queue.asked) > 1 and bool(question.group) and not question.compares and len(question.answers()) == 2


def _boxes(queue: Queue, indexes: list[int]) -> list[Box]:
    boxes = []
    for index, key in zip(indexes, keys.IN_TURN, strict=False):
        question = queue.asked[index]
        # "Yes" need not be the answer that counts as a pass, nor the first.
        yes = int(question.classes[1].casefold() in ("yes", "true", "pass", "1"))
        description = question.descriptions.get(question.classes[yes], "")
        boxes.append(Box(index, key, rendering.render(question.rubric), description, yes))
    return boxes
