"""Real workers, as processes of their own."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from accounts.leases import Lease
from judging import actions, ledger, tasks
from judging.models import Endpoint, Run
from tests import services
from tests.endpoint import Raw, serve
from tests.judging.runs import endpoint_at, longer, start, with_database
from tests.server import until

QUEUE = """
import sys, django
django.setup()
from blindcheck_server import store
store.migrate()
from judging import actions
from tests.judging.runs import start
start(actions.save_endpoint(name="ours", base_url=sys.argv[1], concurrency=8), 100)
"""


@pytest.fixture
def worker(environment):
    @contextmanager
    def running():
        with subprocess.Popen([sys.executable, "-m", "blindcheck", "worker"], env=environment) as process:
            try:
                yield process
            finally:
                process.kill()

    return running


@pytest.fixture
def sql(environment):
    return lambda statement: next(iter(services.sql(environment, "judge", statement)), None)


@pytest.mark.slow
def test_workers_that_are_killed_stopped_and_doubled_judge_every_item_once(environment, worker, sql):
    hang = Raw(200, delay=600)
    with serve(lambda body: longer(body) if server.calls <= 50 else hang, delay=0.01) as server:
        settings = {"DJANGO_SETTINGS_MODULE": "blindcheck_server.settings"}
        subprocess.run([sys.executable, "-c", QUEUE, server.url], env=environment | settings, check=True)
        with worker():
            until(lambda: server.calls == 58)
        until(lambda: not server.in_flight)
        assert sql("SELECT calls_done FROM judging_run") == (50,)

        # Each worker has its own dispatcher, so every task comes twice.
        server.respond = lambda body: longer(body) if server.calls <= 158 else hang
        sql("UPDATE judging_endpoint SET held_until = 0")  # Instead of waiting for the dead worker's lease to end.
        with worker() as one, worker() as other:
            until(lambda: server.calls == 166)
            for process in (one, other):
                process.send_signal(signal.SIGTERM)
            for process in (one, other):
                process.wait(30)  # Far less than the calls in flight would take.
        until(lambda: not server.in_flight)
        assert sql("SELECT calls_done, judging_endpoint.holder FROM judging_run, judging_endpoint") == (150, "")

        server.respond = longer
        with worker():
            until(lambda: sql("SELECT items_done FROM judging_run") == (100,))
    assert sql("SELECT COUNT(*) FROM judging_call WHERE value = 'new'") == (200,)
    assert (server.calls, server.most_in_flight) == (200 + 8 + 8, 8)
    assert sql("SELECT calls_paid + held_calls >= 216 FROM judging_run") == (1,)  # Lost calls count against a cap.


@with_database
def test_what_the_dispatcher_sends(monkeypatch):
    sent = []
    monkeypatch.setattr(tasks.call_endpoint, "apply_async", lambda args, **options: sent.extend(args))
    monkeypatch.setattr(tasks, "_sent_at", {})
    monkeypatch.setattr(tasks, "_tidied_at", 0)
    with serve(longer) as server:
        due, rested, held, paused, outage = (start(endpoint_at(server), 1) for _ in range(5))
        start(endpoint_at(server), 0)
        start(endpoint_at(server, command_line=True), 1)
    Lease.take(Endpoint.objects.all(), held.judge.endpoint_id)
    ledger.pause(Run.objects.filter(pk__in=[rested.pk, outage.pk, paused.pk]), Run.Pause.OUTAGE, "Down.")
    actions.pause_run(paused)
    Run.objects.filter(pk__in=[rested.pk, paused.pk]).update(paused_at=time.time() - 301)
    tasks.dispatch()
    assert sorted(sent) == [due.judge.endpoint_id, rested.judge.endpoint_id]
