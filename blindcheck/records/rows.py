"""A record's rows: stored as JSON columns, and read back as the arrays that its figures are computed from."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blindcheck.questions import NOT_APPLICABLE
from blindcheck.records.evidence import Evidence, Item, Judgement, Label, item_column
from blindcheck.stats import clusters
from blindcheck.stats.design import Design, restrict
from blindcheck.stats.intervals import MISSING, Codes

Columns = Mapping[str, list[Any]]
Flags = NDArray[np.bool_]

ABSENT = Judgement("failed")


def store(evidence: Evidence) -> dict[str, Any]:
    """Three tables, each a list per column. A column that would be empty is left out."""
    columns = {name: item_column(evidence.items, name) for name in Item._fields}
    items = _without_empty(columns) | {"id": columns["id"], "gold": columns["gold"]}
    labels = items.pop("labels", [])
    ids = items["id"] if evidence.names_items else items.pop("id")
    if lengths := items.get("lengths"):
        width = max(map(len, lengths))
        items["lengths"] = [[each[i] if each else None for each in lengths] for i in range(width)]
    if (groups := items.pop("groups", None)) and evidence.group_by:
        first, *others = ([each[i] if each else None for each in groups] for i in range(len(evidence.group_by)))
        items |= {"group": first, "groups": others} if others else {"group": first}
    keys = items.pop("cluster", None)
    if evidence.cluster_by:
        # Numbers, since a cluster's own value may be an item's text.
        items["cluster"] = clusters.numbered(keys or [None] * len(evidence.items)).tolist()
    return {
        "items": items,
        "labels": {
            "item": np.repeat(np.arange(len(labels)), list(map(len, labels))).tolist(),
            **_columns(list(chain.from_iterable(labels)), Label._fields),
        },
        "judgements": [
            _columns([judge.judgements.get(id, ABSENT) for id in ids], Judgement._fields) for judge in evidence.judges
        ],
    }


def _columns(rows: Sequence[tuple[Any, ...]], names: Sequence[str]) -> dict[str, list[Any]]:
    return _without_empty({name: list(map(itemgetter(index), rows)) for index, name in enumerate(names)})


def _without_empty(columns: Columns) -> dict[str, list[Any]]:
    measured = ("confidence", "consistent")  # Here 0 and False say something.
    return {
        name: column
        for name, column in columns.items()
        if (column.count(None) < len(column) if name in measured else any(column))
    }


def coded(values: Sequence[Any], names: Sequence[str]) -> Codes:
    """Each value's place among `names`, and MISSING for None and for "n/a"."""
    places: dict[str | None, int] = {None: MISSING, NOT_APPLICABLE: MISSING}
    places |= {name: place for place, name in enumerate(names)}
    return np.fromiter(map(places.__getitem__, values), np.intp, len(values))


def not_applicable(values: Sequence[Any], classes: Sequence[str]) -> Flags:
    """Which values say that the question does not apply. Where "n/a" was declared as a class, none does."""
    if NOT_APPLICABLE in classes or NOT_APPLICABLE not in values:
        return np.zeros(len(values), bool)
    return np.array(values, object) == NOT_APPLICABLE


