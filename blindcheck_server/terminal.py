"""A run's progress on standard error: a live bar on a terminal, and otherwise a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from judging.caps import dollars
from judging.queries import Progress

LINE_SECONDS = 10


def say(text: str) -> None:
    """Control characters become spaces, since item ids and endpoints' messages pass through here."""
    print("".join(c if c.isprintable() else " " for c in text), file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def money(usd: float | None) -> str:
    return "cost unknown" if usd is None else dollars(usd)


def spending(progress: Progress) -> str:
    return f"{counted(progress.calls_paid, 'call')}, {counted(progress.tokens, 'token')}, {money(progress.usd)}"


def status(progress: Progress) -> str:
    parts = [f"{progress.items_done:,} of {counted(progress.items_total, 'item')}", spending(progress)]
    if progress.failed_calls:
        parts.append(counted(progress.failed_calls, "failed call"))
    if progress.stuck_items:
        parts.append(counted(progress.stuck_items, "stuck item"))
    if progress.seconds_left is not None:
        minutes, seconds = divmod(round(progress.seconds_left), 60)
        parts.append(f"{minutes // 60}:{minutes % 60:02}:{seconds:02} left")
    return " | ".join(parts)


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None]]:
    """Yields the function to call with each new reading."""
    line_at, waiting_at = time.monotonic(), float("-inf")

    def show_waiting(progress: Progress) -> None:
        nonlocal waiting_at
        if progress.waiting and time.monotonic() - waiting_at > LINE_SECONDS:
            waiting_at = time.monotonic()
            say(progress.waiting)

    def show_line(progress: Progress) -> None:
        nonlocal line_at
        show_waiting(progress)
        if time.monotonic() - line_at > LINE_SECONDS:
            line_at = time.monotonic()
            say(status(progress))

    if not sys.stderr.isatty():
        yield show_line
        return

    from rich import console, progress  # Only a terminal pays for the import.

    columns = (progress.BarColumn(bar_width=16), progress.TextColumn("{task.description}", markup=False))
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("")

        def show_bar(now: Progress) -> None:
            show_waiting(now)
            bar.update(task, description=status(now), completed=now.calls_done, total=now.calls_total, refresh=True)

        yield show_bar
