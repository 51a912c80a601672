"""Which of a project's questions a design asks. Labels and verdicts on one question leave the others alone."""

import hashlib
from collections.abc import Sequence

from blindcheck.design import Design
from blindcheck.judges import folded
from blindcheck.questions import UNNAMED, Question
from judging.models import Judge
from validation.models import Round, Wording
from validation.rounds import versions


def identified(draft: Round) -> Design:
    """The design, with each question's name and `known_as` written out.

    Neither new words under the same name, nor a new name for the same words, make another question.
    """
    design, known = draft.design, list(Wording.objects.filter(project_id=draft.project_id))
    asked = design.questions
    if len(asked) == 1 and design.question_name:
        asked = (asked[0].model_copy(update={"name": design.question_name}),)
    matches = [{each.question for each in known if _is_same(question, each)} for question in asked]
    # A new name with new words, in a later version of a judge, may be a question that seems to have gone.
    lineage = _lineage(draft) if known else set()
    gone = {each.question for each in known if each.judge_hash in lineage}.difference(*matches)
    # New words with no name may be a rewording of any earlier question.
    any_earlier = {each.question for each in known}
    questions = []
    for question, same in zip(asked, matches, strict=True):
        same = same or {folded(question.name), *(any_earlier if question.name == UNNAMED else gone)}
        questions.append(question.model_copy(update={"known_as": tuple(sorted(same))}))
    return design.model_copy(update={"questions": tuple(questions)})


def remember(round: Round, questions: Sequence[Question], judge: Judge | None = None) -> None:
    """For the round's own judges, or for one that is measured on its open labels. A pilot's go under an empty hash."""
    for judge_hash in [judge.hash] if judge else round.entrants.values_list("judge__hash", flat=True) or [""]:
        for question in questions:
            wording = {"name": question.name, "rubric_hash": _hash(question), "judge_hash": judge_hash}
            for name in question.known_as:
                Wording.objects.create(project_id=round.project_id, question=name, **wording)


def names(project_id: int) -> list[str]:
    """Those that leads have given to the project's questions."""
    return sorted(set(Wording.objects.filter(project_id=project_id).values_list("name", flat=True)) - {UNNAMED})


def _is_same(question: Question, earlier: Wording) -> bool:
    same_name = question.name != UNNAMED and folded(question.name).split() == folded(earlier.name).split()
    return same_name or earlier.rubric_hash == _hash(question)


def _lineage(draft: Round) -> set[str]:
    """The hashes of every version of the draft's judges."""
    entered = set(draft.entrants.values_list("judge", flat=True))
    families = [each for each in versions.families(draft.project_id) if any(judge.pk in entered for judge in each)]
    return {judge.hash for family in families for judge in family}


def _hash(question: Question) -> str:
    return hashlib.sha256(" ".join(question.rubric.casefold().split()).encode()).hexdigest()