class Rows:
    """The items whose gold label is a class, in the record's order."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self.stored = record["rows"]
        self.classes: list[str] = record["classes"]
        self.ordinal: bool = record["ordinal"]
        # One more entry, so that the code MISSING (-1) looks up False.
        self.is_positive = np.array([name in record["positive"] for name in self.classes] + [False])
        gold = coded(self.stored["items"]["gold"], self.classes)
        self.total = len(gold)
        self.kept = gold != MISSING
        self.not_applicable = not_applicable(self.stored["items"]["gold"], self.classes)  # Of all the stored items.
        self.labelled = self.kept | self.not_applicable
        self.gold, self.n = gold[self.kept], int(self.kept.sum())
        self.positive: Flags = self.is_positive[self.gold]
        self.pool = {each["name"]: each["pool"] for each in record["sample"]["strata"] if each["pool"] is not None}
        self.judged = {each["name"]: each["judged"] for each in record["sample"]["strata"] if "judged" in each}
        self.judges = [Calls(self, columns) for columns in self.stored["judgements"]]
        self.own_judge = self.judges[[judge["name"] for judge in record["judges"]].index(record["judge"])]
        self.segment_by: list[str] = record.get("segment_by") or list(filter(None, [record["group_by"]]))

    def column(self, name: str, table: Columns | None = None, dtype: Any = object) -> NDArray[Any]:
        """As floats, an empty cell is NaN, and as booleans it is False."""
        values = (self.stored["items"] if table is None else table).get(name)
        return (
            np.full(self.n, np.array([None], dtype)[0], dtype) if values is None else np.array(values, dtype)[self.kept]
        )

    def segment(self, column: str) -> NDArray[Any]:
        """Each item's value in one of the columns `segment_by`. An empty cell is the empty string."""
        items, place = self.stored["items"], self.segment_by.index(column)
        columns = [items.get("group"), *items.get("groups", [None] * len(self.segment_by))]
        return np.array([value or "" for value in columns[place] or [None] * self.total], object)[self.kept]

    @cached_property
    def cluster(self) -> Codes | None:
        """Each item's cluster, numbered from 0 with no gap, if the record was told what belongs together."""
        if "cluster" not in self.stored["items"]:
            return None
        return np.unique(self.column("cluster", dtype=np.intp), return_inverse=True)[1]

    @cached_property
    def design(self) -> Design | None:
        """The sample's weights and clusters, or None if it has neither."""
        weighted = restrict(self.design_of_labelled(), self.kept[self.labelled])
        return weighted if self.cluster is None else clusters.with_clusters(weighted, self.cluster)

    def design_of_labelled(self) -> Design | None:
        """Items to which the question does not apply stand for their part of a stratum, so they are weighted too."""
        items, labelled = self.stored["items"], self.labelled
        if not self.pool and "inclusion_prob" not in items:
            return None
        strata = np.array(items["stratum"], object)[labelled] if "stratum" in items else None
        if self.pool:
            codes = coded([] if strata is None else strata.tolist(), list(self.pool))
            return Design.from_pool(codes, list(self.pool.values()), list(self.judged.values()) or None)
        chances = np.array(items["inclusion_prob"], float)[labelled]
        return Design.from_probabilities(chances, None if strata is None else strata.astype(str), self.judged)

    def design_of(self, mask: Flags) -> Design | None:
        return None if self.design is None else self.design.take(mask)

    @cached_property
    def people(self) -> "People":
        return People(self)


class Calls:
    """One judge's judgements."""

    def __init__(self, rows: Rows, columns: Columns) -> None:
        self.columns = columns
        values = columns.get("value", [None] * rows.total)
        self.value = coded(values, rows.classes)[rows.kept]
        self.not_applicable = not_applicable(values, rows.classes)  # Of all the stored items.
        wrongly_so = self.not_applicable[rows.kept]
        self.answered: Flags = (self.value != MISSING) | wrongly_so
        # Wrongly saying "n/a" is an error on either side, so it counts as the side that the gold is not.
        self.positive: Flags = np.where(wrongly_so, ~rows.positive, rows.is_positive[self.value])
        # Where raters are compared, giving no answer is a class of its own, so that no hard item is dropped.
        self.nominal: Codes = np.where(self.value != MISSING, self.value, len(rows.classes))
        consistent = rows.column("consistent", columns, float)
        self.checked: Flags = ~np.isnan(consistent)
        self.flipped: Flags = consistent == 0


class People:
    """The labels that were given independently: tie-breaks are left out, and so are labels of "n/a"."""

    def __init__(self, rows: Rows) -> None:
        labels = rows.stored["labels"]
        item = np.array(labels["item"], np.intp)
        counted = rows.kept[item] & ~np.array(labels.get("tie_break", np.zeros(len(item))), bool)
        counted &= ~not_applicable(labels.get("value", []), rows.classes)
        self.n = rows.n
        self.names: list[str] = sorted(set(labels.get("rater", [])), key=lambda name: (len(name), name))
        self.item: Codes = (np.cumsum(rows.kept) - 1)[item[counted]]
        self.rater = coded(labels.get("rater", []), self.names)[counted]
        self.value = coded(labels.get("value", []), rows.classes)[counted]
        self.counts = np.bincount(self.rater, minlength=len(self.names))

    def of(self, rater: int) -> Codes:
        codes, theirs = np.full(self.n, MISSING), self.rater == rater
        codes[self.item[theirs]] = self.value[theirs]
        return codes

    @cached_property
    def first_two(self) -> Codes:
        """Each item's first label, and each item's second."""
        place = np.arange(len(self.item)) - np.searchsorted(self.item, self.item)
        labels, early = np.full((2, self.n), MISSING), place < 2
        labels[place[early], self.item[early]] = self.value[early]
        return labels

    def tally(self, classes: int) -> Codes:
        """Items × classes: how many people gave each item each class."""
        return np.bincount(self.item * classes + self.value, minlength=self.n * classes).reshape(-1, classes)
