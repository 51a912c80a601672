"""How someone's practice has gone."""

from typing import NamedTuple

from django.db.models import QuerySet

from accounts.models import Role, User
from labelling.models import Exercise, Practice


class Result(NamedTuple):
    practice: Practice
    size: int
    answered: list[Exercise]  # In the order in which they were answered.

    @property
    def is_done(self) -> bool:
        return len(self.answered) == self.size

    @property
    def matched(self) -> list[tuple[str, int]]:
        """Each question's name, with how many of the answered items got the agreed answer."""
        questions = enumerate(self.practice.queue.asked)
        return [(question.name, sum(each.matches[index] for each in self.answered)) for index, question in questions]

    @property
    def total_matched(self) -> int:
        return sum(count for _, count in self.matched)

    @property
    def total_answers(self) -> int:
        return len(self.answered) * len(self.practice.queue.asked)

    @property
    def missed(self) -> list[Exercise]:
        return [each for each in self.answered if not all(each.matches)]


def of(practices: QuerySet[Practice]) -> list[Result]:
    found = []
    for practice in practices.select_related("user", "queue__project").prefetch_related("exercises"):
        exercises = practice.exercises.all()
        answered = sorted((each for each in exercises if each.is_answered), key=lambda each: each.turn or 0)
        found.append(Result(practice, len(exercises), answered))
    return found


def for_home(user: User) -> list[Result]:
    """The newest first, in the projects where they may still label."""
    projects = user.memberships.filter(role=Role.ANNOTATOR).values("project")
    return of(user.practices.filter(queue__project__in=projects).order_by("-pk"))
