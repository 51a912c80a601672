"""Evidence from which no item can be recognised, even by someone who holds the dataset.

Reading a record must not open its round, so its rows keep only what its figures are computed from.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from blindcheck.questions import NOT_APPLICABLE
from blindcheck.records.evidence import Evidence, Item, item_column
from blindcheck.records.rows import Rows
from blindcheck.records.segments import LEAST_IN_GROUP, POOLED, named
from blindcheck.stats.length import longer_half

DROPPED = "could not be labelled"  # The reason that a person gave may quote the item.


def without_names(evidence: Evidence, rows: Rows) -> Evidence:
    """`rows` are those of the evidence as it is. The items keep their ids, which `rows.store` then leaves out."""
    items = list(evidence.items)
    measured = [item for item, kept in zip(items, rows.kept, strict=True) if kept]
    left_out = [_bare(item) for item, kept in zip(items, rows.kept, strict=True) if not kept]
    columns = [_large_segments(rows.segment(column).tolist()) for column in rows.segment_by]
    sizes = Counter(item.cluster for item in measured)
    measured = [
        item._replace(lengths=lengths, groups=tuple(groups), cluster=item.cluster if sizes[item.cluster] > 1 else None)
        for item, lengths, *groups in zip(measured, _only_which_is_longer(measured, rows), *columns, strict=True)
    ]
    ordered = _by_content(_unlinked(measured, evidence) + left_out, evidence)
    # The seed would say which items of the dataset were drawn.
    return replace(evidence, items=ordered, sample=replace(evidence.sample, seed=None))


def _bare(item: Item) -> Item:
    dropped = None if item.gold == NOT_APPLICABLE else DROPPED
    return item._replace(dropped=dropped, lengths=(), groups=(), cluster=None)


def _only_which_is_longer(items: Sequence[Item], rows: Rows) -> list[tuple[int, ...]]:
    """1 for the longest candidate or, with one text, for a text in the longer half. Otherwise 0."""
    known = np.array([bool(item.lengths) for item in items], bool)
    if not known.any():
        return [()] * len(items)
    lengths = np.array([item.lengths for item in items if item.lengths], float)
    if lengths.shape[1] > 1:
        longer = lengths == lengths.max(axis=1, keepdims=True)
    else:
        longer = longer_half(lengths[:, 0], rows.design_of(known))[:, None]
    flags = iter(longer.astype(int).tolist())
    return [tuple(next(flags)) if item.lengths else () for item in items]


def _large_segments(values: list[str]) -> list[str]:
    """Small segments lose their names. If together they are still too few, the smallest other one joins them."""
    sizes = Counter(values)
    names = named(sizes)
    if 0 < len(values) - sum(sizes[name] for name in names) < LEAST_IN_GROUP:
        names = names[:-1]
    return [value if value in names else POOLED for value in values]


def _unlinked(items: Sequence[Item], evidence: Evidence) -> list[Item]:
    """Deals lengths and each segment column out again, among items that the figures on them cannot tell apart.

    Each figure uses one of these columns at a time, but several together could single an item out.
    """
    alike = defaultdict(list)
    for item in items:
        calls = [getattr(judge.judgements.get(item.id), "value", None) for judge in evidence.judges]
        alike[item.gold, item.stratum, item.inclusion_prob, item.cluster, *calls].append(item)
    dealt, contents = [], _contents(items, evidence, without=("lengths", "groups"))
    for members in alike.values():
        members.sort(key=lambda item: contents[item.id])
        lengths = sorted(tuple(item.lengths) for item in members)
        columns: list[list[Any]] = [sorted(column) for column in zip(*(item.groups for item in members), strict=True)]
        dealt += [
            item._replace(lengths=length, groups=tuple(groups))
            for item, length, *groups in zip(members, lengths, *columns, strict=True)
        ]
    return dealt


def _by_content(items: Sequence[Item], evidence: Evidence) -> list[Item]:
    """An order that follows from what the rows show. Clusters are then numbered in this order too."""
    contents = _contents(items, evidence)
    clusters = defaultdict(list)
    for item in sorted(items, key=lambda item: contents[item.id]):
        clusters[item.cluster, item.id if item.cluster is None else None].append(item)
    ordered = sorted(clusters.values(), key=lambda members: [contents[item.id] for item in members])
    return [item for members in ordered for item in members]


def _contents(items: Sequence[Item], evidence: Evidence, without: Sequence[str] = ()) -> dict[str, str]:
    """By id, all that an item's row shows, as text that can be sorted. Most rows are alike, and share their text."""
    ids = item_column(items, "id")
    shown = {name: item_column(items, name) for name in Item._fields if name not in ("id", "cluster", *without)}
    shown |= {name: list(map(tuple, shown[name])) for name in ("labels", "lengths", "groups") if name in shown}
    calls = [map(judge.judgements.get, ids) for judge in evidence.judges]
    return dict(zip(ids, map(cache(repr), zip(*shown.values(), *calls, strict=True)), strict=True))
