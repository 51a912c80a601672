"""The time to make and check a record with every interval. About a minute: `python -m benchmarks.record`.

Each item has two simulated people's labels and a simulated judge's verdicts in two orders, so four rows of input.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import blindcheck

ITEMS_AND_RUNS = ((200, 5), (20_000, 5), (250_000, 1))
TABLE_ROWS = 1_000_000


def simulate(items: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng, labels, verdicts = random.Random(1), [], []
    for number in range(items):
        truth = rng.random() < 0.5
        for rater in ("one", "two"):
            labels.append((f"item-{number}", rater, "pass" if truth == (rng.random() < 0.95) else "fail"))
        for order in (1, 2):
            verdicts.append((f"item-{number}", "judge", order, 0, "pass" if truth == (rng.random() < 0.9) else "fail"))
    return (
        pd.DataFrame(labels, columns=["item_id", "rater", "label"]),
        pd.DataFrame(verdicts, columns=["item_id", "judge", "order", "draw", "verdict"]),
    )


def seconds(work: Callable[[], object], runs: int) -> str:
    """The median time on the processor, which a busy machine changes little, and in brackets on the clock."""
    times = []
    for _ in range(runs):
        used, start = sum(os.times()[:4]), time.perf_counter()
        work()
        times.append((sum(os.times()[:4]) - used, time.perf_counter() - start))
    return "{:.2f} s ({:.2f})".format(*map(statistics.median, zip(*times, strict=True)))


def command(folder: Path, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "blindcheck", *arguments], cwd=folder, check=True, capture_output=True)


def row(name: str, folder: Path, runs: int, **frames: pd.DataFrame) -> str:
    arguments = []
    for option, frame in frames.items():
        frame.to_csv(folder / f"{option}.csv", index=False)
        arguments += ["table.csv"] if option == "table" else [f"--{option}", f"{option}.csv"]
    cells = [
        seconds(partial(blindcheck.validate, **frames), runs),
        seconds(partial(command, folder, "validate", *arguments, "-o", "record.json"), runs),
        seconds(partial(command, folder, "verify", "record.json"), runs),
        f"{(folder / 'record.json').stat().st_size / 1e6:.2f} MB",
    ]
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["BLINDCHECK_DATA_DIR"] = str(folder / "state")
        print("| Input | Python | `validate` | `verify` | Record |\n|---|---|---|---|---|")
        for items, runs in ITEMS_AND_RUNS:
            labels, verdicts = simulate(items)
            print(
                row(f"{items:,} items ({4 * items:,} rows)", folder, runs, labels=labels, verdicts=verdicts), flush=True
            )
        table = pd.DataFrame({"human": labels.label, "judge": verdicts.verdict})
        table = table.sample(TABLE_ROWS, replace=True, random_state=1)
        print(row(f"a table of {TABLE_ROWS:,} items", folder, 1, table=table))
    print(f"\nLoad average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
