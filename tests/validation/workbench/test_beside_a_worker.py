"""A lead's request that meets a worker's open transaction, on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections, transaction

from judging import ledger
from judging.models import DATABASE
from tests import services
from tests.server import until
from tests.validation.workbench.bench import first_judge, piloted, replies
from validation.workbench import measures

pytestmark = [
    pytest.mark.django_db(databases="__all__", transaction=True),
    pytest.mark.skipif(not services.POSTGRES_URL, reason="SQLite lets one writer in at a time"),
]


def someone_waits_for_us():
    with connections[DATABASE].cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone()


def test_measuring_again_while_replies_are_stored_waits_its_turn(scene):
    judge = first_judge(scene, piloted(scene, replies(8)))
    first = measures.of(judge)

    def measure_again():
        try:
            return measures.measure(actor=scene.lead, judge=judge)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as pool, transaction.atomic(DATABASE):
        ledger.account(first.run_id)
        again = pool.submit(measure_again)
        until(someone_waits_for_us)
        ledger.account(first.run_id)  # After a second write to the run, the commit checks that its judge exists.
    assert again.result() == first
