"""Reading a verdict out of a reply. Any change to what is accepted is a new reader version."""

import json
import re
from collections.abc import Sequence
from typing import Any

from blindcheck.judges import folded

_THINKING_ENDS = re.compile(r"</think>|</thinking>|</thought>|\[/THINK\]", re.IGNORECASE)
_THINKING_STARTS = re.compile(r"<think>|<thinking>|<thought>|\[THINK\]", re.IGNORECASE)
_NAMES_A_VERDICT = re.compile(r"verdict[\"'*\s]{0,9}[:=][\s*]{0,9}[^\s*]", re.IGNORECASE)
_TWO = "The reply holds more than one verdict."


class Unreadable(Exception):
    """The message says why."""


def read(reply: str, choices: Sequence[str]) -> tuple[str, str]:
    """The choice that the reply's `verdict` field names, and its reason."""
    fields = _object(reply)
    if fields is None:
        fields = _after_thinking(reply)
    if "verdict" not in fields:
        raise Unreadable("The reply has no `verdict` field.")
    verdict, reason = fields["verdict"], fields.get("reason")
    if isinstance(verdict, int):  # With no structured output, a grade such as 4 often comes without its quotes.
        verdict = json.dumps(verdict)
    wanted = folded(verdict) if isinstance(verdict, str) else None
    for choice in choices:
        if folded(choice) == wanted:
            return choice, reason if isinstance(reason, str) else ""
    raise Unreadable(f"The verdict is not one of: {', '.join(choices)}.")


def _after_thinking(reply: str) -> dict[str, Any]:
    # Some chat templates open the thinking block themselves, so only its end shows in the reply.
    answer = _THINKING_ENDS.split(reply, maxsplit=1)[-1]
    if not answer.strip():
        raise Unreadable("The reply is empty.")
    if (fields := _object(answer)) is not None:
        return fields
    before, _, rest = answer.partition("```")
    inside, closed, after = rest.rpartition("```")
    fields = _object(inside[4:] if inside[:4].lower() == "json" else inside) if closed else None
    if fields is None or _THINKING_STARTS.search(before):
        raise Unreadable("The reply is not one JSON object.")
    if _NAMES_A_VERDICT.search(before) or _NAMES_A_VERDICT.search(after):
        raise Unreadable(_TWO)
    return fields


def _object(text: str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(text.strip().strip("\ufeff\u200b"), object_pairs_hook=_one_verdict, strict=False)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _one_verdict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if sum(name.strip().lower() == "verdict" for name, _ in pairs) > 1:
        raise Unreadable(_TWO)
    return dict(pairs)
