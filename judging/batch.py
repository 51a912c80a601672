"""The run loop, shared by workers and commands.

A batch leases one endpoint and makes the calls of all its runs, so limits, caps and fairness need no agreement between
workers. It alternates on one thread between the event loop, which moves requests, and the database. A call's place in
flight is given to the next only once its reply is stored, so a crash repeats no more than the calls in flight.

The endpoint may be a judge's own code: a command's batch then calls that, and a worker's relays the calls to runners.
"""

import asyncio
import time
from collections.abc import Callable

from accounts.leases import Lease, LeaseLost
from blindcheck.errors import BadInput
from judging import ledger, sizes
from judging.code.client import CodeClient
from judging.code.pool import Launch
from judging.code.relay import POLL_SECONDS, Relay
from judging.models import CODE, Endpoint, Run
from judging.policy import Throttle
from judging.providers import Client
from judging.responses import Kind, Reply, Trouble
from judging.scheduler import Job, Result, RunScheduler

LOOK_SECONDS = 0.25  # How often a batch looks for new runs, new items and pauses.
IDLE_SECONDS = 1.0
GRACE_SECONDS = 1.0  # How long a batch that is told to stop waits for the replies in flight.
MOST_CLAIMED = 64  # In one transaction, which holds up the replies that wait to be stored.

Answerer = Client | CodeClient | Relay


def work(
    endpoint_id: int,
    stopping: Callable[[], bool] = lambda: False,
    wanted: Callable[[], bool] | None = None,
    launch: Launch | None = None,
) -> bool:
    """Makes an endpoint's due calls until there are none. False if another batch holds the endpoint.

    Both functions are asked a few times a second. After `stopping`, calls in flight get a moment and are then dropped;
    once the batch is no longer `wanted`, they finish. Code is run only if the caller gives its `launch`.
    """
    lease = Lease.take(Endpoint.objects.all(), endpoint_id)
    if lease is None:
        return False
    try:
        with lease.writing():
            endpoint = Endpoint.objects.get(pk=endpoint_id)
            ledger.take_back_calls(endpoint_id)
            try:
                client = _answerer(endpoint, lease, launch)
            except BadInput as error:
                kind = Run.Pause.ENDPOINT if endpoint.why_closed else Run.Pause.KEY
                ledger.pause(ledger.due_runs().filter(judge__endpoint=endpoint), kind, str(error))
                return True
        with asyncio.Runner() as runner:
            if isinstance(client, CodeClient):
                with lease.kept():
                    runner.run(client.start(stopping))
            Batch(endpoint, lease, client, runner.get_loop()).run(stopping, wanted)
    except LeaseLost:
        pass  # Another batch took over while this one stalled, and makes its calls again.
    finally:
        lease.end()
    return True


def _answerer(endpoint: Endpoint, lease: Lease, launch: Launch | None) -> Answerer:
    if endpoint.provider != CODE:
        return Client(endpoint)
    return CodeClient(endpoint, launch) if launch else Relay(endpoint, lease)


