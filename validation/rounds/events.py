"""The one writer of events, and so of a round's state."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from accounts.models import User
from blindcheck.errors import Refused
from judging.models import DATABASE, Judge
from validation.models import Event, Round
from validation.rounds import jobs
from validation.rules import history
from validation.rules.history import Act


@contextmanager
def locked(round: Round) -> Iterator[None]:
    """A transaction in the judge database in which `round` is up to date, and nobody else can add an event to it."""
    with transaction.atomic(DATABASE):
        if not Round.objects.select_for_update(no_key=True).filter(pk=round.pk).values_list("pk"):
            raise Refused("This validation has been deleted.")
        round.reload()
        yield


def add(round: Round, act: Act, actor: User | None = None, **about: Any) -> Event:
    """Call it with the round locked. Raises Refused if the round's state does not allow the act."""
    before = round.history
    round.state = history.state_after(before.state, act)
    event = _create(round.project_id, act, actor, round=round, **about)
    round.history = history.after(before, event)
    Round.objects.filter(pk=round.pk).update(state=round.state)
    jobs.wake(round)
    return event


def add_for_judge(judge: Judge, act: Act, actor: User | None = None, **about: Any) -> Event:
    return _create(judge.project_id or 0, act, actor, **about_judge(judge), **about)


def about_judge(judge: Judge) -> dict[str, str]:
    return {"judge_hash": judge.hash, "judge_name": judge.name}


def _create(project_id: int, act: Act, actor: User | None, **about: Any) -> Event:
    who = {"actor_id": actor.pk, "actor_name": actor.username} if actor else {}
    return Event.objects.create(project_id=project_id, act=act, **who, **about)
