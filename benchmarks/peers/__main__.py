"""Measures Blindcheck beside Potato, Label Studio and judgegate, and prints the ratios. It needs Linux and Chromium."""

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

from benchmarks.peers import environments, table
from benchmarks.peers.label_studio import LabelStudio
from benchmarks.peers.ours import Blindcheck
from benchmarks.peers.potato import Potato
from benchmarks.peers.rows import crowd, desk, importing, judge, kappa, report
from benchmarks.peers.table import HUGE, LARGE, OURS, SMALL
from benchmarks.peers.tool import JudgingTool, Tool
from tests.browser import CHROMIUM

ROWS = ["desk", "crowd", "import", "judge", "report", "kappa"]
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
            for driver in self.drivers:
                wanted = self.rows & {"desk", "crowd"} or ("import" in self.rows and size > SMALL)
                if wanted and (size < HUGE or driver is Blindcheck):
                    with self.attempt(f"{driver.name}, {size:,} items"):
                        await self.labelling(driver, size)
        judging = [driver for driver in self.drivers if issubclass(driver, JudgingTool)]
        jobs = []
        if "judge" in self.rows:
            limits = {Blindcheck.name: [64, 256], Potato.name: [table.POTATO_IN_FLIGHT]}
            jobs += [(judge, driver, in_flight) for driver in judging for in_flight in limits[driver.name]]
        if "report" in self.rows:
            jobs += [(report, driver, 20_000) for driver in judging]
        for row, driver, size in jobs:
            with self.attempt(f"{driver.name}, {row.__name__.rpartition('.')[2]} at {size:,}"):
                async with driver() as tool:
                    await self.keep(tool.name, size, row.measure(tool, size))
        for size in (200, 20_000) if "kappa" in self.rows else ():
            for name in sorted({OURS, "judgegate"}.intersection(self.tools)):
                with self.attempt(f"{name}, kappa"):
                    await self.keep(name, size, kappa.measure(name, size))

    async def labelling(self, driver: type[Tool], size: int) -> None:
        """These rows share a server and its items."""
        sample = min(size, SAMPLE)
        async with driver() as tool:
            await self.keep(tool.name, size, importing.measure(tool, size), shown="import" in self.rows)
            await tool.open(1 + crowd.ANNOTATORS, sample)
            if "desk" in self.rows:
                with self.attempt(f"{tool.name}, desk, {size:,} items"):
                    await self.keep(tool.name, size, desk.measure(tool))
            if "crowd" in self.rows:
                await self.keep(tool.name, size, crowd.measure(tool, sample))

    async def keep(self, tool: str, size: int, measuring: Awaitable[dict[str, float]], *, shown: bool = True) -> None:
        found = await measuring
        if shown:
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
    parser.add_argument("--sizes", nargs="+", type=int, choices=SIZES, default=SIZES, help="for desk, crowd and import")
    args = parser.parse_args()
    if "desk" in args.rows and not CHROMIUM:
        parser.error("The desk rows need Chromium. Install it, or set BLINDCHECK_TEST_CHROMIUM to its path.")
    for peer in table.PEERS:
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
