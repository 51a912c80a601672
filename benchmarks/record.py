"""The time and memory to make and check a record with every interval. Under a minute: `python -m benchmarks.record`.

Labels and verdicts are simulated. Each measurement runs in a process of its own, so that its peak memory is its own.
"""

import csv
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROWS_AND_RUNS = ((1_000, 5), (100_000, 3), (1_000_000, 1))
WITH_CLUSTERS = 20_000  # Rows.
RATERS, JUDGES, LABELS = 50, 5, 3
SHARED_ITEMS = 3  # In a crowd, everyone labels these, as a check.
LABEL_COLUMNS = ["item_id", "rater", "label"]
VERDICT_COLUMNS = ["item_id", "judge", "order", "draw", "verdict"]
TIMED_CALL = """
import sys, time, pandas
from blindcheck import validate
frames = {name: pandas.read_csv(f"{name}.csv") for name in sys.argv[1:]}
start = time.process_time()
validate(**frames, judge_name="judge 1")
print(time.process_time() - start)
"""


def seen(rng: random.Random, truth: bool, skill: float) -> str:
    return "pass" if truth == (rng.random() < skill) else "fail"


def simulate(items: int) -> tuple[Any, Any]:
    """Two people's labels and one judge's verdicts in two orders, as DataFrames."""
    import pandas as pd  # Not at the top: a child's peak memory starts from its parent's.

    rng, labels, verdicts = random.Random(1), [], []
    for number in range(items):
        truth = rng.random() < 0.5
        labels += [(f"item-{number}", rater, seen(rng, truth, 0.95)) for rater in ("one", "two")]
        verdicts += [(f"item-{number}", "judge", order, 0, seen(rng, truth, 0.9)) for order in (1, 2)]
    return pd.DataFrame(labels, columns=LABEL_COLUMNS), pd.DataFrame(verdicts, columns=VERDICT_COLUMNS)


def truths(items: int) -> Iterator[tuple[int, str, bool]]:
    return ((number, f"item-{number}", number % 2 == 0) for number in range(items))


def table(rows: int) -> dict[str, Iterator[tuple[object, ...]]]:
    rng = random.Random(1)
    return {"table": ((id, seen(rng, truth, 0.95), seen(rng, truth, 0.9)) for _, id, truth in truths(rows))}


def clustered(rows: int) -> dict[str, Iterator[tuple[object, ...]]]:
    """The same table, with five items to a cluster."""
    return {"table": ((*each, f"question {number // 5}") for number, each in enumerate(table(rows)["table"]))}


def crowd(rows: int) -> dict[str, Iterator[tuple[object, ...]]]:
    """About `rows` of verdicts and labels together, but never too few items for a record."""
    rng, items = random.Random(1), max(rows // (LABELS + 2 * JUDGES), 120)
    labels = (
        (id, f"rater {rater}", seen(rng, truth, 0.95))
        for number, id, truth in truths(items)
        for rater in rng.sample(range(RATERS), RATERS if number < SHARED_ITEMS else LABELS)
    )
    verdicts = (
        (id, f"judge {judge}", order, 0, seen(rng, truth, 0.9))
        for judge in range(1, JUDGES + 1)
        for _, id, truth in truths(items)
        for order in (1, 2)
    )
    return {"labels": labels, "verdicts": verdicts}


def cost(folder: Path, runs: int, *arguments: str, timed: bool = False) -> str:
    """The median processor time, and the peak memory. A `timed` process prints the time that counts."""
    times = []
    for _ in range(runs):
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=out, stderr=errors)
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = status
            out.seek(0)
            errors.seek(0)
            assert status == 0, errors.read()
            times.append(float(out.read()) if timed else used.ru_utime + used.ru_stime)
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6)
    return f"{statistics.median(times):.2f} s, {megabytes:.0f} MB"


def row(folder: Path, files: dict[str, Iterator[tuple[object, ...]]], runs: int, *more: str) -> str:
    headers = {"table": ["id", "human", "judge", *more], "labels": LABEL_COLUMNS, "verdicts": VERDICT_COLUMNS}
    arguments, written = ["--judge-name", "judge 1", "-o", "record.json"], 0
    for name, rows in files.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(headers[name])
            written += sum(bool(writer.writerow(each)) for each in rows)
        arguments += ["table.csv"] if name == "table" else [f"--{name}", f"{name}.csv"]
    cells = [
        f"{written:,}",
        cost(folder, runs, "-c", TIMED_CALL, *files, timed=True),
        cost(folder, runs, "-m", "blindcheck", "validate", *arguments),
        cost(folder, runs, "-m", "blindcheck", "verify", "record.json"),
        f"{(folder / 'record.json').stat().st_size / 1e6:.2f} MB",
    ]
    return " | ".join(cells)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["BLINDCHECK_DATA_DIR"] = str(folder / "state")
        print("| Input | Rows | Python | `validate` | `verify` | Record |\n|---|--:|--:|--:|--:|--:|")
        for make in (table, crowd):
            for rows, runs in ROWS_AND_RUNS:
                print(f"| {make.__name__} | {row(folder, make(rows), runs)} |", flush=True)
        print(f"| table | {row(folder, table(WITH_CLUSTERS), 5)} |")
        print(f"| table with clusters | {row(folder, clustered(WITH_CLUSTERS), 5, 'cluster')} |")
    print(f"\nLoad average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
