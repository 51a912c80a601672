"""The lines of a judged file."""

from collections.abc import Mapping
from typing import Any

from blindcheck.combine import Judgement, total_cost


def output_line(item_id: str, judged: Mapping[str, Judgement] | Judgement, config_hash: str) -> dict[str, Any]:
    """One line of OUT.jsonl, from an item's judgements by question, or from its only one."""
    if isinstance(judged, Judgement):
        return _line(item_id, judged, config_hash)
    lines = {name: _line(item_id, judgement, config_hash) for name, judgement in judged.items()}
    if len(lines) == 1:
        return lines.popitem()[1]
    return {"id": item_id, "config_hash": config_hash, "cost": total_cost(judged.values()), "questions": lines}


def _line(item_id: str, judgement: Judgement, config_hash: str) -> dict[str, Any]:
    return {
        "id": item_id,
        "outcome": judgement.outcome,
        "value": judgement.value,
        "confidence": judgement.confidence,
        "degradation": judgement.degradation,
        "swap_checked": judgement.swap_checked,
        "config_hash": config_hash,
        "cost": judgement.cost,
        "verdicts": [
            {
                "order": verdict.order,
                "draw": verdict.draw,
                "shown": list(verdict.shown),
                "ok": verdict.ok,
                "verdict": verdict.verdict,
                "value": verdict.value,
                "reason": verdict.reason or None,
                "error": verdict.error,
                "failure": verdict.failure,
                "reply": None if verdict.ok else verdict.reply,
                "served_model": verdict.served_model or None,
            }
            for verdict in judgement.verdicts
        ],
    }
