"""The worker's side. A message names a row and nothing else, so losing or repeating one does no harm."""

import threading
import time
from typing import Any

from celery import shared_task, signals
from django.db import connections
from django.db.models import Q

from accounts.leases import unheld
from judging import batch, deleting, ledger
from judging.code import offers
from judging.models import CODE, Run

RESEND_SECONDS = 1.0
TIDY_SECONDS = 60
OUTAGE_RETRY_SECONDS = 300  # A run that an outage paused tries again by itself this often.
# In a worker with this many batches, each gives up its thread after a turn, so that other tasks get one too.
CROWD, TURN_SECONDS = 8, 120

_busy_threads: set[int] = set()
_stopping = threading.Event()
_sent_at: dict[int, float] = {}
_tidied_at = 0.0


def dispatch() -> None:
    """Sends a task for each endpoint that has due calls and no batch. With nothing due, it is one read.

    A code judge's calls wait until a runner is connected.
    """
    global _tidied_at
    now = time.time()
    if now - _tidied_at >= TIDY_SECONDS:
        _tidied_at = now
        _tidy(now)
    waiting = ledger.due_runs().filter(judge__endpoint__command_line=False, judge__endpoint__held_until__lt=now)
    served = ~Q(judge__endpoint__provider=CODE) | Q(judge__endpoint__in=offers.connected().values("endpoint"))
    for endpoint_id in set(waiting.filter(served).values_list("judge__endpoint", flat=True)):
        if now - _sent_at.get(endpoint_id, 0) >= RESEND_SECONDS:
            _sent_at[endpoint_id] = now
            call_endpoint.apply_async([endpoint_id], expires=60)


def _tidy(now: float) -> None:
    rested = Q(state=Run.State.PAUSED, pause_kind=Run.Pause.OUTAGE, paused_at__lt=now - OUTAGE_RETRY_SECONDS)
    if (runs := Run.objects.filter(rested, judge__endpoint__command_line=False)).exists():
        ledger.resume(runs)
    for run_id in Run.objects.filter(unheld(), state=Run.State.CANCELLED, deleting=True).values_list("pk", flat=True):
        finish_deleting.apply_async([run_id], expires=TIDY_SECONDS)


@shared_task
def finish_deleting(run_id: int) -> None:
    """For a run whose deletion was cut short."""
    try:
        deleting.finish_deleting([run_id])
    finally:
        connections.close_all()


@shared_task
def call_endpoint(endpoint_id: int) -> None:
    thread, turn_ends = threading.get_ident(), time.time() + TURN_SECONDS
    _busy_threads.add(thread)
    try:
        if not _stopping.is_set():
            batch.work(endpoint_id, _stopping.is_set, lambda: len(_busy_threads) < CROWD or time.time() < turn_ends)
    finally:
        _busy_threads.discard(thread)
        connections.close_all()  # A pool thread may now sit idle for days.


@signals.worker_shutting_down.connect
def stop_batches(**kwargs: Any) -> None:
    _stopping.set()
