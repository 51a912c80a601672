"""Giving the judging side its own copy of the text to judge. All of it can be repeated without harm."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from django.db.models import QuerySet

from judging import actions as judging
from judging import queries
from judging.models import Run
from labelling import importing, items
from labelling.models import Dataset, Item
from validation.models import Sampled
from validation.rounds import uploads

CHUNK = 2000


def texts(sample: QuerySet[Sampled], columns: Sequence[str]) -> Iterator[dict[str, dict[str, str]]]:
    """The sampled items' fields by their ids, in chunks that are small in bytes too."""
    keys = dict(sample.values_list("item_id", "key"))
    for chunk in items.with_ids(keys):
        yield {keys[item.pk]: importing.fields(item, columns) for item in chunk}


def give_sample(run: Run, sample: QuerySet[Sampled]) -> None:
    if run.judge.imported:
        _copy_verdicts(run, sample)
    for chunk in texts(sample, run.judge.settings.fields.columns):
        judging.add_items(run=run, items=chunk.items())


def give_dataset(run: Run, dataset: Dataset, start: int, positions: Sequence[int] | None = None) -> int:
    """Keeps the run supplied with the dataset's items, or those at `positions`, a chunk at a time.

    It has had `start` of them. Returns how many it has had now.
    """
    positions = range(dataset.size) if positions is None else positions
    run.refresh_from_db(fields=["items_total", "items_done"])
    if start >= len(positions) or run.items_total - run.items_done > CHUNK:
        return start
    chunk = next(items.at_positions(dataset.pk, positions[start : start + CHUNK]))
    if run.judge.imported:
        _copy_from_upload(run, dataset.pk, {item.key: item.key for item in chunk})
    columns = run.judge.settings.fields.columns
    judging.add_items(run=run, items=[(item.key, importing.fields(item, columns)) for item in chunk])
    return start + len(chunk)


def _copy_verdicts(run: Run, sample: QuerySet[Sampled]) -> None:
    """From the upload for each item's own file. An item that it leaves out has failed."""
    keys = dict(sample.values_list("item_id", "key"))
    found = Item.objects.filter(pk__in=keys).order_by("dataset").values_list("dataset", "key", "pk")
    for dataset_id, own in groupby(found, key=lambda row: row[0]):
        _copy_from_upload(run, dataset_id, {key: keys[pk] for _, key, pk in own})


def _copy_from_upload(run: Run, dataset_id: int, names: dict[str, str]) -> None:
    """`names` has each item's id in the run, by its id in the file."""
    upload = uploads.run_of(run.judge, dataset_id)
    assert upload
    rows = [
        (names[key], verdict.order, verdict.draw, verdict.value, verdict.reason, question)
        for key, by_question in queries.by_question(upload, names).items()
        for question, judgement in by_question.items()
        for verdict in judgement.verdicts
    ]
    if rows:
        judging.import_verdicts(run=run, rows=rows)
