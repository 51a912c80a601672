"""Verdicts from a file: the long form, with a row per call, or what `blindcheck judge` writes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from blindcheck.combine import Verdict
from blindcheck.errors import BadInput
from blindcheck.files import Table, pick
from blindcheck.files.values import storable
from blindcheck.records.evidence import Cost
from blindcheck.records.words import listed
from blindcheck.tables.classes import reader, spelling
from blindcheck.tables.sheet import ID_COLUMNS, Sheet, is_path, read_sheet, text

COLUMNS = ("judge", "order", "draw", "verdict", "config_hash")
MOST_JUDGES = 50

Call = tuple[int, int, str | None, tuple[str, ...]]  # Verdict's first four fields. Tuples are cheap to make and hash.


@dataclass
class Run:
    """One judge's verdicts."""

    name: str
    calls: dict[str, list[Call]] = field(default_factory=lambda: defaultdict(list))  # By item id.
    orders: int = 1
    config_hash: str | None = None
    served_models: Sequence[str] = ()
    cost: Cost | None = None

    def verdicts(self, item_id: str) -> list[Verdict]:
        """For `combine(verdicts, run.orders)`."""
        return [Verdict(*call) for call in self.calls.get(item_id, ())]


@dataclass(frozen=True)
class VerdictFile:
    """A row per call. Only `blindcheck judge` knows the rest."""

    sheet: Sheet
    shown: Sequence[tuple[str, ...]] | None = None
    served_models: Sequence[str] = ()
    cost: Cost | None = None


def read_verdicts(
    source: Any, classes: Sequence[str], *, candidates: Sequence[str] = (), name: str | None = None
) -> dict[str, Run]:
    """Each judge's verdicts, by its name. `candidates` are in their first order, and `name` is the file's own."""
    return runs(open_verdicts(source, name), classes, candidates)


def open_verdicts(source: Any, name: str | None = None) -> VerdictFile:
    if is_path(source):
        source = Table(source, name, expect=[*ID_COLUMNS, *COLUMNS])
        if source.has("verdicts") and not source.has("verdict"):
            return _judged(source)
    return VerdictFile(read_sheet(source, "verdicts", ["verdict"], COLUMNS))


def runs(file: VerdictFile, classes: Sequence[str], candidates: Sequence[str]) -> dict[str, Run]:
    sheet = file.sheet
    ids, values = sheet.ids(unique=False), sheet.read("verdict", reader(classes))
    judges = sheet.read("judge", _name) if "judge" in sheet else [storable(Path(sheet.name).stem)] * sheet.size
    orders = sheet.read("order", _count) if "order" in sheet else [1] * sheet.size
    draws = sheet.read("draw", _count) if "draw" in sheet else [0] * sheet.size
    sheet.refuse_repeats(
        list(zip(ids, judges, orders, draws, strict=True)),
        lambda key: "the item {!r}, judge {!r}, order {} and draw {}".format(*key),
    )
    if min(orders) == 0:
        orders = [order + 1 for order in orders]
    last = max(orders)
    listings = {order: _listing(candidates, order, last) for order in set(orders)}
    shown = file.shown or map(listings.__getitem__, orders)
    if file.shown:
        spelt = {spelling(name): name for name in classes}
        known = {each: tuple(spelt.get(spelling(name), name) for name in each) for each in set(file.shown)}
        shown = map(known.__getitem__, file.shown)

    found = {name: Run(name, served_models=file.served_models, cost=file.cost) for name in dict.fromkeys(judges)}
    if len(found) > MOST_JUDGES:
        raise BadInput(f"{sheet.name} names {len(found):,} judges, and the limit is {MOST_JUDGES}. Split it.")
    for judge, id, call in zip(judges, ids, zip(orders, draws, values, shown, strict=True), strict=True):
        found[judge].calls[id].append(call)
    asked, hashes = (
        set(zip(judges, orders, strict=True)),
        set(zip(judges, sheet.read("config_hash", text), strict=True)),
    )
    for run in found.values():
        run.orders = sum(judge == run.name for judge, _ in asked)
        run.config_hash = one_hash(sheet, [each for judge, each in hashes if judge == run.name])
    return found


def one_hash(sheet: Sheet, hashes: Sequence[str | None]) -> str | None:
    distinct = sorted({each.lower() for each in hashes if each})
    if len(distinct) > 1:
        shown = listed([repr(each[:12]) for each in distinct[:3]])
        raise BadInput(f"{sheet.name} mixes rows of different judges (config_hash {shown}). Keep one judge's rows.")
    return distinct[0] if distinct else None


def _listing(candidates: Sequence[str], order: int, orders: int) -> tuple[str, ...]:
    """The second of two orders is the reverse of the first. What further orders showed, a file does not say."""
    return () if orders > 2 else tuple(candidates if order == 1 else reversed(candidates))


def _name(cell: str) -> str:
    if not cell.strip():
        raise ValueError("Give every row its judge's name.")
    return cell.strip()


def _count(cell: str) -> int:
    if not spelling(cell).isdecimal() or len(cell) > 9:
        raise ValueError("It must be a whole number.")
    return int(spelling(cell))


def _judged(table: Table) -> VerdictFile:
    columns: dict[str, list[str]] = {name: [] for name in ("item_id", "order", "draw", "verdict", "config_hash")}
    lines, shown, served, costs = [], [], set(), []
    for line, row in table:
        try:
            id, config_hash = pick(row, "id") or "", pick(row, "config_hash") or ""
            for call in row["verdicts"] or [{"order": "1", "draw": "0"}]:
                cells = id, call["order"], call["draw"], pick(call, "value") or "", config_hash
                for column, cell in zip(columns.values(), cells, strict=True):
                    column.append(str(cell))
                lines.append(line)
                shown.append(tuple(map(str, call.get("shown") or ())))
                served.add(pick(call, "served_model") if "served_model" in call else None)
            costs.append(_cost(row.get("cost")))
        except (KeyError, TypeError, AttributeError, ValueError):
            raise BadInput(f"{table.where(line)} is not a line that `blindcheck judge` writes. Run it again.") from None
    sheet = Sheet(table.name, columns, len(lines), lambda index: table.where(lines[index]))
    return VerdictFile(sheet, shown, sorted(filter(None, served)), _total(costs))


def _cost(written: Mapping[str, Any] | None) -> Cost | None:
    if written is None:
        return None
    usd = None if written["usd"] is None else float(written["usd"])
    return Cost(usd, int(written["tokens_in"]), int(written["tokens_out"]), int(written["calls"]))


def _total(costs: Sequence[Cost | None]) -> Cost | None:
    known = [cost for cost in costs if cost]
    if len(known) < len(costs):
        return None
    usd, tokens_in, tokens_out, calls = zip(*known, strict=True)
    return Cost(None if None in usd else sum(usd), sum(tokens_in), sum(tokens_out), sum(calls))
