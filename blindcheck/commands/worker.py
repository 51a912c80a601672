"""A Celery worker, with the dispatcher that feeds it."""

import argparse
import itertools
import logging
import os
import socket
import threading
import warnings
from collections.abc import Callable
from typing import Any

from celery import signals
from django.db import close_old_connections

import judging.tasks
import labelling.tasks
import validation.tasks
from accounts.models import Heartbeat
from blindcheck import processes
from blindcheck.celery import app

log = logging.getLogger(__name__)

# Each turns the rows that are due into tasks. Rows hold all state, so a lost or repeated message does no harm.
DISPATCHERS: list[Callable[[], None]] = [judging.tasks.dispatch, validation.tasks.dispatch, labelling.tasks.dispatch]
DISPATCH_SECONDS = 0.25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, default=16, help="tasks that may run at once (default: 16)")


def run(args: argparse.Namespace) -> int:
    processes.stop_with_parent()
    warnings.filterwarnings("ignore", "You're running the worker with superuser")  # Its cure is a flag that we lack.
    stopping = threading.Event()

    @signals.worker_ready.connect(weak=False)
    def start(**kwargs: Any) -> None:
        threading.Thread(target=dispatch_until, args=(stopping,), name="dispatcher", daemon=True).start()

    @signals.worker_shutting_down.connect(weak=False)
    def stop(**kwargs: Any) -> None:
        stopping.set()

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


def dispatch_until(stopping: threading.Event) -> None:
    for turn in itertools.count():
        if stopping.wait(DISPATCH_SECONDS if turn else 0):
            return
        beats = turn % round(Heartbeat.SECONDS / DISPATCH_SECONDS) == 0
        for dispatch in [*DISPATCHERS, Heartbeat.beat] if beats else DISPATCHERS:
            try:
                dispatch()
            except Exception:
                # A database or the broker is down. The rows stay due, so the next round picks them up.
                log.exception("%s could not dispatch", dispatch.__module__)
                close_old_connections()
                stopping.wait(1)
