"""The run loop, shared by workers and commands.

A batch leases one endpoint and makes the calls of all its runs, so limits, caps and fairness need no agreement between
workers. It alternates on one thread between the event loop, which moves requests, and the database. A call's place in
flight is given to the next only once its reply is stored, so a crash repeats no more than the calls in flight.
"""

import asyncio
import time
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from blindcheck.errors import BadInput
from judging import ledger
from judging.models import Endpoint, Run
from judging.policy import Throttle
from judging.providers import Client
from judging.responses import Kind, Reply, Trouble
from judging.scheduler import Job, Lane

LOOK_SECONDS = 0.25  # How often a batch looks for new runs, new items and pauses.
IDLE_SECONDS = 1.0
GRACE_SECONDS = 1.0  # How long a batch that is told to stop waits for the replies in flight.
MOST_CLAIMED = 64  # In one transaction, which holds up the replies that wait to be stored.


def work(
    endpoint_id: int,
    stopping: Callable[[], bool] = lambda: False,
    wanted: Callable[[], bool] | None = None,
) -> bool:
    """Makes an endpoint's due calls until there are none. False if another batch holds the endpoint.

    Both functions are asked a few times a second. After `stopping`, calls in flight get a moment and are then dropped;
    once the batch is no longer `wanted`, they finish.
    """
    holder = uuid.uuid4().hex
    endpoint = ledger.take_lease(endpoint_id, holder)
    if endpoint is None:
        return False
    try:
        try:
            client = Client(endpoint)
        except BadInput as error:
            ledger.pause(ledger.due_runs().filter(judge__endpoint=endpoint), Run.Pause.KEY, str(error))
            return True
        with asyncio.Runner() as runner, suppress(ledger.LeaseLost):
            Batch(endpoint, holder, client, runner.get_loop()).run(stopping, wanted)
    finally:
        ledger.end_lease(endpoint_id, holder)
    return True


class Batch:
    def __init__(self, endpoint: Endpoint, holder: str, client: Client, loop: asyncio.AbstractEventLoop) -> None:
        self.endpoint, self.holder, self.client, self.loop = endpoint, holder, client, loop
        self.throttle = Throttle(endpoint.concurrency, endpoint.per_minute, endpoint.not_before)
        self.lanes: dict[int, Lane] = {}
        self.twins: dict[str, list[int]] = {}
        self.flying: dict[Job, asyncio.Task[None]] = {}
        self.landed: list[tuple[Lane, Job, Reply | Trouble]] = []
        self.ending = False

    def run(self, stopping: Callable[[], bool], wanted: Callable[[], bool] | None) -> None:
        busy_at = time.time()
        looked_at, deadline = 0.0, float("inf")
        try:
            while (now := time.time()) < deadline:
                if stopping():
                    deadline, self.ending = min(deadline, now + GRACE_SECONDS), True
                if now - looked_at >= LOOK_SECONDS:
                    self.ending |= wanted is not None and not wanted()
                    self._look(now)
                    looked_at = time.time()  # Counted from its end, or a slow database would leave calls no time.
                if self.lanes:
                    busy_at = now
                if not self.flying and (self.ending or now - busy_at > IDLE_SECONDS):
                    break
                self._send()
                self._wait(0 if self._top_up() else looked_at + LOOK_SECONDS - time.time())
                self._store()
            with self._leased():
                for lane in self.lanes.values():
                    lane.close()
        finally:
            for task in self.flying.values():
                task.cancel()
            self.loop.run_until_complete(self._hang_up())

    def _look(self, now: float) -> None:
        with self._leased():
            self.ending |= not Endpoint.objects.filter(pk=self.endpoint.pk, revision=self.endpoint.revision).exists()
            due = ledger.due_runs().filter(judge__endpoint=self.endpoint).select_related("judge").in_bulk()
            for pk, lane in list(self.lanes.items()):
                if pk not in due:
                    lane.close()
                if not lane.open and not lane.in_flight:
                    del self.lanes[pk]
            for pk, run in due.items():
                if pk not in self.lanes:
                    lane = self.lanes[pk] = Lane(run, self.endpoint, self.twins)
                    if lane.config.hash != run.judge.hash:
                        reason = "This version of Blindcheck would ask this judge differently. Make the judge anew."
                        lane.pause(Run.Pause.VERSION, reason)
                self.lanes[pk].refresh(run, now)

    def _top_up(self) -> bool:
        """Keeps calls leased and built ahead, so that a free place is filled at once. Says whether it claimed."""
        ahead = max(4, min(MOST_CLAIMED, self.endpoint.concurrency // 2))
        lanes = [] if self.ending else [lane for lane in self.lanes.values() if lane.needs_calls(ahead)]
        for lane in lanes:
            with self._leased():
                lane.claim(ahead)
        return bool(lanes)

    def _send(self) -> None:
        while not self.ending and self.throttle.allows(len(self.flying), now := time.time()):
            # The run with the fewest calls in flight goes first, so a large or slow one starves no other.
            for lane in sorted(self.lanes.values(), key=lambda lane: (lane.in_flight, lane.last_sent)):
                if job := lane.take(now):
                    self.throttle.sent(now)
                    self.flying[job] = self.loop.create_task(self._call(lane, job))
                    break
            else:
                return

    async def _call(self, lane: Lane, job: Job) -> None:
        try:
            result = await self.client.ask(lane.config, job.prompt, job.body)
        except Exception as error:  # A fault of ours on one odd response must not lose the call or stop the others.
            result = Trouble(Kind.BROKEN, f"The response could not be handled: {type(error).__name__}")
        self.landed.append((lane, job, result))
        self.loop.stop()

    def _wait(self, seconds: float) -> None:
        """Runs the event loop until a call lands, the throttle opens or the time is up."""
        if (closed_for := self.throttle.not_before - time.time()) > 0:
            seconds = min(seconds, closed_for)
        timer = self.loop.call_later(max(seconds, 0), self.loop.stop)
        self.loop.run_forever()
        timer.cancel()

    def _store(self) -> None:
        if not self.landed:
            return
        now, by_lane = time.time(), dict[Lane, list[tuple[Job, Reply | Trouble]]]()
        for lane, job, result in self.landed:
            by_lane.setdefault(lane, []).append((job, result))
            del self.flying[job]
            if isinstance(result, Reply):
                self.throttle.answered()
            elif result.kind == Kind.BUSY:
                self.throttle.busy(result.wait, job.sent_at, now)
        self.landed.clear()
        with self._leased():
            for lane, results in by_lane.items():
                lane.settle(results, now)

    async def _hang_up(self) -> None:
        await asyncio.gather(*self.flying.values(), return_exceptions=True)
        await self.client.close()

    def _leased(self) -> AbstractContextManager[None]:
        return ledger.leased(self.endpoint.pk, self.holder, self.throttle.not_before)
