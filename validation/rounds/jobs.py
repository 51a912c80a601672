"""Taking a step on a round, a scoring or a re-check. A step must be safe to repeat, since a worker can die in it."""

import logging
from collections.abc import Callable
from datetime import timedelta
from enum import Enum
from typing import TypeVar

from django.db.models import Case, DateTimeField, QuerySet, Value, When
from django.utils import timezone

from accounts import leases
from blindcheck.errors import UserError
from validation.models import Job

log = logging.getLogger(__name__)

J = TypeVar("J", bound=Job)

NOW = 0.0
RETRY_SECONDS = 30


class Rest(Enum):
    """What a step returns in place of the seconds until the next one. A job at rest costs no writes."""

    WATCHING = "until a label or a verdict arrives"
    FINISHED = "until someone acts"


Next = float | Rest


def wake(job: Job) -> None:
    type(job)._default_manager.filter(pk=job.pk).update(due_at=timezone.now())


def due(model: type[J]) -> QuerySet[J]:
    return model._default_manager.filter(leases.unheld(), due_at__lte=timezone.now())


def take_step(model: type[J], pk: int, step: Callable[[J], Next]) -> None:
    """Does nothing if the job is not due, or if another worker holds it."""
    if not (lease := leases.Lease.take(due(model), pk)):
        return
    held = model._default_manager.filter(pk=pk, holder=lease.holder)
    if not (job := held.first()):
        return
    due_at, problem = job.due_at, ""
    try:
        with lease.kept():
            following = step(job)
    except Exception as error:
        if not held.exists():
            return  # It was deleted meanwhile.
        following, problem = RETRY_SECONDS, _explained(error)
    next_at = None if isinstance(following, Rest) else timezone.now() + timedelta(seconds=following)
    # A job that was woken meanwhile stays due. This is one write, so that no crash leaves it neither due nor watched.
    next_due = Case(When(due_at=due_at, then=Value(next_at, DateTimeField())), default="due_at")
    held.update(due_at=next_due, holder="", held_until=0, problem=problem, watched=following != Rest.FINISHED)


def _explained(error: Exception) -> str:
    """Any other error's own words could hold an item's text or a verdict, so only the log gets those."""
    if isinstance(error, UserError):
        return str(error)
    log.error("A step failed", exc_info=error)
    cause = "ran out of memory" if isinstance(error, MemoryError) else f"met an error ({type(error).__name__})"
    return f"The worker {cause}, and tries again every {RETRY_SECONDS} seconds. An admin finds the details in its log."
