"""The processes in which the team's code runs: one for all of a function's calls, or one for each of a command's."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MAX_ANSWER_BYTES = 1_000_000
KEPT_OUTPUT_BYTES = 8_000
CHILD = Path(__file__).with_name("child.py")


@dataclass(frozen=True)
class Place:
    """Where and how a process starts."""

    folder: Path
    environment: dict[str, str]
    quiet: bool  # What it prints is not passed on to standard error.


class Ended(Exception):
    """The process ended without an answer. The message says how, in words that follow "The code"."""

    def __init__(self, how: str, printed: str = "") -> None:
        super().__init__(how)
        self.printed = printed


class Printed:
    """Reads what a process prints, and keeps the end of it in memory, to explain a crash."""

    def __init__(self, stream: asyncio.StreamReader | None, *, quiet: bool) -> None:
        self._end = b""
        self._reading = asyncio.create_task(self._read(stream, quiet))

    async def text(self) -> str:
        await asyncio.wait([self._reading], timeout=1)
        self._reading.cancel()
        return self._end.decode(errors="replace").strip()

    async def _read(self, stream: asyncio.StreamReader | None, quiet: bool) -> None:
        while stream and (chunk := await stream.read(65_536)):
            if quiet:
                self._end = (self._end + chunk)[-KEPT_OUTPUT_BYTES:]
            else:
                sys.stderr.write(chunk.decode(errors="replace"))
                sys.stderr.flush()


class FunctionProcess:
    """A running child.py. Call number 0 is the loading of the function."""

    def __init__(self, python: str, setup: dict[str, Any], place: Place, imported: Callable[[list[str]], None]) -> None:
        self.calls = 0  # In flight.
        self.retired = False  # It gets no new calls, and is stopped when the last one is over.
        self._imported = imported
        self._last_number = 0
        self._requests: asyncio.WriteTransport | None = None
        self.loaded: asyncio.Future[dict[str, Any] | Ended] = asyncio.get_running_loop().create_future()
        self._waiting = {0: self.loaded}
        self._ended: Ended | None = None
        self.life = asyncio.create_task(self._live(python, setup, place))

    async def call(self, item: str) -> dict[str, Any] | Ended:
        if self._ended or self._requests is None:
            return self._ended or Ended("did not start")
        number = self._last_number = self._last_number + 1
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._requests.write(f"[{number}, {item}]\n".encode(errors="replace"))
        try:
            return await reply
        finally:
            self._waiting.pop(number, None)

    def stop(self) -> None:
        self.retired = True
        if not self.life.cancelling():  # A second time would cut its tidying up short.
            self.life.cancel()

    async def _live(self, python: str, setup: dict[str, Any], place: Place) -> None:
        ended = Ended("was stopped")
        try:
            ended = await self._serve(python, setup, place)
        except OSError as error:
            ended = Ended(f"could not be started with {python}: {error.strerror}")
        finally:
            self.retired, self._ended = True, ended
            for reply in self._waiting.values():
                if not reply.done():
                    reply.set_result(ended)

    async def _serve(self, python: str, setup: dict[str, Any], place: Place) -> Ended:
        loop = asyncio.get_running_loop()
        (their_requests, our_requests), (our_replies, their_replies) = os.pipe(), os.pipe()
        replies = asyncio.StreamReader(limit=64 * MAX_ANSWER_BYTES)
        reading, _ = await loop.connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(replies), os.fdopen(our_replies, "rb")
        )
        self._requests, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(our_requests, "wb"))
        process = None
        try:
            with os.fdopen(their_requests), os.fdopen(their_replies, "w"):
                words = [python, "-u", str(CHILD), str(their_requests), str(their_replies)]
                pipes = {"stdin": asyncio.subprocess.DEVNULL, "stderr": asyncio.subprocess.STDOUT}
                process = await _start(words, place, pass_fds=(their_requests, their_replies), **pipes)
            printed = Printed(process.stdout, quiet=place.quiet)
            self._requests.write(json.dumps(setup).encode() + b"\n")
            with suppress(ValueError):  # A line that a crash cut short, or one without end.
                async for line in replies:
                    self._deliver(json.loads(line))
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 1)
            return Ended(_how_it_ended(process.returncode), await printed.text())
        finally:
            reading.close()
            self._requests.close()
            if process:
                await _kill(process)

    def _deliver(self, reply: dict[str, Any]) -> None:
        if reply["imported"]:
            self._imported(reply["imported"])
        waiting = self._waiting.get(reply["number"])
        if waiting and not waiting.done():
            waiting.set_result(reply)


async def run_command(words: Sequence[str], item: str, place: Place) -> list[str] | Ended:
    """The lines that it wrote. With a process for each item, a stray line can never pass for the next item's answer."""
    try:
        process = await _start(words, place, stdin=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE)
    except OSError as error:
        return Ended(f"could not be started with {words[0]}: {error.strerror}")
    assert process.stdin and process.stdout
    try:
        printed = Printed(process.stderr, quiet=place.quiet)
        process.stdin.write(f"{item}\n".encode(errors="replace"))
        process.stdin.close()
        try:
            await process.stdout.readexactly(MAX_ANSWER_BYTES + 1)
            return Ended(f"wrote more than {MAX_ANSWER_BYTES:,} bytes")
        except asyncio.IncompleteReadError as end:
            written = end.partial.decode(errors="replace")
        if await process.wait():
            return Ended(_how_it_ended(process.returncode), await printed.text())
        return written.split("\n")
    finally:
        await _kill(process, unread=process.stdout)


async def _start(words: Sequence[str], place: Place, **pipes: Any) -> asyncio.subprocess.Process:
    """In a session of its own, so that Ctrl-C reaches only us, and so that it can be killed with all that it starts."""
    return await asyncio.create_subprocess_exec(
        *words, cwd=place.folder, env=place.environment, start_new_session=True, stdout=asyncio.subprocess.PIPE, **pipes
    )


async def _kill(process: asyncio.subprocess.Process, unread: asyncio.StreamReader | None = None) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            if unread:
                await unread.read()  # Its pipe closes only once it is empty.
            await process.wait()


def _how_it_ended(status: int | None) -> str:
    if status is None:
        return "stopped answering"
    return f"crashed: {signal.strsignal(-status)}" if status < 0 else f"ended with the status {status}"
