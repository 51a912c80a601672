"""What stands in for a code judge on a server: it offers each of the batch's calls to the runners, and runs nothing.

An offer's row outlives a batch that dies, and is deleted only after its answer is stored. So the next batch finds it
by its key, and no answer is lost.
"""

import asyncio
import json
import time
import uuid
from dataclasses import dataclass

from django.db.models import F, Q

from accounts.leases import Lease
from judging import ledger
from judging.code import answers, offers
from judging.models import Endpoint, Offer, Run
from judging.policy import Withdrawn
from judging.scheduler import Job, Result

POLL_SECONDS = 0.03
# For each place in a runner: the call that it makes, the one that it holds ready, and one on the way to it or back.
OFFERS_PER_PLACE = 3
MOST_OFFERS = 4096


@dataclass
class Asked:
    run: Run
    job: Job
    result: asyncio.Future[Result]
    offered: bool = False


class Relay:
    """`ask` runs on the batch's event loop. The batch calls `look` and `exchange` in between, to use the database."""

    def __init__(self, endpoint: Endpoint, lease: Lease) -> None:
        self.endpoint, self._lease = endpoint, lease
        self.destination = [endpoint.provider, endpoint.name]
        self._offers = Offer.objects.filter(run__judge__endpoint=endpoint)
        self._asked: dict[str, Asked] = {}
        self._delivered: list[str] = []
        self._exchanged_at = 0.0
        self._offers.update(open=False)

    async def ask(self, run: Run, job: Job) -> Result:
        asked = Asked(run, job, asyncio.get_running_loop().create_future())
        self._asked[job.request_hash or f"probe:{uuid.uuid4().hex}"] = asked
        return await asked.result

    def look(self, *, ending: bool) -> int:
        """Withdraws the calls that nobody will answer, and says how many calls the connected runners have room for."""
        runners = dict(offers.connected().filter(endpoint=self.endpoint).values_list("name", "concurrency"))
        rows = {key: rest for key, *rest in self._offers.values_list("key", "runner", "run__state").filter(open=True)}
        answered = set(self._offers.exclude(answer="").values_list("key", flat=True))
        withdrawn = {}
        for key in [key for key, asked in self._asked.items() if asked.offered and key not in answered]:
            runner, state = rows.get(key, ("", Run.State.CANCELLED))
            unwanted = ending or not runners or state != Run.State.RUNNING
            if runner not in runners and (runner or unwanted):
                withdrawn[key] = Withdrawn(maybe_made=bool(runner))
        if withdrawn:
            self._offers.filter(key__in=withdrawn).update(open=False, runner="")
        for key, result in withdrawn.items():
            self._asked.pop(key).result.set_result(result)
        return min(MOST_OFFERS, OFFERS_PER_PLACE * sum(runners.values()))

    def exchange(self) -> bool:
        """Offers the new calls, and delivers the answers that have come. Says whether there were any."""
        if time.time() - self._exchanged_at < POLL_SECONDS or not (self._asked or self._delivered):
            return False
        self._exchanged_at = time.time()
        new = {key: asked for key, asked in self._asked.items() if not asked.offered}
        if new or self._delivered:
            with self._lease.writing():
                self._forget_delivered()
                ledger.execute_many(
                    "INSERT INTO judging_offer (run_id, key, open, runner, size, answer, item) "
                    "SELECT id, %s, TRUE, '', %s, '', %s FROM judging_run WHERE id = %s "
                    "ON CONFLICT (key) DO UPDATE SET open = TRUE, run_id = excluded.run_id",
                    [(key, asked.job.size, asked.job.prompt.user, asked.run.pk) for key, asked in new.items()],
                )
            for asked in new.values():
                asked.offered = True
        for key, answer in self._offers.filter(open=True).exclude(answer="").values_list("key", "answer"):
            if key in self._asked:
                asked = self._asked.pop(key)
                self._delivered.append(key)
                asked.result.set_result(answers.from_runner(asked.run.judge.settings, json.loads(answer)))
        return bool(self._delivered)

    def finish(self) -> None:
        """In the batch's last transaction. What a runner may yet answer stays, for the next batch."""
        self._forget_delivered()
        over = Q(run__state=Run.State.CANCELLED) | Q(run__calls_done=F("run__calls_total"))
        self._offers.filter(over | Q(key__startswith="probe:")).delete()
        self._offers.update(open=False)

    async def close(self) -> None:
        pass

    def _forget_delivered(self) -> None:
        ledger.execute_many("DELETE FROM judging_offer WHERE key = %s", [(key,) for key in self._delivered])
        self._delivered = []
