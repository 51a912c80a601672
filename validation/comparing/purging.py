"""Removing a comparison. It stays marked until all of it has gone, so whatever a crash leaves, a worker removes."""

from django.db import transaction
from django.db.models import Q, QuerySet

from judging import actions as judging
from judging.models import DATABASE, Judge, Run
from labelling import derived
from labelling.models import Dataset
from validation.comparing import matching
from validation.models import Comparison, Round
from validation.rounds import jobs, purging, uploads


def on_dataset(dataset: Dataset) -> QuerySet[Comparison]:
    return Comparison.objects.filter(Q(baseline_dataset_id=dataset.pk) | Q(other_dataset_id=dataset.pk)).order_by("pk")


def delete(comparison: Comparison) -> None:
    with transaction.atomic(DATABASE):
        Comparison.objects.filter(pk=comparison.pk).update(state=Comparison.State.DELETING)
        jobs.wake(comparison)
    purge(comparison)


def purge(comparison: Comparison) -> None:
    """The comparison itself goes with its run."""
    for round in Round.objects.filter(pair_check__comparison=comparison):
        purging.mark(round, None)
        purging.purge(round)
    derived.delete_all(comparison.key)
    matching.clear(comparison)
    judging.delete_runs(Run.objects.filter(pk=comparison.run_id))
    for judge in Judge.objects.filter(pk=comparison.judge_id):
        uploads.discard_if_unused(judge)
