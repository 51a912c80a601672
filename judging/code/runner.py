"""`blindcheck run`: takes a code judge's calls from a server, makes them here, and sends the answers back.

Whoever runs it may still label. So it shows nothing that the code says about a real item, and writes nothing to disk.
The server's run loop decides what to retry and when to pause. This side only keeps to its own limits.
"""

import asyncio
import json
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from blindcheck.errors import BadInput
from judging import prompts
from judging.code import answers
from judging.code.pool import Launch, Pool, Returned
from judging.code.processes import MAX_ANSWER_BYTES
from judging.policy import CodeTrouble, Throttle, backoff
from judging.responses import Kind

GATHER_SECONDS = 0.025  # Answers that come this close together share a request.
IDLE_SECONDS = 1.0
FAREWELL_SECONDS = 5.0  # For calls in flight once it is told to stop, and again for sending their answers.
REPORT_SECONDS = 10.0
MOST_EXPLAINED = 5
MOST_READY_CHARACTERS = 8_000_000

Post = Callable[[str, dict[str, Any]], Awaitable[dict[str, Any]]]


class ServerAway(Exception):
    """The server cannot be reached, or is failing. That may pass."""


class Runner:
    def __init__(self, launch: Launch, post: Post) -> None:
        self._launch, self._post, self._say = launch, post, launch.say
        self._pool = Pool(launch, quiet=True)
        self._throttle = Throttle(launch.concurrency, launch.per_minute)
        self._identity = {"runner": uuid.uuid4().hex, "hash": launch.config.hash, "concurrency": launch.concurrency}
        self._ready: dict[str, str] = {}  # Items by their keys, as are the next two.
        self._in_flight: dict[str, asyncio.Task[None]] = {}
        self._unsent: dict[str, dict[str, str]] = {}
        self._news = asyncio.Event()
        self._stopping = False
        self._away = False
        self._edit: CodeTrouble | None = None
        self._troubles_in_a_row = 0
        self._explanations: dict[str, asyncio.Task[None]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self.answered = 0

    async def run(self) -> None:
        """Returns after `stop`. Raises BadInput if the code cannot run, or if the server refuses it."""
        try:
            await self._connect()
            await self._serve()
            await self._leave()
        finally:
            tasks = [*self._in_flight.values(), *self._explanations.values()]
            self._stopping = True
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._pool.close()
        if self._edit:
            raise BadInput(f"{self._edit.message} Nothing that the changed code answered was sent.")

    def stop(self) -> None:
        self._stopping = True
        self._news.set()

    async def _connect(self) -> None:
        try:
            admitted = await self._post("connect", {"config": self._launch.config.canonical()})
        except ServerAway as error:
            raise BadInput(str(error)) from error
        await self._pool.start()
        python = f" with {self._pool.python}" if self._pool.python else ""
        self._say(f"Answering for {admitted['judge']} in {admitted['project']}{python}. Ctrl-C stops it.")
        if admitted["warning"]:
            self._say(f"Warning: {admitted['warning']}")

    async def _serve(self) -> None:
        wait, failures, reported, reported_at = GATHER_SECONDS, 0, 0, time.monotonic()
        while not self._stopping:
            self._edit = self._edit or self._pool.edited()
            if self._edit:
                return self.stop()
            self._news.clear()
            try:
                moved = await self._exchange()
            except ServerAway as error:
                if not self._away:
                    self._say(f"{error} Trying again; no answer is lost.")
                self._away, failures = True, failures + 1
                await asyncio.sleep(min(backoff(failures), 2))
                continue
            if self._away:
                self._say("Connected again.")
            self._away, failures = False, 0
            self._begin_calls()
            if self.answered > reported and time.monotonic() - reported_at > REPORT_SECONDS:
                reported, reported_at = self.answered, time.monotonic()
                self._say(f"Calls answered so far: {self.answered:,}.")
            # While it only fails, it slows down, which leaves the calls to any runner that works.
            await asyncio.sleep(IDLE_SECONDS / 2 if self._failing else GATHER_SECONDS)
            wait = 0 if moved else min(IDLE_SECONDS, 1.5 * wait + GATHER_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), wait)

    async def _leave(self) -> None:
        self._ready.clear()
        if self._in_flight:
            await asyncio.wait(self._in_flight.values(), timeout=FAREWELL_SECONDS)
        with suppress(ServerAway, TimeoutError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                while self._unsent:
                    await self._exchange()
                await self._exchange(leaving=True)

    @property
    def _failing(self) -> bool:
        return self._troubles_in_a_row >= 3

    def _wanted(self) -> int:
        """Enough to fill its places twice, so that no place waits for the server."""
        if self._stopping or sum(map(len, self._ready.values())) > MOST_READY_CHARACTERS:
            return 0
        room = max(0, 2 * self._throttle.concurrency - len(self._ready) - len(self._in_flight))
        return min(room, 1) if self._failing else room

    async def _exchange(self, *, leaving: bool = False) -> bool:
        """Says whether any call or answer moved."""
        sending, size = {}, 0
        for key, answer in self._unsent.items():
            if size < MAX_ANSWER_BYTES / 4:
                sending[key] = answer
                size += len(json.dumps(answer))
        holding = [] if leaving else [*self._ready, *self._in_flight, *(self._unsent.keys() - sending.keys())]
        request = {"answers": sending, "holding": holding, "wanted": self._wanted(), "leaving": leaving}
        reply = await self._post("exchange", self._identity | request)
        for key in sending:
            del self._unsent[key]
        self.answered += sum("returned" in answer for answer in sending.values())
        for key in reply["withdrawn"]:
            self._ready.pop(key, None)
        for key, item in reply["calls"].items():
            if key not in self._in_flight and key not in self._unsent:  # After a silence, its own may come back.
                self._ready[key] = item
        return bool(sending or reply["calls"])

    def _begin_calls(self) -> None:
        """It begins none while answers pile up unsent, since they would be lost if it were killed."""
        while self._ready and not (self._stopping or self._away) and len(self._unsent) < self._throttle.concurrency:
            if not self._throttle.allows(len(self._in_flight), now := time.time()):
                if now < self._throttle.not_before:
                    if self._timer:
                        self._timer.cancel()
                    self._timer = asyncio.get_running_loop().call_later(
                        self._throttle.not_before - now, self._begin_calls
                    )
                return
            self._throttle.sent(now)
            key = next(iter(self._ready))
            self._in_flight[key] = asyncio.create_task(self._call(key, self._ready.pop(key)))

    async def _call(self, key: str, item: str) -> None:
        try:
            result = await self._pool.ask(item)
        finally:
            del self._in_flight[key]
        if isinstance(result, Returned):
            self._troubles_in_a_row = 0
            self._unsent[key] = {"returned": json.dumps(result.value)}
        elif result.kind == Kind.CODE:  # The server's judge is as it was, and another runner may go on with it.
            self._edit = result
        else:
            self._troubles_in_a_row += 1
            self._unsent[key] = answers.for_server(result)
            if result.message not in self._explanations and len(self._explanations) < MOST_EXPLAINED:
                self._say(result.message)
                self._explanations[result.message] = asyncio.create_task(self._explain())
        self._news.set()
        self._begin_calls()

    async def _explain(self) -> None:
        """Looks for the same trouble on a made-up item, in a process that has seen no other, where all may be shown."""
        config = self._launch.config
        pool = Pool(replace(self._launch, say=lambda warning: None), quiet=True)  # The first has given its warnings.
        try:
            result = await pool.ask(prompts.build(config, prompts.made_up_item(config), 1).user)
        finally:
            await pool.close()
        if isinstance(result, Returned):
            self._say("It works on a made-up item. What it said of the real one is hidden, as that may show a verdict.")
        else:
            self._say(f"On a made-up item: {result.message}\n{result.detail}".strip())
