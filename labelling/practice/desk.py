"""Taking answers in practice. Each shows its agreed answer, so from then on that person may not label the item."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from accounts.access import roles_of
from accounts.models import Role, User
from blindcheck.errors import BadInput, Refused
from labelling import claims, exposure
from labelling.desk import tidy
from labelling.exposure import Fingerprint
from labelling.models import Exercise, Practice


def find(user: User, practice_id: int) -> "PracticeDesk":
    practice = get_object_or_404(user.practices.select_related("queue"), pk=practice_id)
    if Role.ANNOTATOR not in roles_of(user, practice.queue.project_id):
        raise PermissionDenied("You are no longer an annotator in this project. Its lead can add you again.")
    return PracticeDesk(user, practice)


@contextmanager
def visit(user: User, practice_id: int) -> Iterator["PracticeDesk"]:
    """One request that may write, as one transaction."""
    desk = find(user, practice_id)
    with transaction.atomic():
        claims.lock(desk.queue.pk)
        yield desk


class PracticeDesk:
    """It takes what a queue's desk takes. An answer is final, so it has no use for the `version` of an item."""

    def __init__(self, user: User, practice: Practice) -> None:
        self.user, self.practice, self.queue = user, practice, practice.queue

    @property
    def mine(self) -> QuerySet[Exercise]:
        return Exercise.objects.filter(practice=self.practice)

    @property
    def answered(self) -> QuerySet[Exercise]:
        """The latest first."""
        return self.mine.exclude(turn=None).order_by("-turn")

    def up_next(self) -> Exercise | None:
        """What was skipped comes last."""
        return self.mine.filter(turn=None).order_by("skips", "entry__rank").first()

    def label(self, token: str, choices: Sequence[int], note: str = "", version: str | None = None) -> Exercise:
        exercise = get_object_or_404(self.mine, token=token)
        if len(choices) != len(self.queue.asked):
            raise BadInput("Give one answer to each question.")
        offered = [question.answers(exercise.shown) for question in self.queue.asked]
        if not all(0 <= choice < len(answers) for choice, answers in zip(choices, offered, strict=True)):
            raise BadInput("That is not one of this item's answers.")
        return self._answer(exercise, [answers[choice] for choice, answers in zip(choices, offered, strict=True)], note)

    def cannot_label(self, token: str, reason: str, version: str | None = None) -> Exercise:
        if not tidy(reason):
            raise BadInput("Say in the note why this item cannot be labelled.")
        return self._answer(get_object_or_404(self.mine, token=token), [], reason)

    def skip(self, token: str, note: str = "", version: str | None = None) -> Exercise:
        exercise = get_object_or_404(self.mine, token=token)
        if exercise.is_answered:
            raise Refused("You have answered this item already, so it cannot be skipped.")
        exercise.note, exercise.skips = tidy(note), exercise.skips + 1
        exercise.save(update_fields=["note", "skips"])
        return exercise

    def _answer(self, exercise: Exercise, values: list[str], note: str) -> Exercise:
        note = tidy(note)
        if exercise.is_answered:
            if (exercise.values, exercise.note) != (values, note):
                raise Refused("You have seen the agreed answer to this item, so yours can no longer be changed.")
            return exercise  # A repeated request.
        # On every question, since the reason for one answer often gives away another.
        exposure.expose(self.user, [Fingerprint.of_item(exercise.entry.item, self.queue)])
        exercise.values, exercise.note, exercise.turn = values, note, self.answered.count() + 1
        exercise.save(update_fields=["values", "note", "turn"])
        return exercise
