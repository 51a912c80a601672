"""The worker's side. A message names a row and nothing else, so losing or repeating one does no harm."""

import time
from collections.abc import Callable
from typing import Any

from celery import shared_task
from django.db import close_old_connections

from accounts import audit
from validation import waking
from validation.comparing import steps as comparing
from validation.imported import steps as imported
from validation.models import (
    Comparison,
    Delivery,
    Job,
    LabelImport,
    Measure,
    Recheck,
    Round,
    Scoring,
    Suggestion,
    Watch,
)
from validation.rounds import jobs, reconciler, webhook
from validation.scoring import rechecks, scorings
from validation.watches import dropping
from validation.watches import steps as watches
from validation.workbench import measures, suggestions

RESEND_SECONDS = 2
SWEEP_SECONDS = 3600
STEPS: dict[str, tuple[type[Job], Callable[[Any], jobs.Next]]] = {
    "round": (Round, reconciler.advance),
    "scoring": (Scoring, scorings.advance),
    "measure": (Measure, measures.advance),
    "suggestion": (Suggestion, suggestions.advance),
    "recheck": (Recheck, rechecks.advance),
    "label import": (LabelImport, imported.advance),
    "comparison": (Comparison, comparing.advance),
    "watch": (Watch, watches.advance),
    "delivery": (Delivery, webhook.advance),
}

# Only the dispatcher's thread uses these. Losing them costs one needless step on each job.
_sent_at: dict[tuple[object, ...], float] = {}
_waker = waking.Waker()
_sweep_at = 0.0


def dispatch() -> None:
    global _sweep_at
    _waker.wake_changed()
    now = time.monotonic()
    for key in [key for key, at in _sent_at.items() if now - at > RESEND_SECONDS]:
        del _sent_at[key]
    for kind, (model, _) in STEPS.items():
        for pk, due_at in jobs.due(model).values_list("pk", "due_at"):
            _waker.stay_alert()
            if _sent_at.setdefault((kind, pk, due_at), now) == now:
                advance.apply_async([kind, pk], expires=60)
    if now >= _sweep_at:
        _sweep_at = now + SWEEP_SECONDS
        for dataset_id in dropping.left_over():
            discard_pushed_file.delay(dataset_id)


@shared_task
def advance(kind: str, pk: int) -> None:
    close_old_connections()
    model, step = STEPS[kind]
    jobs.take_step(model, pk, step)


@shared_task
def discard_pushed_file(dataset_id: int) -> None:
    close_old_connections()
    if dataset_id in dropping.left_over():  # It may have been uploaded again since the message was sent.
        dropping.discard_if_unused(audit.SERVER, dataset_id)
