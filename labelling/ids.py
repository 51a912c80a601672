"""Changing the column that gives a dataset's items their ids."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from django.db import connection, transaction

from accounts import audit
from accounts.models import User
from blindcheck import files
from blindcheck.errors import Refused
from blindcheck.files.items import Ids
from labelling import items
from labelling.models import Dataset, Entry

NewKeys = list[tuple[str, int]]  # Each key with its item's id.


def set_id_column(*, actor: User, dataset: Dataset, column: str) -> None:
    """An empty `column` numbers the rows. Raises BadInput, and changes nothing, if it has no id for every row.

    The caller checks that no validation, scoring or uploaded verdict uses the dataset. A large dataset goes back to
    "importing" until a worker has rewritten its ids.
    """
    dataset.refresh_from_db()
    if column == dataset.id_column:
        Dataset.objects.filter(pk=dataset.pk).update(id_note="")  # The lead has now chosen it.
        dataset.id_note = ""
        return
    _require_unused(dataset)
    chunks = new_keys(dataset, column)
    first = list(islice(chunks, 2))
    deque(chunks, maxlen=0)  # Every id is checked before any is changed.
    with transaction.atomic():
        dataset.refresh_from_db(from_queryset=Dataset.objects.select_for_update(no_key=True))
        _require_unused(dataset)
        dataset.id_column, dataset.id_note = column, ""
        if len(first) == 1:
            write(first[0])
        else:
            dataset.state, dataset.percent = Dataset.State.IMPORTING, 0
        dataset.save()
        audit.log(actor, dataset.project_id, "changed the ids of", f"{dataset.name} to {column or 'row numbers'}")


def new_keys(dataset: Dataset, column: str) -> Iterator[NewKeys]:
    """The keys that this column gives, a chunk of items at a time."""
    with closing(Ids(column, lambda number: f"{dataset.file_name}, row {number:,}")) as ids:
        for chunk in items.walk(dataset):
            yield [(ids.next(item.position + 1, files.load(item.row)), item.pk) for item in chunk]


def write(keys: NewKeys) -> None:
    with connection.cursor() as cursor:  # bulk_update would build a CASE with a branch for each item.
        cursor.executemany('UPDATE labelling_item SET "key" = %s WHERE id = %s', keys)


def _require_unused(dataset: Dataset) -> None:
    if dataset.state != Dataset.State.READY:
        raise Refused(f"{dataset.name} is not imported yet, so its ids cannot be changed.")
    if Entry.objects.filter(item__dataset=dataset).exists():
        raise Refused(f"People have been given items of {dataset.name}, so its ids can no longer be changed.")
