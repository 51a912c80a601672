"""Server time of pages and API routes, reads and writes, in a project with 50 annotators and five judges.

python -m benchmarks.pages [--items N] [--labelled N] [--characters N]. Under `python -m tests.services`, on PostgreSQL.
Each request is rolled back, so that all meet the same project, and a write's time leaves out its commit.
"""

import argparse
import os
import statistics
import tempfile
import time
from importlib import import_module
from pathlib import Path

import django

from tests.endpoint import serve
from tests.journeys.installed import fresh_environment

REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--labelled", type=int, default=200, help="items in the record, with two labels each")
    parser.add_argument("--characters", type=int, default=0, help="gives each item a transcript of this length")
    parser.add_argument("--show", type=int, default=8, help="how many of the slowest requests to list")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, fresh_environment(Path(folder)) as environment:
        os.environ.update(
            environment, DJANGO_SETTINGS_MODULE="blindcheck_server.settings", BLINDCHECK_ALLOWED_HOSTS="testserver"
        )
        django.setup()
        import_module("blindcheck_server.store").migrate()
        with serve(import_module("tests.scene").mostly_right, keep=False) as endpoint:
            build = import_module("benchmarks.project").build
            ids, seconds = build(endpoint, Path(folder), args.items, args.labelled, args.characters)
        report(ids, args.show)
    print(f"| A worker builds one record, beside five other judges | {1000 * seconds:.0f} |")


def report(ids: dict, show: int) -> None:
    from benchmarks.asks import reads, writes

    timed = [(ms, ask) for ask in (*reads(ids), *writes(ids)) if (ms := measure(ask, ids)) is not None]
    usual = sorted(((ms, ask.method, ask.title) for ms, ask in timed if not ask.bulk), reverse=True)
    print(f"{len(usual)} requests; the median one takes {statistics.median(ms for ms, *_ in usual):.0f} ms.\n")
    print("| The slowest | Median of five, ms |\n|---|--:|")
    for ms, method, title in usual[:show]:
        print(f"| {method} {title} | {ms:.0f} |")
    print("\n| Work on every row | Once, ms |\n|---|--:|")
    for ms, ask in timed:
        if ask.bulk:
            print(f"| {ask.title} | {ms:.0f} |")


def measure(ask, ids: dict) -> float | None:
    """None for a route that answers no GET. A write must succeed."""
    from accounts.models import User
    from tests.routes import Visitor, World, routes, undone

    pattern, world = dict(routes())[ask.route], World(None, None, ids)
    for_admin = pattern.startswith(("/admin/", "/projects/new/"))
    name = "simulated-0" if pattern.startswith("/label/") else "admin" if for_admin else "lead"
    visitor, taken = Visitor(world, User.objects.get(username=name)), []
    url, send = world.url(pattern, **visitor.own | (ask.ids or {})), getattr(visitor.client, ask.method.lower())
    as_json = {"content_type": "application/json"} if ask.body is not None and url.startswith("/api/") else {}
    for _ in range(1 if ask.bulk else REPEATS):
        with undone():
            began = time.perf_counter()
            response = send(url, ask.body, headers=visitor.headers, **as_json)
            body = response.getvalue()
            taken.append(1000 * (time.perf_counter() - began))
        if ask.method == "GET" and response.status_code != 200:
            return None
        if response.status_code >= 400 or b"errorlist" in body:
            raise RuntimeError(f"{ask.title} was refused: {body.decode()[-1500:]}")
    return statistics.median(taken)


if __name__ == "__main__":
    main()
