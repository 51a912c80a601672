"""Breaks the endpoint or the process in the middle of a run, at the real waits, and counts what it cost.

python -m benchmarks.judge_faults            # about two minutes
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks import judge_code
from benchmarks.judge_rate import JUDGE, QUEUE, environment_in, query, write_items
from tests.endpoint import DROP, error, says, serve
from tests.server import Server

ITEMS, IN_FLIGHT, DELAY = 400, 16, 0.05
RESUME = """
import django
django.setup()
from judging import actions, models
actions.resume_run(models.Run.objects.get())
"""
FUNCTION = """
import urllib.request

def judge(item):
    urllib.request.urlopen("{url}/chat/completions", b'{{"model": "own"}}').close()
    return "pass"
"""
# Each is what the endpoint does instead of answering, and for how many seconds.
OUTAGES = {
    "ten seconds of 429s": (error(429, "Rate limit reached"), 10),
    "ten seconds of dropped connections": (DROP, 10),
    "an empty account, then resumed": (error(429, "No credit", type="insufficient_quota"), 2),
}


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The run stalled.")
        time.sleep(0.02)


def drill(fault: str) -> str:
    answered = 0

    def answer(body: dict[str, object]) -> str:
        nonlocal answered
        answered += 1
        return says("A")

    with (
        tempfile.TemporaryDirectory() as name,
        serve(answer, delay=DELAY, keep=False) as endpoint,
        ExitStack() as stack,
    ):
        folder, environment = Path(name), environment_in(Path(name))
        write_items(folder / "items.jsonl", ITEMS)
        (folder / "judge.toml").write_text(JUDGE.format(url=endpoint.url, concurrency=IN_FLIGHT))

        def python(*arguments: str) -> subprocess.Popen[bytes]:
            process = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        command = ["-m", "blindcheck", "worker"]
        if "command" in fault:
            command[2:] = ["judge", "judge.toml", "items.jsonl", "-o", "out.jsonl"]
        else:
            python("-c", QUEUE).wait()
        process = python(*command)
        if "duplicated" in fault:
            python(*command)
        wait_for(lambda: count_stored(folder) > ITEMS / 2)
        if fault in OUTAGES:
            response, seconds = OUTAGES[fault]
            endpoint.respond = lambda body: response
            time.sleep(seconds)
            endpoint.respond = answer
            if query(folder, "SELECT COUNT(*) FROM judging_run WHERE pause_kind = 'money'"):
                python("-c", RESUME)
        elif "kill" in fault:
            process.kill()
            process.wait()
            python(*command)
        ended, before = time.monotonic(), count_stored(folder)
        wait_for(lambda: count_stored(folder) > before)
        resumed = time.monotonic() - ended
        wait_for(lambda: query(folder, "SELECT items_done FROM judging_run") == ITEMS)
        return row(fault, folder, answered, endpoint.calls - answered, resumed)


def kill_runner() -> str:
    """The judge is a function that asks the endpoint, so that the endpoint counts its calls. Each item takes one."""
    with (
        tempfile.TemporaryDirectory() as name,
        serve(lambda body: says("A"), delay=4 * DELAY, keep=False) as endpoint,
        ExitStack() as stack,
    ):
        folder, environment = Path(name), environment_in(Path(name))
        write_items(folder / "items.jsonl", 2 * ITEMS)
        (folder / "judge.toml").write_text(judge_code.JUDGE.replace(str(judge_code.IN_FLIGHT), str(IN_FLIGHT)))
        (folder / "own.py").write_text(FUNCTION.format(url=endpoint.url))
        server = stack.enter_context(Server(dict(environment), folder)).start()
        queue = [sys.executable, "-c", judge_code.QUEUE]
        environment["BLINDCHECK_RUNNER_TOKEN"] = subprocess.check_output(queue, cwd=folder, env=environment, text=True)

        def start_runner() -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", "blindcheck", "run", "judge.toml", "--server", server.url]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=environment))
            stack.callback(process.kill)
            return process

        runner = start_runner()
        wait_for(lambda: count_stored(folder) > ITEMS / 2)
        runner.kill()
        runner.wait()
        ended = time.monotonic()
        # What it had posted is stored without it, and must not pass for the work of the next one.
        wait_for(lambda: not query(folder, "SELECT COUNT(*) FROM judging_offer WHERE answer <> ''"))
        before = count_stored(folder)
        start_runner()
        wait_for(lambda: count_stored(folder) > before)
        resumed = time.monotonic() - ended
        wait_for(lambda: query(folder, "SELECT items_done FROM judging_run") == 2 * ITEMS)
        return row("kill -9 of the runner", folder, endpoint.calls, 0, resumed)


def count_stored(folder: Path) -> int:
    return query(folder, "SELECT COUNT(*) FROM judging_call WHERE value <> ''")


def row(fault: str, folder: Path, answered: int, refused: int, resumed: float) -> str:
    failed = query(folder, "SELECT COUNT(*) FROM judging_call WHERE value = ''")
    cells = [fault, f"{count_stored(folder)} of {2 * ITEMS}", failed, answered - 2 * ITEMS, refused, f"{resumed:.1f}"]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    print("| Fault | Verdicts stored | Failed | Extra calls answered | Calls refused | Seconds to resume |")
    print("|---" * 6 + "|")
    for fault in [*OUTAGES, "duplicated tasks, two workers", "kill -9 of the worker", "kill -9 of the command"]:
        print(drill(fault), flush=True)
    print(kill_runner())
    print(f"\nLoad: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
