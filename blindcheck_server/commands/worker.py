"""A Celery worker, with the dispatcher that feeds it."""

import argparse
import logging
import os
import socket
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from celery import signals
from celery.worker.state import active_requests
from django.db import connections

import judging.tasks
import labelling.tasks
import validation.tasks
from accounts.models import Heartbeat
from blindcheck.errors import BadInput
from blindcheck_server import processes
from blindcheck_server.celery import app

log = logging.getLogger(__name__)

DISPATCH_SECONDS = 0.25
RETRY_SECONDS = 1
FINISH_SECONDS = 3  # For the tasks under way, once told to stop. Leases bring back whatever takes longer.


@app.task
def beat() -> None:
    """It goes through the broker like any other task, so a heartbeat shows that work really gets done."""
    Heartbeat.beat()


def send_beat() -> None:
    beat.apply_async(expires=Heartbeat.SECONDS * 5)


# Each turns the rows that are due into tasks. Rows hold all state, so a lost or repeated message does no harm.
DISPATCHERS: dict[Callable[[], None], float] = {
    send_beat: Heartbeat.SECONDS,
    judging.tasks.dispatch: 0,
    validation.tasks.dispatch: 0,
    labelling.tasks.dispatch: 0,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, default=16, help="tasks that may run at once (default: 16)")


def run(args: argparse.Namespace) -> int:
    if args.threads < 2:
        raise BadInput("--threads must be at least 2, since a judge's calls keep one to themselves.")
    os.umask(0o077)
    processes.stop_with_parent()
    connections.close_all()
    warnings.filterwarnings("ignore", "You're running the worker with superuser")  # Its cure is a flag that we lack.
    stopping = threading.Event()

    @signals.worker_ready.connect(weak=False)
    def start(**kwargs: Any) -> None:
        threading.Thread(target=dispatch_until, args=(stopping,), name="dispatcher", daemon=True).start()

    @signals.worker_shutting_down.connect(weak=False)
    def stop(**kwargs: Any) -> None:
        stopping.set()

    threading.Thread(target=exit_after, args=(stopping,), name="exit", daemon=True).start()
    worker = app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        pool="threads",
        concurrency=args.threads,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    worker.start()
    return worker.exitcode or 0


def exit_after(stopping: threading.Event) -> None:
    """Celery by itself takes seconds to stop when idle, and would wait for the longest import."""
    stopping.wait()
    deadline = time.monotonic() + FINISH_SECONDS
    while active_requests and time.monotonic() < deadline:
        time.sleep(0.05)
    os._exit(0)


def dispatch_until(stopping: threading.Event) -> None:
    next_at = dict.fromkeys(DISPATCHERS, 0.0)
    while not stopping.is_set():
        for dispatch, seconds in DISPATCHERS.items():
            if time.monotonic() < next_at[dispatch]:
                continue
            try:
                dispatch()
            except Exception:
                # A database or the broker is down. The rows stay due, so a later round picks them up.
                log.exception("%s could not dispatch", dispatch.__module__)
                connections.close_all()
                seconds = max(seconds, RETRY_SECONDS)
            next_at[dispatch] = time.monotonic() + seconds
        stopping.wait(DISPATCH_SECONDS)