class Batch:
    def __init__(self, endpoint: Endpoint, lease: Lease, client: Answerer, loop: asyncio.AbstractEventLoop) -> None:
        self.endpoint, self.lease, self.client, self.loop = endpoint, lease, client, loop
        self.relay = client if isinstance(client, Relay) else None
        self.throttle = Throttle(endpoint.concurrency, endpoint.per_minute, endpoint.not_before)
        self.schedulers: dict[int, RunScheduler] = {}
        self.duplicates: dict[str, list[int]] = {}
        self.in_flight: dict[Job, asyncio.Task[None]] = {}
        self.size_in_flight = 0
        self.returned: list[tuple[RunScheduler, Job, Result]] = []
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
                if self.schedulers:
                    busy_at = now
                if not self.in_flight and (self.ending or now - busy_at > IDLE_SECONDS):
                    break
                self._send()
                self._wait(0 if self._top_up() else looked_at + LOOK_SECONDS - time.time())
                self._store()
                if self.relay and self.relay.exchange():
                    self._wait(0)  # The calls that it has just answered return.
                    self._store()
            with self.lease.writing():
                for scheduler in self.schedulers.values():
                    scheduler.close()
                self._save_throttle()
                if self.relay:
                    self.relay.finish()
        finally:
            for task in self.in_flight.values():
                task.cancel()
            self.loop.run_until_complete(self._close())

    def _look(self, now: float) -> None:
        with self.lease.writing():
            self._save_throttle()
            self.ending |= not Endpoint.objects.filter(pk=self.endpoint.pk, revision=self.endpoint.revision).exists()
            if self.relay:
                room = self.relay.look(ending=self.ending)
                self.throttle.resize(room)
                self.ending |= not room
            due = ledger.due_runs().filter(judge__endpoint=self.endpoint).select_related("judge").in_bulk()
            for pk, scheduler in list(self.schedulers.items()):
                if pk not in due:
                    scheduler.close()
                if not scheduler.open and not scheduler.in_flight:
                    del self.schedulers[pk]
            for pk, run in due.items():
                if pk not in self.schedulers:
                    scheduler = self.schedulers[pk] = RunScheduler(run, self.client, self.duplicates)
                    if scheduler.config.hash != run.judge.hash:
                        reason = "This version of Blindcheck would ask this judge differently. Make the judge anew."
                        scheduler.pause(Run.Pause.VERSION, reason)
                self.schedulers[pk].refresh(run, now)

    def _top_up(self) -> bool:
        """Keeps calls leased and built ahead, so that a free place is filled at once. Says whether it claimed."""
        ahead = max(4, min(MOST_CLAIMED, self.throttle.concurrency // 2))
        schedulers = (
            [] if self.ending else [scheduler for scheduler in self.schedulers.values() if scheduler.needs_calls(ahead)]
        )
        for scheduler in schedulers:
            with self.lease.writing():
                scheduler.claim(ahead)
        return bool(schedulers)

    def _send(self) -> None:
        while not self.ending and self.throttle.allows(len(self.in_flight), now := time.time()):
            if self.size_in_flight >= sizes.IN_FLIGHT_PER_ENDPOINT:
                return
            # The run with the fewest calls in flight goes first, so a large or slow one starves no other.
            for scheduler in sorted(
                self.schedulers.values(), key=lambda scheduler: (scheduler.in_flight, scheduler.last_sent)
            ):
                if job := scheduler.take(now):
                    self.throttle.sent(now)
                    self.size_in_flight += job.size
                    self.in_flight[job] = self.loop.create_task(self._call(scheduler, job))
                    break
            else:
                return

    async def _call(self, scheduler: RunScheduler, job: Job) -> None:
        result: Result
        try:
            if isinstance(self.client, Relay):
                result = await self.client.ask(scheduler.run, job)
            else:
                result = await self.client.ask(scheduler.config, job.prompt, job.body)
        except Exception as error:  # A fault of ours on one odd response must not lose the call or stop the others.
            result = Trouble(Kind.BROKEN, f"The response could not be handled: {type(error).__name__}")
        self.returned.append((scheduler, job, result))
        self.loop.stop()

    def _wait(self, seconds: float) -> None:
        """Runs the event loop until a call returns, the throttle opens or the time is up."""
        if (closed_for := self.throttle.not_before - time.time()) > 0:
            seconds = min(seconds, closed_for)
        if self.relay and self.in_flight:
            seconds = min(seconds, POLL_SECONDS)
        timer = self.loop.call_later(max(seconds, 0), self.loop.stop)
        self.loop.run_forever()
        timer.cancel()

    def _store(self) -> None:
        if not self.returned:
            return
        now, by_run = time.time(), dict[RunScheduler, list[tuple[Job, Result]]]()
        for scheduler, job, result in self.returned:
            by_run.setdefault(scheduler, []).append((job, result))
            del self.in_flight[job]
            self.size_in_flight -= job.size
            if isinstance(result, Reply):
                self.throttle.answered()
            elif isinstance(result, Trouble) and result.kind == Kind.BUSY:
                self.throttle.busy(result.wait, job.sent_at, now)
        self.returned.clear()
        with self.lease.writing():
            for scheduler, results in by_run.items():
                scheduler.settle(results, now)

    async def _close(self) -> None:
        await asyncio.gather(*self.in_flight.values(), return_exceptions=True)
        await self.client.close()

    def _save_throttle(self) -> None:
        """So that the next batch keeps to the limit per minute, and to any wait that the endpoint named."""
        if self.endpoint.not_before != self.throttle.not_before:
            self.endpoint.not_before = self.throttle.not_before
            self.endpoint.save(update_fields=["not_before"])
