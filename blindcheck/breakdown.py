"""How scored items fall into clusters and segments, which a corrected rate must allow for."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

from blindcheck.records import words
from blindcheck.records.evidence import CONTEXT
from blindcheck.records.formats import current

CLUSTER_COLUMNS = ("cluster", "question_id", "prompt_id", "conversation_id", "session_id", "thread_id")

Counts = tuple[list[int], list[int]]  # For each cluster: the items that the judge counted, and all of its items.


class Breakdown:
    """Counts of the scored items. Its memory grows with the number of clusters, and it keeps no text of an item."""

    def __init__(self, record: Mapping[str, Any], columns: Collection[str], cluster: str | None = None) -> None:
        """`columns` are the data's. `cluster` names one of them, or is "none"; by default it is chosen here."""
        record = current(record)
        context = record["config"]["fields"]["context"] if record["config"] else []
        self.cluster_by = None if cluster == "none" else cluster or _cluster_column(record, columns, context)
        self.segment_by = _segment_column(record, columns)
        self._cluster_columns: Sequence[str] = [self.cluster_by] if self.cluster_by else []
        if self.cluster_by == CONTEXT and not cluster:
            self._cluster_columns = context
        self._counts: dict[tuple[str, Hashable], list[int]] = defaultdict(lambda: [0, 0])
        self._added = 0

    @property
    def columns(self) -> list[str]:
        """The fields that `add` reads."""
        return list(dict.fromkeys(filter(None, [*self._cluster_columns, self.segment_by])))

    def add(self, fields: Mapping[str, str], positive: bool) -> None:
        self._added += 1
        segment = fields[self.segment_by].strip() if self.segment_by else ""
        counts = self._counts[segment, self.cluster_of(fields) or self._added]
        counts[0] += positive
        counts[1] += 1

    def cluster_of(self, fields: Mapping[str, str]) -> bytes | None:
        """A key that the items of one cluster share. None for an item that stands alone."""
        texts = [fields[column].strip() for column in self._cluster_columns]
        return hashlib.blake2b(json.dumps(texts).encode(), digest_size=12).digest() if any(texts) else None

    def whole(self) -> Counts:
        return _by_cluster(self._counts.items())

    def segments(self, known: Iterable[str]) -> dict[str, Counts]:
        """By each value as `known` spells it, since one file may write `True` where another has `true`."""
        exact = set(known)
        spelling = {value.casefold(): value for value in sorted(exact)}
        parts = defaultdict(list)
        for key, counts in self._counts.items():
            value = key[0] if key[0] in exact else spelling.get(key[0].casefold(), key[0])
            parts[value].append((key, counts))
        return {value: _by_cluster(part) for value, part in parts.items()}


def _by_cluster(cells: Iterable[tuple[tuple[str, Hashable], list[int]]]) -> Counts:
    positive: dict[Hashable, int] = defaultdict(int)
    size: dict[Hashable, int] = defaultdict(int)
    for (_, cluster), (x, n) in cells:
        positive[cluster] += x
        size[cluster] += n
    return list(positive.values()), list(size.values())


def _cluster_column(record: Mapping[str, Any], columns: Collection[str], context: Sequence[str]) -> str | None:
    """What the record went by, if the data has it. Otherwise a column with a usual name, and then the context."""
    recorded = record["clusters"] and record["clusters"]["by"]
    if recorded == CONTEXT and context:
        return CONTEXT
    by_name = {column.strip().casefold(): column for column in columns}
    names = [recorded.casefold(), *CLUSTER_COLUMNS] if recorded and recorded != CONTEXT else CLUSTER_COLUMNS
    return next((by_name[name] for name in names if name in by_name), CONTEXT if context else None)


def _segment_column(record: Mapping[str, Any], columns: Collection[str]) -> str | None:
    """Of the record's segment columns in the data, the one with the worst failing segment, or else the first."""
    worst_first = [each["column"] for each in words.failing(record)]
    present = {column.strip().casefold() for column in columns}
    return next((name for name in [*worst_first, *record["segment_by"]] if name.casefold() in present), None)
