"""How an item's verdicts become its judgement. Pure, and the same for our own calls and for imported verdicts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

ANSWERED, UNRESOLVED, FAILED = "answered", "unresolved", "failed"
INCONSISTENT, UNDECIDED, JUDGE_FAILED = "judge_inconsistent", "judge_undecided", "judge_failed"


@dataclass(slots=True)
class Verdict:
    """One call's answer. Orders count from 1 and draws from 0. An imported verdict has the first three fields only."""

    order: int
    draw: int
    value: str | None  # A grade, a candidate's column or "tie". None when the call failed.
    shown: tuple[str, ...] = ()  # Candidates, grades, or response and reference, as this order listed them.
    verdict: str | None = None  # The choice that the judge named, such as "B".
    reason: str = ""
    failure: str | None = None  # refused, filtered, too_long, cut_off, unreadable or stuck
    error: str | None = None  # The failure in words.
    reply: str = ""
    served_model: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    usd: float | None = None  # None when the price is unknown.
    shared: bool = False  # The call answered the other questions too, and the cost is the whole call's.

    @property
    def ok(self) -> bool:
        return self.value is not None


@dataclass(slots=True)
class Judgement:
    outcome: str
    value: str | None  # None unless answered.
    confidence: float | None  # None unless answered with several draws.
    degradation: str | None  # Why it is not answered.
    swap_checked: bool
    by_order: dict[int, str | None]  # Each order's own verdict; None where it failed or its draws tied.
    verdicts: tuple[Verdict, ...]

    @property
    def consistent(self) -> bool | None:
        """Whether the orders agreed. None when there was no swap check."""
        return self.outcome == ANSWERED if self.swap_checked else None

    @property
    def served_models(self) -> set[str]:
        return {verdict.served_model for verdict in self.verdicts if verdict.served_model}

    @property
    def cost(self) -> dict[str, Any]:
        prices = [verdict.usd for verdict in self.verdicts if verdict.usd is not None]
        return {
            "usd": sum(prices) if prices and len(prices) == len(self.verdicts) else None,
            "tokens_in": sum(verdict.tokens_in for verdict in self.verdicts),
            "tokens_out": sum(verdict.tokens_out for verdict in self.verdicts),
            "calls": len(self.verdicts),
        }


def combine(verdicts: Iterable[Verdict], orders: int = 1) -> Judgement:
    """The judgement on one item.

    An order's verdict is its most common draw, and the order fails unless most of its draws are readable. The item is
    answered only if all orders agree. Give the judge's number of `orders` so that an item that lacks one fails.
    """
    verdicts = tuple(verdicts)
    draws: dict[int, list[str | None]] = {}
    for verdict in verdicts:
        draws.setdefault(verdict.order, []).append(verdict.value)

    failed = len(draws) < orders
    by_order: dict[int, str | None] = {}
    for order, values in draws.items():
        if 2 * values.count(None) >= len(values):
            failed, by_order[order] = True, None
        else:
            by_order[order] = values[0] if len(values) == 1 else _most_common(values)

    if failed:
        return Judgement(FAILED, None, None, JUDGE_FAILED, False, by_order, verdicts)
    named = set(by_order.values())
    if None in named:
        return Judgement(UNRESOLVED, None, None, UNDECIDED, False, by_order, verdicts)
    if len(named) > 1:
        return Judgement(UNRESOLVED, None, None, INCONSISTENT, True, by_order, verdicts)
    value = named.pop()
    several_draws = len(verdicts) > len(draws)
    confidence = sum(values.count(value) for values in draws.values()) / len(verdicts) if several_draws else None
    return Judgement(ANSWERED, value, confidence, None, len(draws) > 1, by_order, verdicts)


def total_cost(judgements: Iterable[Judgement]) -> dict[str, Any]:
    """Of one item's judgements on all its questions. A call that they share counts once."""
    first, *others = judgements
    own = [verdict for judgement in others for verdict in judgement.verdicts if not verdict.shared]
    return replace(first, verdicts=(*first.verdicts, *own)).cost


def _most_common(values: list[str | None]) -> str | None:
    top = Counter(value for value in values if value is not None).most_common(2)
    return None if len(top) == 2 and top[0][1] == top[1][1] else top[0][0]
