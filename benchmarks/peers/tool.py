"""What the rows ask of a tool that has a server."""

import asyncio
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

import aiohttp
import pandas as pd

from benchmarks.installation import client, read
from tests.server import Server

ENDPOINT_DELAY = 0.2


class NotDone(Exception):
    """The tool did not do the work that was being timed."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise NotDone(f"{what}: {found}, where there should be {wanted}")


class Desk(NamedTuple):
    path: str
    text: str  # A selector for the item's text.
    keys: tuple[str, ...]  # They answer each question of an item and go on to the next.


class Annotator(NamedTuple):
    session: aiohttp.ClientSession
    label: Callable[[list[str]], Awaitable[None]]  # Gives these grades to the item in hand, and fetches the next item.


class Tool(ABC):
    """As a context manager, a fresh server with no items, in a folder that is removed afterwards."""

    name: str
    server: Server
    desk: Desk

    def __init__(self, questions: int = 1) -> None:
        self.questions = questions  # On each item. All have the same two grades.

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as self.stack:
            self.folder = Path(self.stack.enter_context(TemporaryDirectory(prefix="blindcheck-bench-")))
            await self.start()
            self.stack = self.stack.pop_all()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.stack.aclose()

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def load(self, count: int) -> float:
        """Imports the made-up items, and returns the seconds that it took."""

    @abstractmethod
    async def items_stored(self) -> int: ...

    async def open(self, annotators: int, sample: int) -> None:  # noqa: B027
        """Whatever must happen before this many people can label this many of the items."""

    @abstractmethod
    async def sign_in(self, number: int) -> Annotator: ...

    @abstractmethod
    async def labels_stored(self) -> int:
        """The items that someone has answered in full, as found on disk."""

    async def session(self, **options: Any) -> aiohttp.ClientSession:
        return await self.stack.enter_async_context(client(self.server.url, **options))

    async def launch(self, command: list[str], path: str) -> float:
        """Runs a peer's start command, and returns the seconds until the path answers."""
        server, began = self.server, time.perf_counter()
        with server.log.open("w") as log:
            server.process = subprocess.Popen(
                command, env=server.environment, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        async with asyncio.timeout(600):
            while not server.listens():
                if server.process.poll() is not None:
                    raise NotDone(f"The server stopped:\n{server.output[-2000:]}")
                await asyncio.sleep(0.05)
        async with client(server.url) as session:
            await read(session.get(path))
        return time.perf_counter() - began

    def peak_megabytes(self) -> float:
        """The sum, over the server's processes, of the most that each has held in memory."""
        kibibytes = 0
        for path in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):
                status = dict(line.split(":", 1) for line in path.read_text().splitlines())
                if int(status["NSpgid"].split()[0]) == self.server.process.pid:
                    kibibytes += int(status.get("VmHWM", "0").split()[0])
        return kibibytes * 1024 / 1e6


class JudgingTool(Tool):
    reply: str  # What a model says to give the first grade, in the form that this tool asks for.

    @abstractmethod
    async def judge(self, url: str, calls: int, in_flight: int) -> None:
        """Has a judge make this many calls, and returns as soon as their results are stored."""

    @abstractmethod
    def verdicts_stored(self) -> int: ...

    @abstractmethod
    async def reporter(self, labels: pd.DataFrame, verdicts: pd.DataFrame) -> Callable[[], Awaitable[int]]:
        """Prepares the state. What it returns writes the report, and says how many items the judge was measured on."""

    async def stored_report(self, count: int, runs: int) -> float | None:
        """The seconds from its own storage, for a tool whose server does not keep labels and verdicts in memory."""
        return None
