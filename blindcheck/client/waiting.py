"""Asking until something is done. Bars show only in a terminal or a notebook; elsewhere there is the log."""

import logging
import math
import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, NamedTuple

from tqdm import tqdm

from blindcheck.client.connection import Unreachable

log = logging.getLogger("blindcheck.client")

FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0


class Pending(NamedTuple):
    """What is awaited, in words. `stuck` says that it will not go on until someone acts."""

    text: str
    done: int = 0
    total: int = 0
    unit: str = ""
    stuck: bool = False


def until_done(look: Callable[[], Pending | None], timeout: float | None) -> None:
    """`look` gives None once it is done. People can take days to label, so this outlasts a server's restart."""
    started, pause, said = time.monotonic(), FIRST_PAUSE, ""
    with tqdm(disable=not _is_watched(), leave=False, bar_format="{desc}", dynamic_ncols=True) as bar:
        while True:
            try:
                pending = look()
            except Unreachable as error:
                pending = Pending(f"{error} Trying again.", stuck=True)
            if pending is None:
                return
            text = " ".join("".join(char if char.isprintable() else " " for char in pending.text).split())
            if text != said:
                said = text
                bar.clear()
                log.log(logging.WARNING if pending.stuck else logging.INFO, "%s", text)
            count = "{bar:16} {n:,}/{total:,}" if pending.total else "{n:,}"
            bar.bar_format = count + " {unit}. {desc}" if pending.unit else "{desc}"
            bar.n, bar.total, bar.unit = pending.done, pending.total, pending.unit
            bar.set_description_str(text)
            left = math.inf if timeout is None else started + timeout - time.monotonic()
            if left <= 0:
                raise TimeoutError(f"It was not done after {timeout:g} seconds, and goes on without you. {text}")
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, LONGEST_PAUSE)


def for_runs(runs: Sequence[Mapping[str, Any]], otherwise: str, *, problem: str = "") -> Pending:
    """Judges' calls, with whatever holds them up: a pause, an outage, or a code judge with no runner."""
    reasons = [f"{run['name']}: {why}" for run in runs if (why := run["pause_reason"] or run["waiting"])]
    done, total = sum(run["calls_done"] for run in runs), sum(run["calls_total"] for run in runs)
    return Pending(" ".join([otherwise, *reasons, problem]), done, total, "calls", stuck=bool(reasons or problem))


def sending(file: IO[bytes], name: str) -> Any:
    """A context that gives the file back, with a bar that follows its reading."""
    size = os.fstat(file.fileno()).st_size
    return tqdm.wrapattr(
        file, "read", total=size, desc=name, unit="B", unit_scale=True, disable=not _is_watched(), leave=False
    )


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
