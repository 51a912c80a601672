"""What an endpoint's response means: the model's own reply, or trouble that says nothing about the item.

Only a `Reply` is ever stored as a verdict. policy.py decides what follows `Trouble`, for all providers alike.
"""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any


class Kind(StrEnum):
    BUSY = "busy"  # A rate limit or an overload.
    BROKEN = "broken"  # A server error, a lost connection, or a body that is no reply.
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    REJECTED = "rejected"  # A bad request, which may be the judge's fault or one item's.
    KEY = "key"
    MONEY = "money"


@dataclass(slots=True)
class Trouble:
    kind: Kind
    message: str
    wait: float | None = None  # Seconds, if the endpoint named them.
    rate_limit: bool = False


@dataclass(slots=True)
class Reply:
    """Its fields are columns of a call."""

    reply: str = ""
    verdict: str = ""
    reason: str = ""
    failure: str = ""
    error: str = ""
    served_model: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    usd: float | None = None

    def failed(self, failure: str, error: str = "") -> "Reply":
        self.failure, self.error = failure, error or FAILURES[failure]
        return self


FAILURES = {
    "refused": "The model refused to judge this item.",
    "filtered": "The provider's content filter blocked this item or the reply.",
    "too_long": "The item is too long for the model's context window.",
    "cut_off": "The reply was cut off at the token limit. Raise `max_tokens` in the judge, or the model's window.",
}

_NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(usage|spend)\w{0,20}_limit_(exceeded|reached)|billing_(error|hard|not)"
    r"|credit balance is too low|insufficient (credits|balance)|(usage|spend|spending) (limits?|cap)\b"
    r"|credits are depleted|key limit exceeded"
)
_BAD_KEY = re.compile(r"api_key_invalid|api key not valid|invalid_api_key|api key expired|authentication_error")
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size_error|maximum context length|prompt is too long|request_too_large"
    r"|string_above_max_length|input token count.{0,40}exceeds|exceeds? (the )?(available )?context"
    r"|longer than the maximum model length"
)
_CAP_TOO_LARGE = re.compile(r"max_(completion_)?tokens.{0,3} is too large")
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt|flagged_input|input was flagged")


def interpret(provider: str, status: int, headers: Mapping[str, str], text: str) -> Reply | Trouble:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    if isinstance(body, list) and body:  # Gemini wraps its errors in an array.
        body = body[0]
    body = _table(body)
    choice = _table(body["choices"][0]) if isinstance(body.get("choices"), list) and body["choices"] else {}
    error = body.get("error") or choice.get("error")
    if status != 200:
        return _error(provider, status, headers, error or body or text)
    if error:
        code = _table(error).get("code")
        return _error(provider, code if isinstance(code, int) and code >= 400 else 500, headers, error)
    reply = _message(body) if provider == "anthropic" else _completion(body, choice)
    return reply or Trouble(Kind.BROKEN, "The endpoint answered 200, but with no finished reply from a model.")


def _error(provider: str, status: int, headers: Mapping[str, str], error: Any) -> Reply | Trouble:
    details = _table(error)
    said = str(details.get("message") or error)
    if upstream := _table(details.get("metadata")).get("raw"):  # OpenRouter's own message says next to nothing.
        said = f"{said}: {upstream}"
    message = f"HTTP {status}: {said}" if said else f"HTTP {status}"
    clues = " ".join(str(details.get(name, "")) for name in ("type", "code", "status", "details")) + said[:2000]
    clues, wait = clues.lower(), _wait(headers)

    if status == 401 or _BAD_KEY.search(clues):
        return Trouble(Kind.KEY, message)
    if status == 402 or _NO_MONEY.search(clues) or (provider == "anthropic" and status == 429 and wait is None):
        return Trouble(Kind.MONEY, message)
    if status == 429:
        if "request too large" in clues:  # Larger than the whole limit per minute, so no wait would let it through.
            return Trouble(Kind.REJECTED, message)
        return Trouble(Kind.BUSY, message, wait, rate_limit=True)
    if status in (400, 413, 422, 500) and _TOO_LONG.search(clues) and not _CAP_TOO_LARGE.search(clues):
        return Reply(said).failed("too_long")
    if status == 400 and "output limit was reached" in clues:  # All of it went on hidden reasoning.
        return Reply(said).failed("cut_off")
    moderated = status == 403 and "reasons" in _table(details.get("metadata"))
    if moderated or (status in (400, 403) and _FILTERED.search(clues)):
        return Reply(said).failed("filtered")
    if status in (503, 529):
        return Trouble(Kind.BUSY, message, wait)
    if status >= 500 or status in (408, 409, 425):
        return Trouble(Kind.BROKEN, message, wait)
    return Trouble(Kind.REJECTED, message)


def _completion(body: dict[str, Any], choice: dict[str, Any]) -> Reply | None:
    message, usage = _table(choice.get("message")), _table(body.get("usage"))
    tokens_in = _count(usage, "prompt_tokens")
    # Gemini counts thinking in the total alone.
    tokens_out = max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - tokens_in)
    reply = Reply(
        _text(message.get("content")), served_model=_text(body.get("model")), tokens_in=tokens_in, tokens_out=tokens_out
    )
    finish = _text(choice.get("finish_reason")).lower()
    if finish in ("length", "max_tokens", "model_length"):
        return reply.failed("cut_off")
    if finish.startswith(("content_filter", "safety")):
        return reply.failed("filtered")
    if refusal := _text(message.get("refusal")):
        reply.reply = refusal
        return reply.failed("refused")
    if not message or finish in ("error", "abort", "insufficient_system_resource") or not (finish or reply.reply):
        return None
    return reply


def _message(body: dict[str, Any]) -> Reply | None:
    usage = _table(body.get("usage"))
    reply = Reply(
        _text(body.get("content")),
        served_model=_text(body.get("model")),
        tokens_in=sum(_count(usage, f"{kind}input_tokens") for kind in ("", "cache_read_", "cache_creation_")),
        tokens_out=_count(usage, "output_tokens"),
    )
    match body.get("stop_reason"):
        case "end_turn":
            return reply
        case "refusal":
            return reply.failed("refused")
        case "max_tokens":
            return reply.failed("cut_off")
        case "model_context_window_exceeded":
            return reply.failed("too_long")
        case "stop_sequence" | "tool_use":
            return reply.failed("unreadable", "The model stopped before the end of its turn.")
    return None


def _wait(headers: Mapping[str, str]) -> float | None:
    seconds = math.nan
    with suppress(KeyError, ValueError):
        seconds = parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    for name, unit in (("retry-after", 1), ("retry-after-ms", 0.001)):
        with suppress(KeyError, ValueError):
            seconds = float(headers[name]) * unit
    return max(seconds, 0) if math.isfinite(seconds) else None


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(content: Any) -> str:
    """A string, or the text blocks of a list, which leaves thinking blocks out."""
    if isinstance(content, list):
        return "".join(_text(block.get("text")) for block in map(_table, content) if block.get("type") == "text")
    return content if isinstance(content, str) else ""


def _count(usage: dict[str, Any], name: str) -> int:
    count = usage.get(name)
    return count if isinstance(count, int) and 0 < count < 10**9 else 0
