"""How long the commands take to start, and how quickly the desk answers while a judge runs at full speed."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from benchmarks.installation import Installation, client, csrf, read, write_items
from benchmarks.judge_rate import environment_in
from tests.endpoint import says, serve
from tests.server import Server, until

RUNS, LABELS = 5, 300


def command_seconds(folder: Path, *args: str) -> float:
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "blindcheck", *args], env=_environment(folder), capture_output=True, check=True
    )
    return time.perf_counter() - began


def first_page_seconds(folder: Path) -> float:
    with Server(_environment(folder), folder) as server:
        began = time.perf_counter()
        server.start()
        urllib.request.urlopen(f"{server.url}/sign-in/").close()
        return time.perf_counter() - began


async def beside_a_judge(folder: Path) -> tuple[list[float], float]:
    """The time of each label's request, and the calls stored each second meanwhile."""
    with Installation(folder) as site, serve(lambda body: says("pass"), delay=0.2, keep=False) as endpoint:
        dataset_id = await site.upload(write_items(folder / "items.jsonl", 100_000))
        running = site.register(dataset_id, endpoint.url, concurrency=256, whole_dataset=True, size=10_000)
        until(lambda: endpoint.calls > 2000)
        async with client(site.server.url) as person:
            await read(person.get(running.links[0]))
            headers, answer, times = csrf(person) | {"Accept": "application/json"}, {}, []
            calls, began = site.value("SELECT calls_done FROM judging_run", "judge"), time.perf_counter()
            for _ in range(LABELS):
                sent = time.perf_counter()
                async with person.post(running.desk, data=answer, headers=headers) as response:
                    answer = {"token": (await response.json())["hand"][0]["token"], "answer": "0"}
                times.append(time.perf_counter() - sent)
                await asyncio.sleep(0.02)
            stored = site.value("SELECT calls_done FROM judging_run", "judge") - calls
            return times, stored / (time.perf_counter() - began)


def _environment(folder: Path) -> dict[str, str]:
    folder.mkdir(exist_ok=True)
    return {name: value for name, value in environment_in(folder).items() if name != "PYTHONDONTWRITEBYTECODE"}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = folder / "table.csv"
        table.write_text("judge,human\n" + "pass,pass\n" * 90 + "fail,fail\n" * 90 + "pass,fail\nfail,pass\n" * 10)
        rows = {
            "`blindcheck --help`": lambda run: command_seconds(folder, "--help"),
            "`blindcheck validate`, 200 rows": lambda run: command_seconds(folder, "validate", str(table)),
            "`blindcheck serve` to its first page, first start": lambda run: first_page_seconds(folder / str(run)),
            "The same, on later starts": lambda run: first_page_seconds(folder / str(run)),
        }
        print("| What | Time |\n|---|---|")
        for what, measure in rows.items():
            print(f"| {what} | {statistics.median(map(measure, range(RUNS))):.2f} s |", flush=True)
        (folder / "busy").mkdir()
        times, rate = asyncio.run(beside_a_judge(folder / "busy"))
    p50, p99 = (1000 * statistics.quantiles(times, n=100)[place] for place in (49, 98))
    what = f"Saving a label while a judge stores {rate:.0f} calls/s: median, 99th percentile"
    print(f"| {what} | {p50:.0f} ms, {p99:.0f} ms |")


if __name__ == "__main__":
    main()
