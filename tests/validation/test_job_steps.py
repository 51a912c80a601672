"""What a job is left as after a step."""

import pytest

from tests.validation.walks.means import killed
from validation.models import Round
from validation.rounds import jobs

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)  # So that a crash keeps what it would.


@pytest.fixture
def job():
    round = Round.objects.create(project_id=1, dataset_id=1, name="A job")
    jobs.wake(round)
    return round


@pytest.mark.parametrize("writes", [1, 2, 3])
def test_a_worker_that_dies_at_any_write_leaves_its_job_due_or_watched(job, writes):
    with killed(after_writes=writes, between_databases=False):
        jobs.take_step(Round, job.pk, lambda round: jobs.Rest.WATCHING)
    job.refresh_from_db()
    assert job.due_at or (job.watched and not job.holder)


def test_a_job_that_is_woken_during_its_step_stays_due(job):
    jobs.take_step(Round, job.pk, lambda round: jobs.wake(round) or jobs.Rest.FINISHED)
    assert jobs.due(Round).get() == job
