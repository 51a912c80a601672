"""Removing a period's text from both databases. Each step can be repeated, so a crash leaves nothing behind."""

from contextlib import suppress

from accounts.models import User
from blindcheck.errors import Refused
from judging import actions as judging
from judging.models import Run
from labelling.models import Dataset
from validation import dataset_uses, deleting
from validation.models import Period, Scoring
from validation.rounds import purging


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
