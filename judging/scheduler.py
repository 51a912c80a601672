"""One run's share of a batch: the calls that it has leased, and what becomes of each.

Every method that writes is called inside the batch's leased transaction.
"""

import hashlib
import json
import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Protocol

from judging import answers, ledger, prompts, sizes, slots
from judging.budget import Budget
from judging.caps import Caps, Usage
from judging.models import Call, Endpoint, Run
from judging.policy import Health, Tries, Withdrawn, advice, describe
from judging.providers import request_body
from judging.responses import Kind, Reply, Trouble

REUSED_AT_ONCE = 200
_PAUSES = {
    Kind.KEY: Run.Pause.KEY,
    Kind.MONEY: Run.Pause.MONEY,
    Kind.REJECTED: Run.Pause.REJECTED,
    Kind.CODE: Run.Pause.CODE,
}

Result = Reply | Trouble | Withdrawn


class Destination(Protocol):
    endpoint: Endpoint
    destination: list[str]  # All that decides who answers, beside the request.


@dataclass(slots=True, eq=False)
class Job:
    """A leased call, or a probe, which has no row."""

    prompt: prompts.Prompt
    body: dict[str, Any]
    call_id: int = 0
    item_id: int = 0
    request_hash: str = ""
    tries: Tries | None = None
    held: Usage = field(default_factory=Usage)
    sent_at: float = 0

    @property
    def size(self) -> int:
        return len(self.prompt.system) + len(self.prompt.user)


