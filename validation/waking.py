"""Waking a job when a label or a verdict has arrived for it.

The desk cannot write to the judge database, and judging knows nothing of rounds. So this reads a few columns that
change with their work, and writes only when they have. An idle server writes nothing, however many jobs are waiting.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils import timezone

from accounts.models import Membership, Role
from labelling.models import Annotator
from validation.models import Comparison, Job, Measure, Recheck, Round, Scoring, Suggestion

BUSY_SECONDS, IDLE_SECONDS = 0.4, 2.0
IDLE_AFTER_SECONDS = 60
RUN_COLUMNS = ("state", "pause_kind", "items_done", "calls_done")
# The way from each kind of job to the runs that it waits for.
RUNS: list[tuple[type[Job], str]] = [
    (Scoring, "run"),
    (Recheck, "runs"),
    (Comparison, "run"),
    (Measure, "run"),
    (Suggestion, "writer__runs"),
    (Suggestion, "proposed__runs"),
]

Key = tuple[type[Job], int]


class Waker:
    def __init__(self) -> None:
        self.seen: dict[Key, set[object]] = {}
        self.looked_at = self.busy_at = 0.0

    def stay_alert(self) -> None:
        self.busy_at = time.monotonic()

    def wake_changed(self) -> None:
        now = time.monotonic()
        if now - self.looked_at < (BUSY_SECONDS if now - self.busy_at < IDLE_AFTER_SECONDS else IDLE_SECONDS):
            return
        self.looked_at, signs = now, read_signs()
        for model in {kind for kind, _ in signs}:
            if changed := [
                pk for (kind, pk), sign in signs.items() if kind is model and sign != self.seen.get((kind, pk))
            ]:
                model._default_manager.filter(pk__in=changed).update(due_at=timezone.now())
        self.seen = signs


def read_signs() -> dict[Key, set[object]]:
    """For each watched job, values that differ whenever it may have something new to do."""
    signs: dict[Key, set[object]] = defaultdict(set)
    for key, sign in _signs():
        signs[key].add(sign)
    return signs


def _signs() -> Iterator[tuple[Key, object]]:
    waiting_on: dict[UUID | None, list[Key]] = defaultdict(list)  # By the id of a queue.
    for queue_id, pk, *run in Round.objects.filter(watched=True).values_list("queue_id", "pk", *_of("entrants__run")):
        waiting_on[queue_id].append((Round, pk))
        yield (Round, pk), tuple(run)
    checks = [f"spot_checks__round__{column}" for column in ("queue_id", "state")]
    for pk, queue_id, state in Comparison.objects.filter(watched=True).values_list("pk", *checks):
        waiting_on[queue_id].append((Comparison, pk))
        yield (Comparison, pk), (queue_id, state)
    for model, path in RUNS:
        for pk, *run in model._default_manager.filter(watched=True).values_list("pk", *_of(path)):
            yield (model, pk), tuple(run)
    # Each request at the desk renews the annotator's lease.
    role = Membership.objects.filter(user=OuterRef("user"), project=OuterRef("queue__project"), role=Role.ANNOTATOR)
    places = Annotator.objects.filter(queue__in=waiting_on, state=Annotator.State.ACTIVE)
    for queue_id, *place in places.values_list("queue", "pk", "lease_until", "user__is_active", Exists(role)):
        yield from ((key, tuple(place)) for key in waiting_on[queue_id])


def _of(run: str) -> list[str]:
    return [f"{run}__{column}" for column in ("pk", *RUN_COLUMNS)]
