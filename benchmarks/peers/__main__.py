"""Measures Blindcheck beside its release, Potato, Label Studio, judgegate and truescore.

It needs Linux and Chromium.
"""

import argparse
import asyncio
import os
import platform
import re
import signal
import sys
import time
import traceback
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import environments, release, table
from benchmarks.peers.label_studio import LabelStudio
from benchmarks.peers.ours import Blindcheck
from benchmarks.peers.potato import Potato
from benchmarks.peers.rows import comparing, crowd, desk, importing, judge, kappa, report
from benchmarks.peers.table import HUGE, LARGE, OURS, RELEASE, SMALL
from benchmarks.peers.tool import JudgingTool, Tool
from tests.browser import CHROMIUM

ROWS = ["desk", "crowd", "import", "desk5", "crowd5", "judge", "report", "kappa", "compare"]
SIZES = [SMALL, LARGE, HUGE]
SAMPLE = 10_000  # The most items that a validation asks people for.
DRIVERS: list[type[Tool]] = [Blindcheck, Potato, LabelStudio]


class Run:
    def __init__(self, rows: list[str], tools: list[str], sizes: list[int]) -> None:
        self.rows, self.tools, self.sizes = set(rows), tools, sizes
        self.drivers = [driver for driver in DRIVERS if driver.name in tools]
        self.figures: dict[tuple[str, int, str], float] = {}
        self.failures: list[str] = []
        self.began = time.monotonic()

    async def all(self) -> None:
        """One server runs at a time, and the figures that are compared are taken one after the other."""
        for size in self.sizes:
            await self.one_question(size)
            await self.five_questions(size)
        judging = [driver for driver in self.drivers if issubclass(driver, JudgingTool)]
        limits = {Blindcheck.name: [64, 256], Potato.name: [table.POTATO_IN_FLIGHT]}
        for name, row in [("judge", judge), ("report", report)]:
            self.released({name})
            for driver in judging if name in self.rows else ():
                for size in limits[driver.name] if row is judge else [20_000]:
                    with self.attempt(f"{driver.name}, {name} at {size:,}"):
                        async with driver() as tool:
                            await self.keep(tool.name, size, row.measure(tool, size))
        self.released({"kappa"})
        for size in (200, 20_000) if "kappa" in self.rows else ():
            for name in sorted({OURS, "judgegate"}.intersection(self.tools)):
                with self.attempt(f"{name}, kappa"):
                    await self.keep(name, size, kappa.measure(name, size))
        for name in sorted({OURS, "truescore"}.intersection(self.tools)) if "compare" in self.rows else ():
            with self.attempt(f"{name}, compare"):
                await self.keep(name, LARGE, comparing.measure(name, LARGE))

    async def one_question(self, size: int) -> None:
        rows = self.rows & ({"desk", "crowd", "import"} if size > SMALL else {"desk", "crowd"})
        self.released(rows, size)
        for driver in self.drivers:
            if rows and (size < HUGE or driver is Blindcheck):
                with self.attempt(f"{driver.name}, {size:,} items"):
                    await self.labelling(driver(), size, rows)

    async def five_questions(self, size: int) -> None:
        rows = {row for row in ("desk", "crowd") if f"{row}5" in self.rows}
        for driver in self.drivers:
            if rows and size < HUGE and driver in (Blindcheck, Potato):
                with self.attempt(f"{driver.name}, five questions, {size:,} items"):
                    await self.labelling(driver(questions=5), size, rows, table.OF_FIVE)

    async def labelling(self, tool: Tool, size: int, rows: set[str], suffix: str = "") -> None:
        """These rows share a server and its items. `suffix` ends the names of their figures."""
        sample = min(size, SAMPLE)
        async with tool:
            imported = await importing.measure(tool, size)
            if "import" in rows:
                self.note(tool.name, size, imported)
            await tool.open(1 + crowd.ANNOTATORS, sample)
            if "desk" in rows:
                with self.attempt(f"{tool.name}, desk{suffix}, {size:,} items"):
                    await self.keep(tool.name, size, desk.measure(tool), suffix)
            if "crowd" in rows:
                await self.keep(tool.name, size, crowd.measure(tool, sample), suffix)

    def released(self, rows: set[str], *sizes: int) -> None:
        if RELEASE in self.tools and (wanted := sorted(rows & self.rows)):
            with self.attempt(f"{RELEASE}, {' and '.join(wanted)}"):
                for figure, size, value in release.measure(wanted, sizes):
                    self.note(RELEASE, size, {figure: value})

    async def keep(self, tool: str, size: int, measuring: Awaitable[dict[str, float]], suffix: str = "") -> None:
        self.note(tool, size, {figure + suffix: value for figure, value in (await measuring).items()})

    def note(self, tool: str, size: int, found: dict[str, float]) -> None:
        self.figures |= {(figure, size, tool): value for figure, value in found.items()}
        listed = ", ".join(f"{figure} {value:.4g}" for figure, value in found.items())
        print(f"{time.monotonic() - self.began:4.0f} s  {tool} at {size:,}: {listed}", file=sys.stderr)

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """A failure costs its own figures, and the run goes on."""
        try:
            yield
        except Exception:
            self.failures.append(what)
            print(f"Failed: {what}\n{traceback.format_exc()}", file=sys.stderr)


def machine(load: float, seconds: float) -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return (
        f"{len(os.sched_getaffinity(0))} cores ({named[1] if named else platform.machine()}), {memory:.0f} GB, "
        f"Python {platform.python_version()}. Load average {load:.1f} before the run, which took "
        f"{seconds / 60:.0f} min."
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--tools", nargs="+", choices=list(table.NAMES), default=list(table.NAMES))
    parser.add_argument(
        "--sizes", nargs="+", type=int, choices=SIZES, default=SIZES, help="for desks, crowds and import"
    )
    args = parser.parse_args()
    if {"desk", "desk5"} & set(args.rows) and not CHROMIUM:
        parser.error("The desk rows need Chromium. Install it, or set BLINDCHECK_TEST_CHROMIUM to its path.")
    for peer in (RELEASE, *table.PEERS):
        if peer in args.tools:
            environments.install(peer)
    # The servers are in sessions of their own, so they stop only if this process unwinds.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    load, run = os.getloadavg()[0], Run(args.rows, args.tools, args.sizes)
    with TemporaryDirectory() as keys:
        os.environ["BLINDCHECK_DATA_DIR"] = keys  # The report is signed in this process.
        asyncio.run(run.all())
    print(*table.markdown(run.figures), "", machine(load, time.monotonic() - run.began), sep="\n")
    if run.failures:
        print(f"\nFailed, so not in the table: {'; '.join(run.failures)}.")
    return 1 if run.failures else 0


if __name__ == "__main__":
    sys.exit(main())
