"""Deleting runs, in transactions short enough that no other writer notices."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from django.db import connections, transaction
from django.db.models import PROTECT, ForeignObjectRel, ProtectedError, Sum
from django.db.models.functions import Length

from accounts import disk
from accounts.leases import Lease, LeaseLost
from judging import sizes
from judging.models import DATABASE, Call, Run, RunItem

ITEMS_AT_ONCE = 900


def delete_runs(runs: Iterable[Run]) -> None:
    """Removes the runs with their texts and replies. A run that reused one of those replies has its own copy.

    A run stops, and gives up its key, before any of it goes. If the process then dies, a worker removes the rest.
    """
    ids = sorted(run.pk for run in runs)
    if not ids:
        return
    with transaction.atomic(DATABASE):
        for pk in ids:
            row = Run.objects.filter(pk=pk)
            row.update(key=f"deleting {pk}", dataset_id=None, state=Run.State.CANCELLED, deleting=True)
            row.update(holder="", held_until=0)  # An upload that is under way can write no more.
            _refuse_if_needed(pk)
    finish_deleting(ids)


def finish_deleting(run_ids: Iterable[int]) -> None:
    for pk in run_ids:
        if lease := Lease.take(Run.objects.filter(deleting=True), pk):
            with suppress(LeaseLost):  # Whoever took it over finishes the work.
                delete_rows(lease)
                Run.objects.filter(pk=pk).delete()
    disk.release(DATABASE)


def delete_rows(lease: Lease, upload: int | None = None) -> None:
    """Deletes the leased run's calls and items, or only those that one upload added."""
    only = "" if upload is None else f"AND upload = {upload:d}"
    for item_ids in _item_chunks(lease.pk):
        places = ", ".join(["%s"] * len(item_ids))
        with sizes.taking_turns(), lease.writing(), connections[DATABASE].cursor() as cursor:
            # The ORM's cascade would first load every item's text.
            cursor.execute(f"DELETE FROM judging_call WHERE item_id IN ({places}) {only}", item_ids)
            cursor.execute(f"DELETE FROM judging_runitem WHERE id IN ({places}) {only}", item_ids)


def _item_chunks(run_id: int) -> Iterator[list[int]]:
    items, last = RunItem.objects.filter(run=run_id).order_by("pk"), 0
    while size_of := dict(items.filter(pk__gt=last).values_list("pk", Length("texts"))[:ITEMS_AT_ONCE]):
        calls = Call.objects.filter(item__in=list(size_of)).values_list("item")
        for pk, size in calls.annotate(size=Sum(Length("reply") + Length("reason") + sizes.PER_ROW)):
            size_of[pk] += size
        yield from sizes.chunks(size_of, size_of.__getitem__, ITEMS_AT_ONCE)
        last = max(size_of)


def _refuse_if_needed(run_id: int) -> None:
    """Django would refuse too, but only at the last step, when the verdicts are already gone."""
    for relation in Run._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.on_delete is PROTECT:
            users = relation.field.model._base_manager.filter(**{relation.field.name: run_id})
            if users.exists():
                raise ProtectedError(f"The run {run_id} is still in use.", set(users))