class RunScheduler:
    def __init__(self, run: Run, client: Destination, duplicates: dict[str, list[int]]) -> None:
        self.run, self.endpoint, self._destination = run, client.endpoint, client.destination
        self.config = run.judge.settings
        self._who = "The judge's code" if self.config.code else "The endpoint"
        self.health = Health(ever_answered=run.calls_paid > 0)
        self.open = True  # False once the run is paused, cancelled or gone.
        self.in_flight = 0
        self.last_sent = 0.0
        self.ready: deque[Job] = deque()
        self.retries: list[Job] = []
        self._probe: Job | None = None
        self._nothing_to_claim = False  # The last claim found nothing more that it could lease.
        self._reusing = False
        self._budget = Budget(run, self.endpoint.provider)
        self._caps, self._most_in_flight = run.caps, math.inf
        # Shared across the batch: for each request that is leased, the other calls that wait for the same reply.
        self._duplicates = duplicates
        self._rows = Run.objects.filter(pk=run.pk)
        self._marks: deque[tuple[float, int]] = deque(maxlen=120)

    @property
    def idle(self) -> bool:
        return not (self.in_flight or self.ready or self.retries)

    @property
    def _lacks_probe(self) -> bool:
        return self.health.wants_probe and not self._probe

    def needs_calls(self, ahead: int) -> bool:
        if not self.open or self._nothing_to_claim:
            return False
        return self._lacks_probe or (2 * len(self.ready) <= ahead and self._room() > 0)

    def claim(self, ahead: int) -> None:
        """Leases calls until `ahead` are ready, if the caps allow. Those with a stored reply are finished at once."""
        count = REUSED_AT_ONCE if self._reusing and not self.ready else max(1, ahead - len(self.ready))
        run = self._rows.select_for_update(no_key=True).first()
        if run is None or run.state != Run.State.RUNNING:
            return self.close()
        count = min(count, max(1, self._room() // max(1, run.largest_item)))
        # Written as a range, so that PostgreSQL must use the queue's index and never walks past the finished calls.
        due = Call.objects.filter(run=run, state__lte=Call.State.DUE).order_by("state", "pk")
        columns = ("pk", "item_id", "item__texts", "order", "draw", "strikes")
        jobs = [self._job(*row) for row in due.values_list(*columns)[:count]]
        stored = ledger.reusable([job.request_hash for job in jobs], run)
        leased, reused, hold, cap, committed = [], [], Usage(), "", run.committed

        if self._lacks_probe:
            prompt = prompts.build(self.config, self._item_for_probe(), 1)
            probe = Job(prompt, request_body(self.config, self.endpoint.provider, prompt, 0))
            probe.held = self._budget.for_call(prompt, run.caps)
            if not run.caps.broken_by(committed + probe.held):
                self._probe, hold = probe, probe.held
        # What to set aside is only a guess until a reply has shown how this endpoint counts tokens.
        guessing = run.caps.depend_on_replies and not run.calls_paid
        for job in jobs:
            if job.request_hash in stored:
                reused.append(self._done(job, stored[job.request_hash], reusable=False))
            elif job.request_hash in self._duplicates:
                self._duplicates[job.request_hash].append(job.call_id)
                leased.append(job.call_id)
            elif not (cap or (guessing and not self.idle)):
                job.held = self._budget.for_call(job.prompt, run.caps)
                if not (cap := run.caps.broken_by(committed + hold + job.held)):
                    hold += job.held
                    self._duplicates[job.request_hash] = []
                    self.ready.append(job)
                    leased.append(job.call_id)
        ledger.account(run.pk, hold=hold)
        ledger.set_state(leased, Call.State.LEASED)
        ledger.store(run.pk, reused)
        self._nothing_to_claim = len(leased) + len(reused) < count or self.health.wants_probe
        self._reusing = len(reused) == count
        self._keep_within(run.caps, committed + hold)
        self._check_failures(reused)

        if self.open and self.idle and not (leased or reused):
            if cap:
                self.pause(Run.Pause.CAP, f"The next call could pass the cap of {cap}. Raise the cap to go on.")
            elif not jobs:
                self._pause_if_stuck(run)

    def take(self, now: float) -> Job | None:
        """The job to send next, if the run may send one now."""
        if not self.open or self.in_flight >= self._most_in_flight or not self.health.allows(self.in_flight, now):
            return None
        if self._lacks_probe and not self._nothing_to_claim:
            return None  # The next claim makes one, caps allowing.
        due = next((job for job in self.retries if job.tries and job.tries.due <= now), None)
        if self._probe and self.health.wants_probe:
            job, self._probe = self._probe, None
        elif due and not (self.health.in_doubt and self.ready):
            self.retries.remove(job := due)
        elif self.ready:
            job = self.ready.popleft()
        else:
            return None
        self.health.sent(now)
        self.in_flight += 1
        job.sent_at = self.last_sent = now
        return job

    def settle(self, results: list[tuple[Job, Result]], now: float) -> None:
        self.in_flight -= len(results)
        first = not self.health.answers
        replies = [(job, result) for job, result in results if isinstance(result, Reply)]
        # A reply that states no usage keeps its tokens set aside, so that the caps hold without it.
        free = sum((job.held if reply.tokens_in or reply.usd == 0 else Usage(1) for job, reply in replies), Usage())
        if not ledger.account(self.run.pk, free=free, paid=[reply for _, reply in replies]):
            self.open = False
        done = []
        for job, reply in replies:
            self.health.answered(probe=job.tries is None)
            self._budget.learn(job.prompt, reply)
            if self.run.served_models and reply.served_model not in (*self.run.served_models, ""):
                job.held = Usage()
                self.retries.append(job)
                self._rows.update(other_model=reply.served_model)
                self.pause(
                    Run.Pause.MODEL,
                    f"The endpoint now serves {reply.served_model!r}, but the judge was validated on "
                    f"{', '.join(self.run.served_models)}. Validate it again, or go back to that model.",
                )
            elif job.tries:
                # "Too long" depends on how the server was started.
                done.append(self._done(job, reply, reusable=reply.failure != "too_long"))
                self._wake_duplicates(job)
        ledger.store(self.run.pk, done)
        for job, result in results:
            if isinstance(result, Trouble):
                self._after_trouble(job, result, now)
            elif isinstance(result, Withdrawn):
                if result.maybe_made:
                    job.held = Usage()  # What was set aside for it stays so, as after a crash.
                self._give_back([job], Call.State.DUE)
        self._check_failures(done)
        if self.open and self._caps != Caps():
            run = self._rows.get()
            self._keep_within(run.caps, run.committed)
        if first or self.idle or self.health.wants_probe:
            self._nothing_to_claim = False
        if not self.open:
            self.close()

    def refresh(self, run: Run, now: float) -> None:
        """Lets the scheduler look for new items, and stores what progress shows beside the counts."""
        self._nothing_to_claim = False
        self._marks.append((now, self.health.answers))
        since, answers_then = self._marks[0]
        answers = self.health.answers - answers_then
        rate = answers / (now - since) if answers and now - since > 1 else run.rate
        waiting = f"{describe(self.health.trouble)} Trying again." if self.health.trouble else ""
        if (rate, waiting) != (run.rate, run.waiting):
            self._rows.update(rate=rate, waiting=waiting)

    def pause(self, kind: str, reason: str) -> None:
        ledger.pause(self._rows, kind, reason)
        self.close()

    def close(self) -> None:
        """Sends no more, and gives back every leased call that is not in flight."""
        self.open = False
        self._give_back_unsent()

    def _item_for_probe(self) -> dict[str, str]:
        """A team's code may be unable to read a made-up item, so it gets one that it has answered, if there is one."""
        done = self.run.calls.filter(state=Call.State.DONE, failure="").values_list("item__texts", flat=True)
        texts = done.first() if self.config.code else None
        return json.loads(texts) if texts else prompts.made_up_item(self.config)

    def _room(self) -> int:
        """How much more text may wait to be sent."""
        return sizes.READY_PER_RUN - sum(job.size for job in (*self.ready, *self.retries))

    def _check_failures(self, stored: list[ledger.Done]) -> None:
        # A run's last calls can settle the question even if they did not fail, since less evidence is asked then.
        may_be_last = not (self.ready or self.retries)
        may_matter = bool(stored) and (may_be_last or any(call.reply.failure for call in stored))
        if may_matter and ledger.pause_if_too_many_failed(self.run.pk, self.config.calls_per_item):
            self.close()

    def _keep_within(self, caps: Caps, committed: Usage) -> None:
        self._caps, self._most_in_flight = caps, self._budget.most_in_flight(caps, committed)
        if caps.broken_by(committed):  # A call took more than was set aside for it.
            self._give_back_unsent()

    def _give_back_unsent(self) -> None:
        jobs = [*self.ready, *self.retries, *([self._probe] if self._probe else [])]
        self.ready, self.retries, self._probe = deque(), [], None
        self._give_back(jobs, Call.State.DUE)

    def _after_trouble(self, job: Job, trouble: Trouble, now: float) -> None:
        must_pause = self.health.failed(trouble, job.tries, job.sent_at, now)
        if job.tries and job.tries.strikes:
            error = f"{self._who} keeps failing on this item ({trouble.message.rstrip('.')})."
            Call.objects.filter(pk=job.call_id).update(strikes=job.tries.strikes, error=error)
        if job.tries is None or job.tries.stuck:
            self._give_back([job], Call.State.STUCK)
        else:
            self.retries.append(job)
        if must_pause:
            # If the endpoint was changed while this call was in flight, the next batch tries the new settings.
            unchanged = self._rows.filter(judge__endpoint__revision=self.endpoint.revision)
            ledger.pause(unchanged, _PAUSES.get(trouble.kind, Run.Pause.OUTAGE), advice(trouble))
            self.close()
        if trouble.billed and trouble.billed.tokens_in:
            ledger.account(self.run.pk, paid=[trouble.billed])
        elif trouble.billed:
            ledger.account(self.run.pk, hold=job.held)

    def _give_back(self, jobs: list[Job], state: int) -> None:
        if jobs:
            ledger.account(self.run.pk, free=sum((job.held for job in jobs), Usage()))
            ledger.set_state([job.call_id for job in jobs if job.tries], state)
        for job in jobs:
            self._wake_duplicates(job)

    def _wake_duplicates(self, job: Job) -> None:
        ledger.set_state(self._duplicates.pop(job.request_hash, []), Call.State.DUE)

    def _pause_if_stuck(self, run: Run) -> None:
        stuck = run.calls.filter(state=Call.State.STUCK)
        if 0 < stuck.count() == run.calls_total - run.calls_done:
            reason = f"{self._who} keeps failing on some items while it answers others. The rest are judged."
            self.pause(Run.Pause.STUCK, f"{reason} Try those items again, or record them as failed.")

    def _job(self, call_id: int, item_id: int, texts: str, order: int, slot: int, strikes: int) -> Job:
        place, draw = slots.place_and_draw(slot)
        prompt = prompts.build(self.config, json.loads(texts), order, place)
        body = request_body(self.config, self.endpoint.provider, prompt, draw)
        # Replies are shared within a project only: a free call would tell one project what another has judged.
        scope = [self.run.judge.reuse_scope, self.run.key if self.run.fresh else None, self.run.judge.config["reader"]]
        if self.config.template or self.config.code:  # Their requests do not show how the answer is come by or read.
            scope.append(self.run.judge.hash)
        identity = json.dumps([scope, *self._destination, body, draw])
        return Job(prompt, body, call_id, item_id, hashlib.sha256(identity.encode()).hexdigest(), Tries(strikes))

    def _done(self, job: Job, reply: Reply, *, reusable: bool) -> ledger.Done:
        value = answers.stored_value(self.config, job.prompt.order, job.prompt.place, reply)
        return ledger.Done(job.call_id, job.item_id, job.request_hash if reusable else "", value, reply)
