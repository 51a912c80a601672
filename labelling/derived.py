"""Datasets that the product makes for people to label. No list of a project's datasets has them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from uuid import UUID

from django.db import transaction

from blindcheck import files
from blindcheck.content_hash import content_hash
from labelling import bulk, importing
from labelling.exposure import batches
from labelling.models import Dataset, Item

ROWS_AT_ONCE = 16  # An item may be 4 MB.


def create(project_id: int, made_for: UUID, columns: Sequence[str], rows: Iterable[Mapping[str, str]]) -> Dataset:
    """The rows are numbered from 1. Nothing may draw from it until this has returned."""
    about = {"name": "Spot check", "state": Dataset.State.READY, "percent": 100, "id_column": ""}
    dataset = Dataset.objects.create(project_id=project_id, made_for=made_for, columns=list(columns), **about)

    def stored() -> Iterator[str]:
        for batch in batches(enumerate(map(files.dump, rows)), ROWS_AT_ONCE):
            values = [(dataset.pk, position, str(position + 1), row) for position, row in batch]
            with transaction.atomic():
                bulk.insert("default", Item._meta.db_table, ["dataset_id", "position", "key", "row"], values)
            dataset.size += len(batch)
            yield from (row for _, row in batch)

    dataset.content_hash = content_hash(stored())
    dataset.save(update_fields=["size", "content_hash"])
    return dataset


def delete_all(made_for: UUID) -> None:
    """Their queues must have gone first."""
    for dataset in Dataset.objects.filter(made_for=made_for):
        importing.delete(dataset)
