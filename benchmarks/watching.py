"""A watch over many large periods: what each one costs the server, how long its page takes, and what it costs at rest.

Run `python -m benchmarks.watching`, on Linux. It needs about 3 GB of disk. The page's target is under 100 ms, and the
last period should cost no more than the first. Items are made up, and the judge and the labels are simulated.
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Iterator

from benchmarks import idle
from benchmarks.served import Served, items, served
from blindcheck.client import Client, Watch

LABEL = "from tests.validation.watches import watching; watching.label_beside_a_worker([{}], {})"
WARM_UP = 1  # The first period also loads the worker's modules, which would flatter all that follow.


def traffic(count: int, characters: int, start: int) -> Iterator[dict[str, str]]:
    for number, item in enumerate(items(count, characters, start)):
        yield item | {"truth": "pass" if "GOOD" in item["text"] else "fail", "topic": f"topic {number // 2 % 3}"}


def label(site: Served, round_id: int, count: int) -> None:
    site.site.run("shell", "--no-imports", "-c", LABEL.format(round_id, count))


def play(site: Served, watch: Watch, number: int, size: int, characters: int) -> tuple[float, float]:
    """The seconds from the push until the items are on the desks, and the server's CPU seconds until the figures."""
    path = site.site.folder / "traffic.jsonl"
    with path.open("w") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in traffic(size, characters, (number + 10) * 10**7))
    cpu, started = site.cpu_seconds(), time.monotonic()
    period = watch.push(path, f"period {number}").wait()
    waited = time.monotonic() - started
    label(site, period.spot_check_id, period.wanted)
    if period.wait(until="labelled").state != "labelled":
        raise RuntimeError(f"Period {number}: {period.state}. {period.note}")
    return waited, site.cpu_seconds() - cpu


def page_milliseconds(site: Served, path: str) -> tuple[float, float]:
    """The median wait over HTTP, and the server's mean CPU time."""
    visitor, taken = site.site.visitor("lead"), []
    for _ in range(5):  # Each web process compiles the templates once.
        visitor.get(site.server, path)
    cpu = site.cpu_seconds()
    for _ in range(21):
        started = time.perf_counter()
        visitor.get(site.server, path).raise_for_status()
        taken.append(1000 * (time.perf_counter() - started))
    return statistics.median(taken), 1000 * (site.cpu_seconds() - cpu) / len(taken)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--periods", type=int, default=52)
    parser.add_argument("--size", type=int, default=100_000, help="items in a period")
    parser.add_argument("--scored", type=int, default=2000, help="the most of them to score; 0 scores all")
    parser.add_argument("--characters", type=int, default=200, help="in an item")
    parser.add_argument("--idle", type=float, default=60, help="seconds for which the resting server is measured")
    args = parser.parse_args()
    with served() as site:
        project = Client(site.server.url, site.token).project()
        validated = site.register(site.upload(traffic(400, args.characters, 0)), "simulated", group_by="topic", seed=1)
        label(site, validated, 130)
        watch = project.start_watch(project.validation(validated).wait(), most_scored=args.scored or None)
        costs = [play(site, watch, n, args.size, args.characters) for n in range(-WARM_UP, args.periods)][WARM_UP:]

        few = min(5, max(args.periods // 2, 1))
        print(f"{args.periods} periods of {args.size:,} items, of which {watch.periods()[-1].scored:,} are scored.\n")
        print("| Period | Push to the desks | The server's CPU time |\n|---|--:|--:|")
        shown = {"First": costs[:1], "Last": costs[-1:]}
        shown |= {f"Median of the first {few}": costs[:few], f"Median of the last {few}": costs[-few:]}
        for name, some in shown.items():
            waited, cpu = map(statistics.median, zip(*some, strict=True))
            print(f"| {name} | {waited:.1f} s | {cpu:.2f} s |")
        print("\n| Page | Median of 21, over HTTP | The server's CPU time |\n|---|--:|--:|")
        page = f"/projects/{project.id}/watches/{watch.id}/"
        for name, path in (("The watch", page), ("One segment", f"{page}?segment=topic:+topic+1")):
            print("| {} | {:.0f} ms | {:.0f} ms |".format(name, *page_milliseconds(site, path)))
        if args.idle:
            print("\n| Server | Share of a core | Written a day |\n|---|--:|--:|")
            idle.measure(site, "With this watch at rest", settle=1.5 * args.idle, seconds=args.idle)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
