"""How long an import takes, how much memory it needs, and how long it makes other writers wait.

Run `python -m benchmarks.importing`, or add `--quick` to leave out the million items. Each import runs in a process of
its own on a fresh SQLite database, from the arrived upload to the ready dataset. The items are made up.
"""

import argparse
import json
import os
import random
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

CHARACTERS = 490
CASES = [("csv", 100_000), ("jsonl", 100_000), ("json", 100_000), ("parquet", 100_000), ("xlsx", 100_000)]
LARGE_CASES = [("csv", 1_000_000), ("jsonl", 1_000_000)]


def items(count: int) -> Iterator[dict[str, str]]:
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5_000)]
    prose = " ".join(word + chance.choice(["", "", "", "", ",", "."]) for word in chance.choices(words, k=400_000))
    for _ in range(count):
        start = chance.randrange(len(prose) - CHARACTERS)
        text = prose[start : start + CHARACTERS]
        yield {"id": f"{chance.getrandbits(64):016x}", "question": text[:90], "answer": text[90:]}


def write(path: Path, count: int) -> None:
    import pandas as pd

    from blindcheck.files import csv_lines, jsonl_lines

    if path.suffix == ".parquet":
        pd.DataFrame(items(count)).to_parquet(path)
    elif path.suffix == ".xlsx":
        pd.DataFrame(items(count)).to_excel(path, index=False)
    elif path.suffix == ".json":
        path.write_text(json.dumps(list(items(count))))
    else:
        rows = items(count)
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(
                csv_lines(["id", "question", "answer"], rows) if path.suffix == ".csv" else jsonl_lines(rows)
            )


def import_file(path: Path, count: int) -> None:
    import django

    django.setup()
    from django.core.files.uploadedfile import UploadedFile

    from accounts.models import Project, User
    from blindcheck_server.store import migrate
    from labelling import importing

    migrate()
    actor, project = User.objects.create(username="lead"), Project.objects.create(name="Benchmark")
    print("started", flush=True)
    started = time.perf_counter()
    with path.open("rb") as file:
        upload = UploadedFile(file, path.name, size=path.stat().st_size)
        dataset = importing.start_import(actor=actor, project=project, upload=upload)
    importing.run_import(dataset.pk)
    seconds = time.perf_counter() - started
    dataset.refresh_from_db()
    assert (dataset.state, dataset.items.count()) == ("ready", count), dataset.error
    print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6))


def measure(suffix: str, count: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"items.{suffix}")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")}
        environment |= {"BLINDCHECK_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "blindcheck_server.settings"}
        command = [sys.executable, "-m", "benchmarks.importing", "--file", str(path), "--count", str(count), "--step"]
        subprocess.run([*command, "write"], env=environment, check=True, timeout=300)
        with subprocess.Popen([*command, "import"], env=environment, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout and process.stdout.readline()
            waits = list(waits_to_write(Path(folder, "main.sqlite3"), process))
            seconds, megabytes = map(float, process.stdout.read().split())
        size = path.stat().st_size / 1e6
    return (
        f"| {suffix} | {count:,} | {size:.0f} MB | {seconds:.1f} s | {megabytes:.0f} MB | {max(waits) * 1000:.0f} ms |"
    )


def waits_to_write(database: Path, process: subprocess.Popen[str]) -> Iterator[float]:
    """Takes the write lock twenty times a second, as annotators would."""
    other = sqlite3.connect(database, timeout=30, isolation_level=None)
    deadline = time.monotonic() + 300
    while process.poll() is None:
        if time.monotonic() > deadline:
            process.kill()
        started = time.perf_counter()
        other.execute("BEGIN IMMEDIATE")
        other.execute("COMMIT")
        yield time.perf_counter() - started
        time.sleep(0.05)
    other.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--step", choices=["write", "import"], help=argparse.SUPPRESS)
    parser.add_argument("--file", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--count", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.step:
        (write if args.step == "write" else import_file)(args.file, args.count)
        return
    print("| Format | Items | File | Time | Peak memory | Longest wait of another writer |\n|---|--:|--:|--:|--:|--:|")
    for suffix, count in CASES if args.quick else CASES + LARGE_CASES:
        print(measure(suffix, count), flush=True)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
