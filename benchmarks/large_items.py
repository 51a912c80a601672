"""Peak memory with very large items, from upload to record and backup, and how long uploads make other writers wait.

Run `python -m benchmarks.large_items`, on Linux. The targets are under 500 MB for any process, and under a second.
The items are made up, and their labels and verdicts are simulated.
"""

import argparse
import os
import subprocess
import sys

from benchmarks.served import JUDGE, Served, items, served
from tests.server import until

JUDGE_FILE = f"""
model = "elsewhere"
mode = "classify"
rubric = "{JUDGE["rubric"]}"
fields = {{ candidates = ["text"] }}
"""
# A child's peak counts its parent's memory at the start, so the command is started from a small process.
PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def show(measure: str, figure: str) -> None:
    print(f"| {measure} | {figure} |", flush=True)


def label_to_a_record(site: Served, validation_id: int) -> None:
    annotator = site.site.visitor("annotator1")
    until(lambda: site.site.count("main", "labelling_queue"), 600)
    (queue,) = site.site.queues

    def label_what_there_is() -> bool:
        hand = annotator.hand(site.server, queue)
        while hand:
            answer = int("GOOD" not in hand[0]["html"])
            hand = annotator.hand(site.server, queue, token=hand[0]["token"], answer=answer)
        return site.call("GET", f"validations/{validation_id}")["state"] == "recorded"

    until(label_what_there_is, 3600)


def command_megabytes(site: Served, *arguments: str) -> float:
    command = [sys.executable, "-c", PEAK_OF_COMMAND, sys.executable, "-m", "blindcheck", *arguments]
    result = subprocess.run(command, env=site.site.environment, cwd=site.site.folder, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return float(result.stdout)


def large_items(count: int, characters: int) -> None:
    what = f"{count:,} items of {characters / 1e6:g} MB"
    with served() as site:
        with site.waits_to_write() as waits:
            dataset_id = site.upload(items(count, characters))
        show(f"Longest wait to write while importing {what}", f"{max(waits):.2f} s")
        show("Peak memory of any process, after the import", f"{max(site.peak_megabytes().values()):.0f} MB")
        processes = site.peak_megabytes().keys()
        label_to_a_record(site, site.register(dataset_id, "simulated"))
        if site.peak_megabytes().keys() != processes:
            raise RuntimeError("A process died on the way, and its peak is lost.")
        for process, megabytes in site.peak_megabytes().items():
            show(f"Peak memory of {process}, after the record", f"{megabytes:.0f} MB")
        show("Peak memory of backup", f"{command_megabytes(site, 'backup', 'backup.zip'):.0f} MB")
        site.server.kill()
        show("Peak memory of restore", f"{command_megabytes(site, 'restore', '--replace', 'backup.zip'):.0f} MB")


def many_items(count: int) -> None:
    with served() as site:
        with site.waits_to_write() as waits:
            dataset_id = site.upload(items(count, 490))
        show(f"Longest wait to write while importing {count:,} items", f"{max(waits):.2f} s")
        peaks = site.peak_megabytes()
        show(
            "Peak memory of all processes together",
            f"{sum(peaks.values()):.0f} MB ({' + '.join(f'{each:.0f}' for each in peaks.values())})",
        )
        verdicts = "item_id,order,draw,verdict\n" + "".join(f"item-{number},1,1,pass\n" for number in range(count))
        files = {"judge": ("judge.toml", JUDGE_FILE), "verdicts": ("verdicts.csv", verdicts)}
        with site.waits_to_write() as waits:
            site.call("POST", f"datasets/{dataset_id}/verdicts", files=files)
        show("Longest wait to write while uploading their verdicts", f"{max(waits):.2f} s")
        show("Peak memory of any process, after that", f"{max(site.peak_megabytes().values()):.0f} MB")
        with site.waits_to_write() as waits:
            site.call("DELETE", f"datasets/{dataset_id}")
        show("Longest wait to write while deleting them all", f"{max(waits):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=200, help="how many large items: at least 110, or 0 for none")
    parser.add_argument("--characters", type=int, default=3_000_000, help="in each large item")
    parser.add_argument("--many", type=int, default=1_000_000, help="how many small items, or 0 for none")
    args = parser.parse_args()
    print("| Measure | Figure |\n|---|--:|")
    if args.many:
        many_items(args.many)
    if args.large:
        large_items(args.large, args.characters)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
