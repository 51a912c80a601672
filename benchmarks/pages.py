"""Server time of every page and API route, reads and writes, in a project with 50 annotators and five judges.

python -m benchmarks.pages [--items N] [--labelled N] [--characters N]. Under `python -m tests.services`, on PostgreSQL.
Each request is rolled back, so that all meet the same project, and a write's time leaves out its commit.
Processor time is this process's, so it leaves out what PostgreSQL does.
"""

import argparse
import json
import os
import statistics
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from django.db import connections

from benchmarks import in_process
from tests.endpoint import serve

REPEATS = 5


class Timing(NamedTuple):
    processor: float
    wall: float
    queries: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--labelled", type=int, default=200, help="items in the record, the pilot and the comparison")
    parser.add_argument("--characters", type=int, default=0, help="gives each item a transcript of this length")
    parser.add_argument("--show", type=int, default=8, help="how many of the slowest requests to list")
    parser.add_argument("--save", type=Path, help="a file for every request's figures")
    parser.add_argument("--against", type=Path, help="a smaller run's saved file: lists what now takes more queries")
    args = parser.parse_args()
    with in_process.installation() as folder:
        import_module("blindcheck_server.store").migrate()
        with serve(import_module("tests.scene").mostly_right, keep=False) as endpoint:
            build = import_module("benchmarks.project").build
            stage, seconds = build(endpoint, folder, args.items, args.labelled, args.characters)
            timings = report(stage, args.show)
    print(f"\nA worker builds one record, beside five other judges, in {1000 * seconds:.0f} ms.")
    if args.save:
        args.save.write_text(json.dumps(timings))
    if args.against:
        report_growth(json.loads(args.against.read_text()), timings)
    print(f"Load: {os.getloadavg()[0]:.1f}")


def report(stage: Any, show: int) -> dict[str, Timing]:
    from benchmarks.asks import every_read, every_write

    timed = [(found, ask) for ask in (*every_read(stage), *every_write(stage)) if (found := measure(ask))]
    timed.sort(key=lambda pair: pair[0], reverse=True)
    usual = [(found, ask) for found, ask in timed if not ask.is_bulk]
    missed = sorted(stage.patterns.keys() - {ask.route for _, ask in timed})
    processor, wall, _ = map(statistics.median, zip(*(found for found, _ in usual), strict=True))
    print(f"{len(timed)} requests reach {len(stage.patterns) - len(missed)} of {len(stage.patterns)} routes.")
    print(f"Not reached: {', '.join(missed) or 'none'}.")
    print(f"The median request takes {wall:.0f} ms, and {processor:.0f} ms of the processor.")
    bulk = [(found, ask) for found, ask in timed if ask.is_bulk]
    for heading, rows in {"The slowest, median of five": usual, "Work on every row, once": bulk}.items():
        print(f"\n| {heading} | ms | Processor ms | Queries |\n|---|--:|--:|--:|")
        for found, ask in rows[:show]:
            print(f"| {ask.title} | {found.wall:.0f} | {found.processor:.0f} | {found.queries} |")
    return {ask.title: found for found, ask in timed}


def report_growth(saved: dict[str, list[Any]], timings: dict[str, Timing]) -> None:
    print("\n| More queries than in the saved run | Then | Now |\n|---|--:|--:|")
    for title, now in timings.items():
        if title in saved and now.queries > (then := Timing(*saved[title]).queries):
            print(f"| {title} | {then} | {now.queries} |")


def measure(ask: Any) -> Timing | None:
    """None if it is refused, since a refusal's time says nothing."""
    from tests.routes import undone

    taken, queries = [], []

    def count(execute: Any, *query: Any) -> Any:
        queries.append(query[0])
        return execute(*query)

    for _ in range(1 if ask.is_bulk else REPEATS):
        queries.clear()
        with undone(), ExitStack() as stack:
            for connection in connections.all():
                stack.enter_context(connection.execute_wrapper(count))
            began, processor = time.perf_counter(), time.process_time()
            response = ask.send()
            body = response.getvalue()
            taken.append((1000 * (time.process_time() - processor), 1000 * (time.perf_counter() - began)))
        if response.status_code >= 400 or b"errorlist" in body:
            if ask.must_succeed:
                print(f"Refused with {response.status_code}: {ask.title}.")
            return None
    processor, wall = map(statistics.median, zip(*taken, strict=True))
    return Timing(processor, wall, len(queries))


if __name__ == "__main__":
    main()
