"""What `blindcheck judge` writes, as a row for each call."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.files import Row, pick
from blindcheck.records.evidence import Cost
from blindcheck.tables.inputs import Input
from blindcheck.tables.sheet import Sheet


@dataclass
class VerdictFile:
    """A row per call. Only `blindcheck judge` knows the rest."""

    sheet: Sheet
    shown: Sequence[tuple[str, ...]] | None = None
    served_models: Sequence[str] = ()
    cost: Cost | None = None

    def only(self, rows: Sequence[int]) -> "VerdictFile":
        return replace(self, sheet=self.sheet.only(rows), shown=self.shown and [self.shown[row] for row in rows])


def read(source: Input, keep_reason: Callable[[str], None] | None) -> VerdictFile:
    shown, served, costs = [], set(), []
    shared = cache(lambda value: value)
    several = "questions" in source.top

    def calls(part: Row) -> Iterator[Row]:
        for call in part["verdicts"] or [{"order": "1", "draw": "0"}]:
            shown.append(shared(tuple(map(str, call.get("shown") or ()))))
            served.add(pick(call, "served_model") if "served_model" in call else None)
            if keep_reason:
                keep_reason(pick(call, "reason") or "")
            yield {"order": call["order"], "draw": call["draw"], "value": call.get("value")}

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in source.rows():
            try:
                for name, part in (row["questions"] if several else {"": row}).items():
                    config_hash = row.get("config_hash") or part.get("config_hash")
                    item = {"id": row.get("id"), "config_hash": config_hash, "question": name}
                    yield from ((line, item | call) for call in calls(part))
                costs.append(_cost(row.get("cost")))
            except (KeyError, TypeError, AttributeError, ValueError):
                problem = "is not a line that `blindcheck judge` writes. Run it again."
                raise BadInput(f"{source.where(line)} {problem}") from None

    columns = ["id", "order", "draw", "config_hash", *(["question"] if several else [])]
    sheet = source.sheet({name: name for name in columns} | {"judge": "value"}, rows())
    return VerdictFile(sheet.with_column("id", sheet.checked_ids()), shown, sorted(filter(None, served)), _total(costs))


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
