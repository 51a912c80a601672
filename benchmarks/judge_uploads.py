"""Storing and deleting a large upload of simulated verdicts on SQLite: memory, and how long other writers wait.

python -m benchmarks.judge_uploads 1000000
"""

import argparse
import os
import resource
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing


def measure(name: str, work: Callable[[], object], database: str) -> None:
    done, waits = threading.Event(), [0.0]

    def write_now_and_then() -> None:
        with closing(sqlite3.connect(database, timeout=600, isolation_level=None)) as other:
            while not done.wait(0.05):
                asked = time.monotonic()
                other.executescript("BEGIN IMMEDIATE; COMMIT")
                waits.append(time.monotonic() - asked)

    (writer := threading.Thread(target=write_now_and_then)).start()
    began, cpu = time.monotonic(), time.process_time()
    try:
        work()
    finally:
        done.set()
        writer.join()
    seconds, cpu = time.monotonic() - began, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(
        f"| {name} | {seconds:.1f} | {cpu:.1f} | {max(waits):.2f} | {peak:.0f} | {os.getloadavg()[0]:.1f} |", flush=True
    )


def upload_and_delete(items: int) -> None:
    import django

    django.setup()
    from django.db import connections

    from blindcheck.judges import parse_config
    from blindcheck_server import store
    from judging import actions

    store.migrate()
    config = parse_config(
        {"model": "any", "mode": "pairwise", "rubric": "Which?", "fields": {"candidates": ["a", "b"]}}
    )
    judge = actions.create_judge(project_id=1, name="Simulated", config=config, endpoint=None)
    run = actions.start_run(judge=judge, key="benchmark")
    rows = ((f"item-{number}", order, 0, "ab"[number % 2]) for order in (1, 2) for number in range(items))
    database = str(connections["judge"].settings_dict["NAME"])
    print("| Step | Seconds | CPU seconds | Longest wait of another writer | Peak MB | Load |\n" + "|---" * 6 + "|")
    measure("upload", lambda: actions.import_verdicts(run=run, rows=rows), database)
    if (run.items_done, run.calls_done) != (items, 2 * items):
        raise SystemExit("The upload is not whole.")
    measure("delete", lambda: actions.delete_runs([run]), database)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("items", type=int, help="each has a verdict in two orders")
    items = parser.parse_args().items
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("BLINDCHECK_")]:
            del os.environ[name]
        os.environ.update(BLINDCHECK_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="blindcheck_server.settings")
        upload_and_delete(items)


if __name__ == "__main__":
    main()
