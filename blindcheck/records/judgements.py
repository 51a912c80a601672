"""What a record keeps of a judge's verdicts on one item."""

from collections import Counter
from math import comb

from blindcheck import combine
from blindcheck.records.evidence import Judgement


def summarise(judgement: combine.Judgement) -> Judgement:
    """No reason or reply goes into a record: they would quote the item."""
    readable = [verdict for verdict in judgement.verdicts if verdict.ok]
    pairs = sum(comb(n, 2) for n in Counter(verdict.order for verdict in readable).values())
    alike = sum(comb(n, 2) for n in Counter((verdict.order, verdict.value) for verdict in readable).values())
    return Judgement(
        judgement.outcome,
        judgement.value,
        judgement.confidence,
        judgement.consistent,
        _favours(judgement) if judgement.consistent is False else None,
        pairs,
        pairs - alike,
    )


def _favours(judgement: combine.Judgement) -> str | None:
    """Whether the orders' verdicts lie nearer the start or the end of what each order listed. A tie has no place."""
    shown = {verdict.order: verdict.shown for verdict in judgement.verdicts}
    lean = sum(
        2 * shown[order].index(value) - (len(shown[order]) - 1)
        for order, value in judgement.by_order.items()
        if value is not None and value in shown[order]
    )
    return None if lean == 0 else "first" if lean < 0 else "last"
