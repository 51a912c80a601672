"""Judge calls stored per second against a 200 ms endpoint, through a worker and through `blindcheck judge`.

python -m benchmarks.judge_rate              # 64 and 256 in flight, about a minute and a half
python -m benchmarks.judge_rate --large      # 100,000 items at 256 in flight, about ten minutes
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tests.endpoint import says, serve

DELAY = 0.2
JUDGE = """
model = "gpt-4o-mini"
mode = "pairwise"
rubric = "Which answer follows the instruction better?"
fields = {{context = ["prompt"], candidates = ["a", "b"]}}
endpoint = {{base_url = "{url}", concurrency = {concurrency}}}
"""
# What a validation does in the web process: it writes rows and leaves the calls to a worker.
QUEUE = """
import django
django.setup()
from blindcheck_server import store
from judging import actions
from blindcheck.judges import load_judge_file
from blindcheck.files import read_items
store.migrate()
settings, endpoint = load_judge_file("judge.toml")
endpoint = actions.save_endpoint(name="benchmark", **endpoint.model_dump())
judge = actions.create_judge(project_id=1, name="benchmark", config=settings, endpoint=endpoint)
run = actions.start_run(judge=judge, key="benchmark")
actions.add_items(run=run, items=read_items("items.jsonl", settings.fields.columns))
"""


class Reading(NamedTuple):
    at: float
    stored: int
    cpu: float
    megabytes: float


def write_items(path: Path, count: int) -> None:
    """About 490 characters each."""
    with path.open("w") as file:
        for n in range(count):
            texts = {name: f"Text {name} of item {n}. " + "Some more words. " * 8 for name in ("prompt", "a", "b")}
            file.write(json.dumps({"id": n, **texts}) + "\n")


def environment_in(folder: Path) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")} | {
        "BLINDCHECK_DATA_DIR": str(folder / "state"),
        "DJANGO_SETTINGS_MODULE": "blindcheck_server.settings",
        "PYTHONPATH": str(Path(__file__).parent.parent),
    }


def query(folder: Path, statement: str) -> int:
    try:
        with closing(sqlite3.connect(f"file:{folder}/state/judge.sqlite3?mode=ro", uri=True)) as database:
            return database.execute(statement).fetchone()[0] or 0
    except sqlite3.OperationalError:  # Not migrated yet.
        return 0


def read(folder: Path, pid: int) -> Reading:
    stored, now = query(folder, "SELECT SUM(calls_done) FROM judging_run"), time.monotonic()
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    cpu = (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")
    return Reading(now, stored, cpu, int(stat[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20)


def measure(path: str, concurrency: int, items: int) -> str:
    calls = 2 * items
    with tempfile.TemporaryDirectory() as name, serve(lambda body: says("A"), delay=DELAY, keep=False) as endpoint:
        folder = Path(name)
        write_items(folder / "items.jsonl", items)
        (folder / "judge.toml").write_text(JUDGE.format(url=endpoint.url, concurrency=concurrency))
        environment = environment_in(folder)
        if path == "worker":
            subprocess.run([sys.executable, "-c", QUEUE], cwd=folder, env=environment, check=True)
        arguments = ["worker"] if path == "worker" else ["judge", "judge.toml", "items.jsonl", "-o", "out.jsonl"]
        command = [sys.executable, "-m", "blindcheck", *arguments]
        began, readings = time.monotonic(), list[Reading]()
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=sys.stderr) as process:
            try:
                while not readings or readings[-1].stored < calls:
                    if process.poll() or time.monotonic() - began > 120 + calls / 50:
                        raise SystemExit(f"The {path} stopped short of {calls:,} calls.")
                    time.sleep(0.1)
                    readings.append(read(folder, process.pid))
                if path != "worker":
                    process.wait(timeout=300)
                whole = time.monotonic() - began
            finally:
                process.terminate()
        stored = query(folder, "SELECT COUNT(*) FROM judging_call WHERE value <> ''")
        if (stored, endpoint.calls) != (calls, calls) or endpoint.most_in_flight > concurrency:
            raise SystemExit(f"Of {calls:,} calls, {endpoint.calls:,} were made and {stored:,} stored.")

    def at(share: float) -> Reading:
        return next(reading for reading in readings if reading.stored >= share * calls)

    def rate(start: Reading, end: Reading) -> float:
        return (end.stored - start.stored) / (end.at - start.at)

    first, early, late, last = at(0.5 / calls), at(0.2), at(0.8), readings[-1]
    cells = [
        path,
        f"{items:,}",
        str(concurrency),
        f"{rate(first, last):,.0f}",
        f"{rate(first, last) / (concurrency / DELAY):.0%}",
        f"{rate(first, early):,.0f}, {rate(late, last):,.0f}",
        f"{1000 * (late.cpu - early.cpu) / (late.stored - early.stored):.2f}",
        f"{early.megabytes:.0f}, {late.megabytes:.0f}",
        f"{whole:.1f}",
        f"{os.getloadavg()[0]:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--only", choices=["worker", "command"])
    args = parser.parse_args()
    print(
        "| Through | Items | In flight | Calls/s | Of the limit | Calls/s in first, last fifth | CPU ms a call "
        "| MB at 20%, 80% | Seconds in all | Load |\n" + "|---" * 10 + "|"
    )
    for concurrency, items in [(256, 100_000)] if args.large else [(64, 2500), (256, 6000)]:
        for path in [args.only] if args.only else ["worker", "command"]:
            print(measure(path, concurrency, items), flush=True)


if __name__ == "__main__":
    main()
