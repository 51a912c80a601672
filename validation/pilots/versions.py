"""Versions of a pilot's questions and guidelines. Later rounds get the latest, and the pilot keeps its own."""

from collections.abc import Sequence
from typing import NamedTuple

from accounts.models import User
from blindcheck.design import Design
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import folded
from blindcheck.questions import Question
from validation.models import Round
from validation.pilots import starting
from validation.rounds import events, queue_sync
from validation.rounds import questions as wordings
from validation.rules.history import Act


class Version(NamedTuple):
    number: int
    questions: tuple[Question, ...]  # None at all while the team only takes notes.
    guidelines: str
    who: str = ""  # Empty for the one that the pilot started with.


def history(round: Round) -> list[Version]:
    """Oldest first."""
    versions = [Version(round.pilot.version, starting.asked(round), round.design.guidelines)]
    for each in round.revisions.select_related("event"):
        questions = tuple(map(Question.model_validate, each.questions))
        versions.append(Version(each.version, questions, each.guidelines, each.event.actor_name))
    return versions


def current(round: Round) -> Version:
    return history(round)[-1]


def current_design(round: Round) -> Design:
    """The pilot's own, with the latest questions and guidelines in place of those that it was given."""
    version = current(round)
    return round.design.changed({"questions": anonymous(version.questions), "guidelines": version.guidelines})


def revise(
    *,
    actor: User,
    round: Round,
    questions: Sequence[Question] | None = None,
    guidelines: str | None = None,
    after: int | None = None,
) -> Version:
    """What is None stays as it is. `after` is the number of the version that its author was looking at."""
    with events.locked(round):
        before = current(round)
        changes = {
            "questions": before.questions if questions is None else questions,
            "guidelines": (before.guidelines if guidelines is None else guidelines).replace("\r\n", "\n"),
        }
        checked = round.design.changed(changes)
        if (anonymous(checked.questions), checked.guidelines) == (anonymous(before.questions), before.guidelines):
            return before
        if after not in (None, before.number):
            raise Refused(
                f"Version {before.number} was saved meanwhile, so yours has not been. Save again to put yours after it."
            )
        known = _with_identities(checked.questions, before.questions)
        wordings.remember(round, known)
        round.revisions.create(
            event=events.add(round, Act.REVISED, actor),
            version=before.number + 1,
            questions=[question.model_dump(mode="json") for question in known],
            guidelines=checked.guidelines,
        )
    queue_sync.apply_events(round)
    return current(round)


def question_about(tag: str, round: Round, rubric: str = "") -> Question:
    """A first wording for a question about what a tag names. Most tags name a fault, so its absence is the pass."""
    rubric = rubric or f"Is it free of this fault: {tag}?"
    return starting.question_from({"name": tag, "rubric": rubric, "grades": ["pass", "fail"]}, round.fields)


def ask_about(*, actor: User, round: Round, tag: str, rubric: str = "") -> Version:
    if not round.note_tags.filter(tag=tag).exists():
        raise BadInput(f"No note has the tag “{tag}”.")
    with events.locked(round):
        questions = [*current(round).questions, question_about(tag, round, rubric)]
        return revise(actor=actor, round=round, questions=questions)


def anonymous(questions: Sequence[Question]) -> list[Question]:
    """Without what they are known by, which each new round works out for itself."""
    return [question.model_copy(update={"known_as": ()}) for question in questions]


def _with_identities(questions: Sequence[Question], earlier: Sequence[Question]) -> list[Question]:
    """Rewording or renaming a question does not make it another, and doing both at once may not either."""
    kept = [
        {
            name
            for old in earlier
            if folded(old.name) == folded(new.name) or old.rubric == new.rubric
            for name in old.known_as
        }
        for new in questions
    ]
    gone = {name for old in earlier for name in old.known_as}.difference(*kept)
    return [
        new.model_copy(update={"known_as": tuple(sorted(same or (gone and {folded(new.name), *gone})))})
        for new, same in zip(questions, kept, strict=True)
    ]
