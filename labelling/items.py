"""Reading stored items in chunks. A chunk is bounded by its text as well as its rows, since one item may be 4 MB."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from django.db.models import QuerySet
from django.db.models.functions import Length

from accounts.lookups import Among
from labelling.models import Dataset, Item

CHUNK_ROWS = 2_000
CHUNK_CHARACTERS = 4_000_000
FEWEST_MEASURED = 16


class StoredItem(NamedTuple):
    """An item's columns, which are several times quicker to read than a model."""

    pk: int
    dataset_id: int
    position: int
    key: str
    row: str


def walk(dataset: Dataset, start: int = 0, stop: int | None = None) -> Iterator[list[StoredItem]]:
    """The items from position `start` up to, but not including, `stop`."""
    return at_positions(dataset.pk, range(dataset.size)[start:stop])


def at_positions(dataset_id: int, positions: Iterable[int]) -> Iterator[list[StoredItem]]:
    """In the order given. A position that has no item is left out."""
    return _read(Item.objects.filter(dataset_id=dataset_id), "position", positions)


def with_ids(item_ids: Iterable[int]) -> Iterator[list[StoredItem]]:
    """By `Item.pk`, from any datasets, in the order given. An id that has no item is left out."""
    return _read(Item.objects.all(), "pk", item_ids)


def with_keys(dataset_id: int, keys: Iterable[str]) -> Iterator[list[StoredItem]]:
    """By the user's own ids, in the file's order. Keys have no index, so ask for all of them in one call."""
    wanted = set(keys)
    listed = Item.objects.filter(dataset_id=dataset_id).order_by("position").values_list("position", "key")
    return at_positions(dataset_id, [position for position, key in listed.iterator(CHUNK_ROWS) if key in wanted])


def groups(items: QuerySet[Item], field: str, values: Iterable[int], rows: int, characters: int) -> Iterator[list[int]]:
    """Parts the values of a field so that each group's items stay within both bounds, or are a single item."""
    group: list[int] = []
    total = 0
    for value, length in _lengths(items, field, iter(values)):
        if group and (len(group) == rows or total + length > characters):
            yield group
            group, total = [], 0
        group.append(value)
        total += length
    if group:
        yield group


def _lengths(items: QuerySet[Item], field: str, values: Iterator[int]) -> Iterator[tuple[int, int]]:
    """The database reads a row to measure it, so this looks far ahead only while the rows are short."""
    count = FEWEST_MEASURED
    while asked := list(islice(values, count)):
        lengths = dict(items.filter(Among(field, asked)).values_list(field, Length("row")))
        yield from ((value, lengths[value]) for value in asked if value in lengths)
        count = min(CHUNK_ROWS, 8 * count) if sum(lengths.values()) < CHUNK_CHARACTERS else FEWEST_MEASURED


def _read(items: QuerySet[Item], field: str, values: Iterable[int]) -> Iterator[list[StoredItem]]:
    for group in groups(items, field, map(int, values), CHUNK_ROWS, CHUNK_CHARACTERS):
        rows = items.filter(Among(field, group)).values_list(*StoredItem._fields)
        found = {getattr(item, field): item for item in map(StoredItem._make, rows)}
        yield [found[value] for value in group if value in found]
