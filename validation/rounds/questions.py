"""Which of a project's questions a design asks. Labels and verdicts on one question leave the others alone."""

import hashlib

from blindcheck.design import Design
from blindcheck.questions import UNNAMED, Question
from validation.models import Wording


def identified(project_id: int, design: Design) -> Design:
    """The design, with each question's name and `known_as` written out."""
    known = list(Wording.objects.filter(project_id=project_id))
    asked = design.questions
    if len(asked) == 1 and design.question_name:
        asked = (asked[0].model_copy(update={"name": design.question_name}),)
    questions = tuple(each.model_copy(update={"known_as": _known_as(each, known)}) for each in asked)
    return design.model_copy(update={"questions": questions})


def remember(project_id: int, design: Design) -> None:
    for question in design.questions:
        for name in question.known_as:
            Wording.objects.create(
                project_id=project_id, name=question.name, rubric_hash=_hash(question), question=name
            )


def names(project_id: int) -> list[str]:
    """Those that leads have given to the project's questions."""
    return sorted(set(Wording.objects.filter(project_id=project_id).values_list("name", flat=True)) - {UNNAMED})


def _known_as(question: Question, known: list[Wording]) -> tuple[str, ...]:
    """Neither new words under the same name, nor a new name for the same words, make another question.

    New words with no name may be a rewording of any earlier question, so they are held against all of them.
    """
    named, rubric_hash = question.name != UNNAMED, _hash(question)
    same = {
        each.question for each in known if each.rubric_hash == rubric_hash or (named and each.name == question.name)
    }
    if not same:
        same = {question.name} if named else {UNNAMED, *(each.question for each in known)}
    return tuple(sorted(same))


def _hash(question: Question) -> str:
    return hashlib.sha256(" ".join(question.rubric.casefold().split()).encode()).hexdigest()
