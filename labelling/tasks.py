"""The worker's side of importing, and of giving disk back."""

import time

from celery import shared_task

from accounts import disk
from labelling import importing

RESEND_SECONDS = 5
SWEEP_SECONDS = 60

# Only the dispatcher's thread uses these. Losing them costs a repeated message, which does no harm.
_sent_at: dict[int, float] = {}
_sweep_at = 0.0
_release_at = 0.0


def dispatch() -> None:
    """Sends a task for each import that no worker holds, and again if the message seems lost."""
    global _sent_at, _sweep_at, _release_at
    now = time.monotonic()
    _sent_at = {dataset_id: at for dataset_id, at in _sent_at.items() if now - at < RESEND_SECONDS}
    for dataset_id in importing.due().values_list("pk", flat=True):
        if dataset_id not in _sent_at:
            import_dataset.delay(dataset_id)
            _sent_at[dataset_id] = now
    if now >= _sweep_at:
        _sweep_at = now + SWEEP_SECONDS
        importing.remove_stray_uploads()
    if now >= _release_at:
        _release_at = now + RESEND_SECONDS
        for alias in disk.unfinished():
            release_disk.apply_async([alias], expires=RESEND_SECONDS)


@shared_task
def release_disk(alias: str) -> None:
    disk.carry_on(alias, seconds=RESEND_SECONDS - 1)


@shared_task
def import_dataset(dataset_id: int) -> None:
    importing.run_import(dataset_id)
