"""What else is known of items: their stratum, chance of being sampled, segments, cluster and lengths."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.records.evidence import CONTEXT, ItemColumns
from blindcheck.tables.labels import Settled
from blindcheck.tables.options import Options
from blindcheck.tables.sheet import Sheet, extra, share, text

LEAST_CHANCE = 1e-9


@dataclass
class Details:
    """Takes each from whichever of the sheets has it. `texts` is the one that holds the items' own texts, if any."""

    sheets: Sequence[Sheet]
    texts: Sheet | None
    cure: str = "Keep one."  # For an id whose rows disagree.
    fields: dict[str, Callable[[str], Any]] = field(default_factory=dict)  # By the name in Item: its value for an id.

    def by_id(self, column: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for sheet in self.sheets:
            if column not in sheet:
                continue
            for index, (id, value) in enumerate(zip(sheet.columns["id"], sheet.read(column, parse), strict=True)):
                if value is not None and found.setdefault(id, value) != value:
                    raise BadInput(
                        f"{sheet.where(index)} gives the item {id!r} a second {sheet.header(column)!r}. {self.cure}"
                    )
        return found

    def add_sampling(self, labelled: Mapping[str, Settled]) -> None:
        strata, chances = self.by_id("stratum", text), self.by_id("inclusion_prob", _chance)
        if strata and not chances:
            raise BadInput(
                "The items have a 'stratum' but no 'inclusion_prob'. Unweighted figures from a stratified sample are "
                "wrong: add each item's chance of being sampled, or remove 'stratum' if the sample was random."
            )
        for name, found in (("stratum", strata), ("inclusion_prob", chances)):
            if not found:
                continue
            if lacking := next((id for id, (_, gold, _) in labelled.items() if gold and id not in found), None):
                raise BadInput(f"The item {lacking!r} has no {name!r}, though others do. Give every item one.")
            self.fields[name] = found.get

    def judged_by_stratum(self, labelled: Mapping[str, Settled]) -> dict[str, int]:
        """Where strata were counted in a part of the items, the counts. Call it after `add_sampling`."""
        if not (counts := self.by_id("stratum_judged", _count)):
            return {}
        if "stratum" not in self.fields:
            raise BadInput("The items have a 'stratum_judged' but no 'stratum'. Add each item's stratum.")
        found: dict[str, int] = {}
        for id in (id for id, (_, gold, _) in labelled.items() if gold):
            if id not in counts or found.setdefault(self.fields["stratum"](id), counts[id]) != counts[id]:
                raise BadInput(f"The item {id!r} needs the same 'stratum_judged' as the others in its stratum.")
        return found

    def add_segments(self, columns: Sequence[str]) -> None:
        for column in columns:
            self._require(column, "to group by")
        found = [self.by_id(extra(column), lambda cell: cell.strip()[:200] or None) for column in columns]
        if found:
            self.fields["groups"] = lambda id: tuple([each.get(id) for each in found])

    def add_clusters(self, column: str | None, options: Options, notes: list[str]) -> str | None:
        """Returns what the clusters go by. With no column, items with the same context belong together."""
        if column:
            self._require(column, "to cluster by")
            try:
                found = self.by_id(extra(column), lambda cell: (text(cell) or "").removesuffix(".0") or None)
            except BadInput:
                if options.cluster:
                    raise
                # It may be the raters' or the judge's own session.
                notes.append(f"{column!r} differs within an item, so it does not say which items belong together.")
                return None
            if found and not options.cluster:
                notes.append(f"Items that share a {column!r} belong together. --cluster none turns that off.")
            self.fields["cluster"] = found.get
            return column if found else None
        if options.cluster is None and options.config and (cells := self._texts(options.config.fields.context)):
            contexts = {id: hashlib.sha256(repr(row).encode()).hexdigest() for id, row in cells.items() if any(row)}
            self.fields["cluster"] = contexts.get
            return CONTEXT
        return None

    def add_lengths(self, columns: Sequence[str]) -> None:
        if cells := self._texts(columns):
            lengths = {id: tuple(map(len, row)) for id, row in cells.items()}
            self.fields["lengths"] = lambda id: lengths.get(id, ())

    def items(self, labelled: Mapping[str, Settled]) -> ItemColumns:
        columns = {name: list(map(value, labelled)) for name, value in self.fields.items()}
        for place, name in enumerate(("labels", "gold", "drawn")):
            columns[name] = list(map(itemgetter(place), labelled.values()))
        return ItemColumns(id=list(labelled), **columns)

    def _require(self, column: str, purpose: str) -> None:
        if not any(extra(column) in sheet for sheet in self.sheets):
            raise BadInput(f"There is no column {column!r} {purpose}. Add it, or give a file that has it with --items.")

    def _texts(self, columns: Sequence[str]) -> dict[str, tuple[str, ...]]:
        sheet = self.texts
        if sheet is None or not columns or not all(extra(column) in sheet for column in columns):
            return {}
        rows = zip(*(sheet.columns[extra(column)] for column in columns), strict=True)
        return dict(zip(sheet.columns["id"], rows, strict=True))


def _chance(cell: str) -> float | None:
    chance = share(cell)
    if chance is not None and chance < LEAST_CHANCE:
        raise ValueError("An item that was sampled had a chance above 0.")
    return chance


def _count(cell: str) -> int | None:
    if (given := text(cell)) is None:
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,11}(\.0)?", given):
        raise ValueError("It must be a whole number above 0.")
    return int(given.removesuffix(".0"))
