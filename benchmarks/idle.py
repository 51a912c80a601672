"""What a server costs while its rounds are open and nobody labels: share of a core, and bytes written a day.

Run `python -m benchmarks.idle`, on Linux. The targets are under 2% of a core and under 0.5 GB a day.
"""

import argparse
import os
import time

from benchmarks.served import Served, items, served

DAY = 24 * 3600


def measure(site: Served, case: str, settle: float, seconds: float) -> None:
    time.sleep(settle)
    cpu, written, started = site.cpu_seconds(), site.bytes_written(), time.monotonic()
    time.sleep(seconds)
    cpu, written, passed = site.cpu_seconds() - cpu, site.bytes_written() - written, time.monotonic() - started
    print(f"| {case} | {cpu / passed:.1%} | {written / passed * DAY / 1e9:.2f} GB |", flush=True)


def start_rounds(site: Served, count: int, first: int, calls: int | None) -> list[int]:
    """A cap of a few calls leaves each judge paused."""
    datasets = [site.upload(items(200, 490, start=200 * number)) for number in range(first, first + count)]
    return [site.register(dataset, f"simulated-{dataset}", caps={"calls": calls}) for dataset in datasets]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--settle", type=float, default=90, help="seconds for the judges to finish, before measuring")
    parser.add_argument("--seconds", type=float, default=60, help="how long each case is measured")
    args = parser.parse_args()
    print("| Server | Share of a core | Written a day |\n|---|--:|--:|")
    with served() as site:
        measure(site, "No rounds", args.settle, args.seconds)
        running = start_rounds(site, args.rounds, 0, calls=None)
        measure(site, f"{args.rounds} open rounds", args.settle, args.seconds)
        for validation_id in running:
            site.call("DELETE", f"validations/{validation_id}")
        start_rounds(site, args.rounds, args.rounds, calls=4)
        measure(site, f"{args.rounds} open rounds whose judges are paused", args.settle, args.seconds)
        if (paused := site.site.count("judge", "judging_run WHERE state = 'paused'")) != args.rounds:
            raise RuntimeError(f"Only {paused} judges were paused. Give them longer with --settle.")
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
