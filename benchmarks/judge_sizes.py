"""The CPU time and peak memory of `blindcheck judge`, `backup` and `restore`, by the size of the job.

python -m benchmarks.judge_sizes                     # 1,000 and 10,000 items, about a minute
python -m benchmarks.judge_sizes 100000              # about six minutes
python -m benchmarks.judge_sizes 1000000 --queued    # makes no calls, so it times the storing alone
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.judge_rate import JUDGE, environment_in, write_items
from tests.endpoint import says, serve

PAUSED = 4


def spent(folder: Path, *arguments: str, code: int = 0) -> str:
    command = [sys.executable, "-m", "blindcheck", *arguments]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment_in(folder), stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != code:
        raise SystemExit((folder / "log").read_text())
    return f"{usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss / 1024:.0f}"


def measure(items: int, queued: bool) -> Iterator[tuple[str, str]]:
    judge = ("judge", "judge.toml", "items.jsonl", "-o", "out.jsonl")
    with tempfile.TemporaryDirectory() as name, serve(lambda body: says("A"), keep=False) as endpoint:
        folder = Path(name)
        write_items(folder / "items.jsonl", items)
        (folder / "judge.toml").write_text(JUDGE.format(url=endpoint.url, concurrency=64))
        if queued:
            yield "`judge --max-calls 0`", spent(folder, *judge, "--max-calls", "0", code=PAUSED)
        else:
            yield "`judge`", spent(folder, *judge)
        yield "`backup`", spent(folder, "backup", "backup.zip")
        shutil.rmtree(folder / "state")
        yield "`restore`", spent(folder, "restore", "backup.zip")
        if queued:
            return
        yield "`judge` again", spent(folder, *judge)
        write_items(folder / "items.jsonl", items - 1)
        yield "`judge`, another file, every reply reused", spent(folder, *judge)
        with (folder / "items.jsonl").open("w") as file:
            file.writelines(json.dumps({"id": n, "prompt": "?", "a": n % 10, "b": "b"}) + "\n" for n in range(items))
        yield "`judge`, ten texts repeated", spent(folder, *judge)
        if endpoint.calls != 2 * items + 20:
            raise SystemExit(f"{endpoint.calls:,} calls were made for {items:,} items.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000])
    parser.add_argument("--queued", action="store_true")
    args = parser.parse_args()
    print("| Command | Items | CPU seconds | Peak MB | Load |\n" + "|---" * 5 + "|")
    for items in args.sizes:
        for command, cells in measure(items, args.queued):
            print(f"| {command} | {items:,} | {cells} | {os.getloadavg()[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
