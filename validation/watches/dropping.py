"""Removing a period's text from both databases. Each step can be repeated, so a crash leaves nothing behind."""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from accounts.models import User
from blindcheck.errors import Refused
from judging import actions as judging
from judging.models import Run
from labelling.models import Dataset
from validation import dataset_uses, deleting
from validation.models import Period, Scoring
from validation.rounds import purging

TIME_TO_PUSH = timedelta(hours=12)  # For an uploaded file to become a period. It is less than any `keep_days`.


def drop_text(actor: User, period: Period, *, keeping: int | None = None) -> None:
    """Its items go, with their replies, labels and notes. `keeping` is a dataset that is about to be used again."""
    purging.purge_scorings(Scoring.objects.filter(period=period))
    if period.dataset_id and period.dataset_id != keeping:
        discard_if_unused(actor, period.dataset_id, but_by=period)
    Period.objects.filter(pk=period.pk).update(dataset_id=None)


def discard_if_unused(actor: User, dataset_id: int, but_by: Period | None = None) -> None:
    """A file that something else rests on, such as a validation or another watch, is left to that."""
    others = Period.objects.filter(dataset_id=dataset_id).exclude(pk=but_by.pk if but_by else 0)
    dataset = Dataset.objects.filter(pk=dataset_id).first()
    if dataset is None or others.exists():
        return
    uses = dataset_uses.uses_of(dataset)
    if not (uses.rounds or uses.scorings or uses.comparisons):
        judging.delete_runs(Run.objects.filter(dataset_id=dataset_id))  # Its uploaded verdicts.
    with suppress(Refused):
        deleting.delete_dataset(actor=actor, dataset=dataset, shown="")  # It refuses if anything would go with it.


def left_over() -> set[int]:
    """The ids of pushed files that no period has: the push was refused, or the watch went with its validation."""
    pushed = Dataset.objects.filter(pushed_at__lt=timezone.now() - TIME_TO_PUSH)
    in_periods = Period.objects.exclude(dataset_id=None).values_list("dataset_id", flat=True)
    return set(pushed.values_list("pk", flat=True)).difference(in_periods)
