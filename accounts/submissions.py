"""Of the requests that send the same submission, in whatever processes, one runs and the rest get its reply."""

import time
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts import encryption
from accounts.leases import Lease, unheld
from accounts.models import Submission
from blindcheck.errors import Refused

KEPT_FOR = timedelta(days=14)  # As long as a sign-in lasts.
WAIT_SECONDS = 60
POLL_SECONDS = 0.05
RENEWAL_SECONDS = 1


def claim(secret: str) -> Lease | dict[str, Any]:
    """A lease, if this request is the one to run. Otherwise the first one's reply, as soon as there is one."""
    deadline = time.monotonic() + WAIT_SECONDS
    Submission.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
    while time.monotonic() < deadline:
        row, _ = Submission.objects.get_or_create(digest=encryption.digest(secret))
        if row.reply:
            return encryption.decrypt(secret, row.reply)
        if not row.holder:
            if lease := Lease.take(Submission.objects.filter(holder="", reply=""), row.pk):
                return lease
        elif row.held_until < time.time() and _drop_if_dead(row):
            raise Refused("The server was interrupted while it did this. See if it was saved. If not, send it again.")
        time.sleep(POLL_SECONDS)
    raise Refused("This was sent before, and the server is still working on it. Try again in a moment for the result.")


def remember(secret: str, reply: dict[str, Any], target: str) -> None:
    """Forgets the earlier submissions with the same `target`, if there is one.

    Someone who pauses, resumes, goes back and presses the first page's Pause again means it.
    """
    if target:
        target = encryption.digest(target)
        Submission.objects.filter(target=target).delete()
    stored = {"reply": encryption.encrypt(secret, reply), "target": target}
    Submission.objects.update_or_create(digest=encryption.digest(secret), defaults=stored)


def forget(lease: Lease) -> None:
    """The request failed or wrote nothing, so the next one that sends it may run."""
    Submission.objects.filter(pk=lease.pk, reply="").delete()


def _drop_if_dead(row: Submission) -> bool:
    """On SQLite, a request's own long transaction keeps it from renewing its lease. So this waits for that first."""
    with transaction.atomic():
        pass
    time.sleep(RENEWAL_SECONDS)
    deleted, _ = Submission.objects.filter(unheld(), pk=row.pk, reply="").delete()
    return bool(deleted)
