"""Calls stored per second through a team's own function that takes 200 ms, by `blindcheck judge` and by a runner.

python -m benchmarks.judge_code                    # 5,000 items at 64 in flight, about a minute
python -m benchmarks.judge_code --items 100000     # about twelve minutes

It fails if either way reaches less than 90% of the limit. Memory and CPU are summed over all its processes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.judge_rate import environment_in, query, write_items
from tests.server import Server

DELAY, IN_FLIGHT, TARGET = 0.2, 64, 0.9
JUDGE = f"""
mode = "classify"
rubric = "Is it good?"
fields = {{context = ["prompt", "b"], candidates = ["a"]}}
code = {{function = "own:judge"}}
endpoint = {{concurrency = {IN_FLIGHT}}}
"""
FUNCTION = f"""
import time

def judge(item):
    time.sleep({DELAY})
    return {{"verdict": "pass", "reason": "It fits the rubric."}}
"""
# What a scoring does: it writes rows and leaves the calls to the worker. This prints the runner's token.
QUEUE = """
import django
django.setup()
from accounts import actions as accounts, links, models
from blindcheck.files import read_items
from blindcheck.judges import load_judge_file
from judging import actions
from judging.code import offers
lead = models.User.objects.create_user("lead")
project, config = accounts.create_project(actor=lead, name="Benchmark"), load_judge_file("judge.toml").config
endpoint = offers.endpoint_for(project.pk, config)
judge = actions.create_judge(project_id=project.pk, name="benchmark", config=config, endpoint=endpoint)
run = actions.start_run(judge=judge, key="benchmark")
actions.add_items(run=run, items=read_items("items.jsonl", config.fields.columns))
print(links.create_runner_token(actor=lead, project=project))
"""


class Reading(NamedTuple):
    at: float
    stored: int
    cpu: float
    megabytes: float


def family(pid: int) -> list[int]:
    children: list[str] = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # The thread has ended.
            children += listing.read_text().split()
    return [pid, *(each for child in children for each in family(int(child)))]


def read(folder: Path, pids: list[int]) -> Reading:
    stored, now = query(folder, "SELECT SUM(calls_done) FROM judging_run"), time.monotonic()
    ticks = pages = 0
    for pid in (each for root in pids for each in family(root)):
        with suppress(OSError):
            stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks, pages = ticks + int(stat[11]) + int(stat[12]), pages + int(stat[21])
    return Reading(now, stored, ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20)


def watch(way: str, items: int) -> list[Reading]:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, environment, pids = Path(name), environment_in(Path(name)), []
        write_items(folder / "items.jsonl", items)
        (folder / "judge.toml").write_text(JUDGE)
        (folder / "own.py").write_text(FUNCTION)
        arguments = ["judge", "judge.toml", "items.jsonl", "-o", "out.jsonl"]
        if way == "runner":
            server = stack.enter_context(Server(dict(environment), folder)).start()
            token = subprocess.check_output([sys.executable, "-c", QUEUE], cwd=folder, env=environment, text=True)
            environment["BLINDCHECK_RUNNER_TOKEN"] = token
            arguments, pids = ["run", "judge.toml", "--server", server.url], [server.process.pid]
        process = subprocess.Popen([sys.executable, "-m", "blindcheck", *arguments], cwd=folder, env=environment)
        stack.enter_context(process)
        stack.callback(process.terminate)
        began, readings = time.monotonic(), list[Reading]()
        while not readings or readings[-1].stored < items:
            if process.poll() or time.monotonic() - began > 120 + items / 50:
                raise SystemExit(f"The {way} stopped short of {items:,} calls.")
            time.sleep(0.2)
            readings.append(read(folder, [process.pid, *pids]))
        if (stored := query(folder, "SELECT COUNT(*) FROM judging_call WHERE value = 'pass'")) != items:
            raise SystemExit(f"Of {items:,} verdicts, {stored:,} were stored.")
    return readings


def measure(way: str, items: int) -> float:
    """Prints a row, and returns the share of the limit, from the first stored call to the last."""
    readings = watch(way, items)
    first, early, late = (next(each for each in readings if each.stored > share * items) for share in (0, 0.2, 0.8))
    rate = (items - first.stored) / (readings[-1].at - first.at)
    share = rate / (IN_FLIGHT / DELAY)
    cpu = 1000 * (late.cpu - early.cpu) / max(1, late.stored - early.stored)
    memory = f"{early.megabytes:.0f}, {late.megabytes:.0f}"
    load = os.getloadavg()[0]
    print(f"| {way} | {items:,} | {rate:.0f} | {share:.0%} | {cpu:.2f} | {memory} | {load:.1f} |", flush=True)
    return share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--only", choices=["command", "runner"])
    args = parser.parse_args()
    print("| By | Items | Calls/s | Of the limit | CPU ms a call | MB at 20%, 80% | Load |\n" + "|---" * 7 + "|")
    if min([measure(way, args.items) for way in ([args.only] if args.only else ["command", "runner"])]) < TARGET:
        raise SystemExit(f"That is under {TARGET:.0%} of the limit.")


if __name__ == "__main__":
    main()
