"""Pairing the two systems' outputs by id. Every item ends in a pair, or in the list of those that found none."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from django.db import transaction
from django.db.models import Model

from blindcheck import files
from blindcheck.breakdown import CLUSTER_COLUMNS
from blindcheck.design import NO_CLUSTERS
from blindcheck.errors import BadInput
from blindcheck.records.evidence import CONTEXT
from blindcheck.stats import sampling
from judging.models import DATABASE
from labelling import bulk
from labelling.exposure import batches
from labelling.models import Dataset, Item
from validation.comparing import outputs
from validation.models import Comparison, Pair, Unmatched

LEAST_PAIRS = 20  # The rates of fewer give their verdicts away.
MOST_CHARACTERS = 200  # Of a segment's name.
PAIR_COLUMNS = ["rank", "key", "baseline_position", "other_position", "identical", "cluster", "segments"]

Why = Unmatched.Why
Place = tuple[str, int, int | None]  # An id, and its positions in the baseline's file and in the other's.


def match(comparison: Comparison) -> dict[str, Any]:
    """Stores the pairs and the unmatched items, and returns their counts. Raises BadInput if too few items match."""
    clear(comparison)  # A killed worker may have stored some.
    matcher = _Matcher(comparison)
    # A database with no name lives in a temporary file, so the ids are joined in flat memory.
    with closing(sqlite3.connect("")) as index:
        for chunk in _places(comparison, index):
            matcher.add(chunk)
        left_over = index.execute("SELECT key FROM other WHERE NOT matched ORDER BY position")
        for keys in batches(key for (key,) in left_over):
            matcher.leave_out([(key, Why.ONLY_OTHER) for key in keys])
    if matcher.counts["pairs"] < LEAST_PAIRS:
        raise BadInput(_too_few(comparison, matcher.counts))
    return matcher.summary()


def clear(comparison: Comparison) -> None:
    """In short transactions, so that other work goes on meanwhile."""
    for rows in (comparison.pairs, comparison.unmatched):
        while some := list(rows.values_list("pk", flat=True)[: outputs.CHUNK]):
            rows.filter(pk__in=some).delete()


class _Matcher:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.counts = comparison, Counter[str]()
        self.columns, self.group_by = comparison.columns, comparison.choices.group_by
        self.context, self.pairwise = outputs.context_columns(comparison), comparison.pairwise
        self.cluster_by, self.cluster_columns = _clustering(comparison)
        # A pairwise judge is shown one context. Row numbers are no proof that two rows are about the same thing.
        self.needs_same_context = self.pairwise or not all(dataset.id_column for dataset in comparison.datasets)

    def add(self, places: Sequence[Place]) -> None:
        unmatched = [(key, Why.ONLY_BASELINE) for key, _, other in places if other is None]
        positions = [(baseline, other) for _, baseline, other in places if other is not None]
        pairs = []
        for baseline, other in outputs.stored(self.comparison, positions):
            rows = files.load(baseline.row), files.load(other.row)
            texts = [files.pick(row, column) for row, column in zip(rows, self.columns, strict=True)]
            same_context = all(_text(rows[0], each).split() == _text(rows[1], each).split() for each in self.context)
            if why := self._why_unmatched(texts, same_context):
                unmatched.append((baseline.key, why))
                continue
            identical = same_context and texts[0] == texts[1]
            segments = json.dumps([_text(rows[0], column)[:MOST_CHARACTERS] for column in self.group_by])
            where = (self.counts["pairs"], baseline.key, baseline.position, other.position)
            pairs.append((*where, identical, self._cluster_of(rows[0]), segments))
            self.counts.update(pairs=1, identical=identical, context_differs=not same_context, empty="" in texts)
        self._store(Pair, PAIR_COLUMNS, pairs)
        self.leave_out(unmatched)

    def leave_out(self, unmatched: Sequence[tuple[str, Why]]) -> None:
        self.counts.update(why.value.replace(" ", "_") for _, why in unmatched)
        self.counts.update(unmatched=len(unmatched))
        self._store(Unmatched, ["key", "why"], [(key, why.value) for key, why in unmatched])

    def summary(self) -> dict[str, Any]:
        reasons = [why.replace(" ", "_") for why in Why.values]
        names = ["pairs", "identical", "empty", "context_differs", "unmatched", *reasons]
        return {name: int(self.counts[name]) for name in names} | {"cluster_by": self.cluster_by}

    def _why_unmatched(self, texts: Sequence[str | None], same_context: bool) -> Why | None:
        match texts:
            case [None, None]:
                return Why.NO_OUTPUT
            case [_, None]:
                return Why.ONLY_BASELINE
            case [None, _]:
                return Why.ONLY_OTHER
        return Why.OTHER_CONTEXT if self.needs_same_context and not same_context else None

    def _cluster_of(self, row: files.Row) -> int | None:
        texts = [_text(row, column) for column in self.cluster_columns]
        digest = hashlib.blake2b(json.dumps(texts).encode(), digest_size=8).digest()
        return int.from_bytes(digest, signed=True) if any(texts) else None

    def _store(self, model: type[Model], columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        with transaction.atomic(DATABASE):
            owned = [(self.comparison.pk, *row) for row in rows]
            bulk.insert(DATABASE, model._meta.db_table, ["comparison_id", *columns], owned)


def _places(comparison: Comparison, index: sqlite3.Connection) -> Iterator[list[Place]]:
    """The baseline's items in a random order, each with its partner's position. It marks the partners in `index`."""
    baseline, other = comparison.datasets
    index.execute("CREATE TABLE other (key TEXT PRIMARY KEY, position, matched DEFAULT 0)")
    index.executemany("INSERT INTO other (key, position) VALUES (?, ?)", _keys(other))
    order = sampling.random_order(baseline.size, _seed(comparison))
    for start in range(0, baseline.size, outputs.CHUNK):
        positions = order[start : start + outputs.CHUNK].tolist()
        keys = dict(Item.objects.filter(dataset=baseline, position__in=positions).values_list("position", "key"))
        wanted = f"key IN ({', '.join('?' * len(keys))})"
        partners = dict(index.execute(f"SELECT key, position FROM other WHERE {wanted}", list(keys.values())))
        index.execute(f"UPDATE other SET matched = 1 WHERE {wanted}", list(keys.values()))
        yield [(keys[position], position, partners.get(keys[position])) for position in positions]


def _keys(dataset: Dataset) -> Iterator[tuple[str, int]]:
    return dataset.items.values_list("key", "position").iterator(outputs.CHUNK)


def _seed(comparison: Comparison) -> int:
    """It follows from the files, so that starting again cannot choose which pairs are labelled."""
    hashes = " ".join(dataset.content_hash for dataset in comparison.datasets)
    return int(hashlib.sha256(hashes.encode()).hexdigest()[:7], 16)


def _clustering(comparison: Comparison) -> tuple[str | None, Sequence[str]]:
    """What the pairs are said to be clustered by, and the columns that decide it."""
    chosen, context = comparison.choices.cluster, comparison.fields.context
    if chosen == NO_CLUSTERS:
        return None, ()
    by_name = {column.strip().casefold(): column for column in comparison.datasets[0].columns}
    if column := chosen or next((by_name[name] for name in CLUSTER_COLUMNS if name in by_name), ""):
        return column, [column]
    return (CONTEXT, context) if context else (None, ())


def _text(row: files.Row, column: str) -> str:
    return (files.pick(row, column) or "").strip()


def _too_few(comparison: Comparison, counts: Counter[str]) -> str:
    text = f"Only {counts['pairs']:,} items have an output from both systems, and a comparison needs {LEAST_PAIRS}."
    if counts["other_context"]:
        columns = ", ".join(outputs.context_columns(comparison))
        return f"{text} {counts['other_context']:,} more have the same id or row number, but differ in: {columns}."
    if counts["only_in_baseline"] and counts["only_in_other"]:
        firsts = [f"“{each.items.get(position=0).key}” in {each.name}" for each in comparison.datasets]
        return f"{text} The first ids are {' and '.join(firsts)}. Under Datasets, you can choose a file's id column."
    return text
