"""Giving the judging side its own copy of the text to judge. Every handover can be repeated without harm."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import QuerySet

from judging import actions as judging
from judging.models import Run
from labelling import importing
from labelling.exposure import batches
from labelling.models import Dataset, Item
from validation.models import Sampled

CHUNK = 2000


def texts(sample: Iterable[Sampled], columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each sampled item's id and fields."""
    for batch in batches(sample, 500):
        items = Item.objects.in_bulk([sampled.item_id for sampled in batch])
        yield from ((sampled.key, importing.fields(items[sampled.item_id], columns)) for sampled in batch)


def give_sample(run: Run, sample: QuerySet[Sampled]) -> None:
    judging.add_items(run=run, items=texts(sample, run.judge.settings.fields.columns))


def give_dataset(run: Run, dataset: Dataset, start: int) -> int:
    """Keeps the run supplied from the dataset, a chunk at a time. Returns the position to go on from."""
    run.refresh_from_db(fields=["items_total", "items_done"])
    if start >= dataset.size or run.items_total - run.items_done > CHUNK:
        return start
    items = dataset.items.filter(position__gte=start, position__lt=start + CHUNK).order_by("position")
    columns = run.judge.settings.fields.columns
    judging.add_items(run=run, items=[(item.key, importing.fields(item, columns)) for item in items])
    return min(start + CHUNK, dataset.size)
