"""Leases on the rows that workers move on. A step must be safe to repeat, since a worker can die in mid-step."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from django.db.models import Q, QuerySet
from django.utils import timezone

from blindcheck.errors import UserError
from validation.models import Job

J = TypeVar("J", bound=Job)

LEASE = timedelta(seconds=20)
# What a step returns: the seconds until the next one, or None when there is nothing to wait for.
NOW, SOON, LATER = 0.0, 0.4, 3.0


def wake(job: Job) -> None:
    type(job)._default_manager.filter(pk=job.pk).update(due_at=timezone.now())


def due(model: type[J]) -> QuerySet[J]:
    now = timezone.now()
    return model._default_manager.filter(Q(leased_until=None) | Q(leased_until__lt=now), due_at__lte=now)


def take_step(model: type[J], pk: int, step: Callable[[J], float | None]) -> None:
    """Does nothing if the job is not due, or if another worker holds it."""
    until = timezone.now() + LEASE
    held = model._default_manager.filter(pk=pk, leased_until=until)
    if not due(model).filter(pk=pk).update(leased_until=until) or (job := held.first()) is None:
        return
    try:
        wait, problem = step(job), ""
    except UserError as error:
        wait, problem = LATER, str(error)
    # A job that was woken meanwhile stays due.
    held.filter(due_at=job.due_at).update(due_at=None if wait is None else timezone.now() + timedelta(seconds=wait))
    held.update(leased_until=None, problem=problem)
