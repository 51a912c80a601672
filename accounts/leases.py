"""One worker at a time on a row: an import, an endpoint or a round. If the worker dies, its lease runs out."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, Self

import django.db
from django.db import connections, models, router, transaction
from django.db.models import Q, QuerySet

SECONDS = 10


class Leased(models.Model):
    holder = models.CharField(max_length=32, blank=True, editable=False)
    held_until = models.FloatField(default=0, editable=False)  # In seconds since the epoch.

    class Meta:
        abstract = True


class LeaseLost(Exception):
    """Another worker took the row over while this one stalled, or the row was deleted."""


def unheld() -> Q:
    return Q(held_until__lt=time.time())


class Lease:
    def __init__(self, model: type[Leased], pk: int) -> None:
        self.model, self.pk, self.holder = model, pk, uuid.uuid4().hex
        self.database = router.db_for_write(model)

    @classmethod
    def take(cls, candidates: QuerySet[Any], pk: int) -> Self | None:
        """None if the row is not among the candidates, or if another worker holds it."""
        lease = cls(candidates.model, pk)
        taken = candidates.filter(unheld(), pk=pk).update(holder=lease.holder, held_until=time.time() + SECONDS)
        return lease if taken else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that only the holder can make. It renews the lease, and locks the row until the commit."""
        # Plain SQL, because a judge's replies are stored under it, and the ORM takes longer to build it than to run it.
        renew = f"UPDATE {self.model._meta.db_table} SET held_until = %s WHERE id = %s AND holder = %s"
        with transaction.atomic(self.database):
            with connections[self.database].cursor() as cursor:
                cursor.execute(renew, [time.time() + SECONDS, self.pk, self.holder])
                if not cursor.rowcount:
                    raise LeaseLost
            yield

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Renews the lease from a thread, for work that may go longer than a lease without writing."""
        done = threading.Event()

        def renew() -> None:
            with closing(connections[self.database]), suppress(LeaseLost, django.db.Error):
                while not done.wait(SECONDS / 3):
                    with self.writing():
                        pass

        threading.Thread(target=renew, name="lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def end(self) -> None:
        self.model._base_manager.filter(pk=self.pk, holder=self.holder).update(holder="", held_until=0)
