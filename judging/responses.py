"""What an endpoint's response means: the model's own reply, or trouble that says nothing about the item.

Only a `Reply` is ever stored as a verdict. policy.py decides what follows `Trouble`, for all providers alike.
"""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any

MAX_KEPT_CHARACTERS = 100_000


class Kind(StrEnum):
    BUSY = "busy"  # A rate limit or an overload.
    BROKEN = "broken"  # A server error, a lost connection, or a body that is no reply.
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    REJECTED = "rejected"  # A bad request, which may be the judge's fault or one item's.
    KEY = "key"
    MONEY = "money"
    CODE = "code"  # The team's code cannot be run as it is.


@dataclass(slots=True)
class Trouble:
    kind: Kind
    message: str
    wait: float | None = None  # Seconds, if the endpoint named them.
    rate_limit: bool = False
    billed: "Reply | None" = None  # If the model may have worked on the call: its usage, as far as that is known.


@dataclass(slots=True)
class Reply:
    """Its fields are columns of a call, but for the last two, which only decide the price."""

    reply: str = ""
    verdict: str = ""
    reason: str = ""
    failure: str = ""
    error: str = ""
    served_model: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    usd: float | None = None
    answers: str | None = None  # See answers.py.
    cache_read: int = field(default=0, kw_only=True)  # Both are parts of `tokens_in`.
    cache_written: int = field(default=0, kw_only=True)

    def failed(self, failure: str, error: str = "") -> "Reply":
        self.failure, self.error = failure, error or FAILURES[failure]
        return self


FAILURES = {
    "refused": "The model refused to judge this item.",
    "filtered": "The provider's content filter blocked this item or the reply.",
    "too_long": "The item is too long for the model's context window.",
    "cut_off": "The reply was cut off at the token limit. Raise the judge's `max_tokens`, or the model's window.",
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
    r"|longer than the (maximum model|(model's )?context) length|tokens \+ `max_new_tokens` must be"
    r"|`inputs` must have less than"
)
_CAP_TOO_LARGE = re.compile(r"max_(completion_)?tokens.{0,3} is too large")
_FILTERED = re.compile(
    r"content_filter|content filtering policy|_policy_violation|invalid_prompt|flagged_input"
    r"|input was flagged"
)
# OpenRouter's `metadata.error_type`, where it says what became of this one item.
_ERROR_TYPES = {
    "content_policy_violation": "filtered",
    "refusal": "refused",
    "context_length_exceeded": "too_long",
    "string_too_long": "too_long",
    "payload_too_large": "too_long",
    "max_tokens_exceeded": "cut_off",
}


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
    reply, finished = _message(body) if provider == "anthropic" else _completion(body, choice)
    if provider == "openrouter":
        reply.usd = _stated_cost(_table(body.get("usage")))
    if reply.failure or (finished and reply.reply.strip()):
        return reply
    what = "an empty reply, and no cause" if finished else "no finished reply from a model"
    billed = reply if finished or reply.tokens_in else None
    return Trouble(Kind.BROKEN, f"The endpoint answered 200, but with {what}.", billed=billed)


def _error(provider: str, status: int, headers: Mapping[str, str], error: Any) -> Reply | Trouble:
    details = _table(error)
    said, metadata = str(details.get("message") or error), _table(details.get("metadata"))
    if upstream := metadata.get("raw"):  # OpenRouter's own message says next to nothing.
        said = f"{said}: {upstream}"
    message = f"HTTP {status}: {said}" if said else f"HTTP {status}"
    clues = " ".join(str(details.get(name, "")) for name in ("type", "code", "status", "details")) + said[:2000]
    clues, wait = clues.lower(), _wait(headers)

    if failure := _ERROR_TYPES.get(_text(metadata.get("error_type"))):
        return Reply(said).failed(failure)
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
    moderated = status == 403 and ("reasons" in metadata or "patterns" in metadata)
    code = _text(details.get("code"))
    moderated |= status in (400, 403) and code.endswith("_policy")  # OpenAI has one such code for each safety policy.
    if moderated or (status in (400, 403) and _FILTERED.search(clues)):
        return Reply(said).failed("filtered")
    if status in (503, 529):
        return Trouble(Kind.BUSY, message, wait)
    if status >= 500 or status in (408, 409, 425):
        return Trouble(Kind.BROKEN, message, wait)
    return Trouble(Kind.REJECTED, message)


def _completion(body: dict[str, Any], choice: dict[str, Any]) -> tuple[Reply, bool]:
    """An OpenAI-style reply, and whether the model came to its end."""
    message, usage = _table(choice.get("message")), _table(body.get("usage"))
    tokens_in, cache = _count(usage, "prompt_tokens"), _table(usage.get("prompt_tokens_details"))
    reply = Reply(
        _content(message),
        served_model=_text(body.get("model")),
        tokens_in=tokens_in,
        # Gemini counts thinking in the total alone.
        tokens_out=max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - tokens_in),
        cache_read=_count(cache, "cached_tokens"),
        cache_written=_count(cache, "cache_write_tokens"),
    )
    finish = _text(choice.get("finish_reason")).lower()
    if finish in ("length", "max_tokens", "model_length"):
        reply.failed("cut_off")
    elif finish.startswith(("content_filter", "safety")):
        reply.failed("filtered")
    elif refusal := _text(message.get("refusal")):
        reply.reply = refusal
        reply.failed("refused")
    elif finish in ("tool_calls", "function_call") and not reply.reply.strip():
        reply.failed("unreadable", "The model called a tool instead of answering.")
    return reply, bool(message) and finish not in ("error", "abort", "insufficient_system_resource")


def _content(message: dict[str, Any]) -> str:
    content = _text(message.get("content"))
    if content.strip():
        return content
    # A server that waits for the end of a thinking block files the whole answer as reasoning if the model wrote none.
    # Reasoning in prose is not an answer, whatever drafts it holds.
    reasoning = _text(message.get("reasoning_content") or message.get("reasoning")).strip()
    return reasoning if reasoning.startswith(("{", "```")) and reasoning.endswith(("}", "```")) else content


def _message(body: dict[str, Any]) -> tuple[Reply, bool]:
    """A reply from Anthropic, and whether the model came to its end."""
    usage, stop = _table(body.get("usage")), body.get("stop_reason")
    read, written = _count(usage, "cache_read_input_tokens"), _count(usage, "cache_creation_input_tokens")
    reply = Reply(
        _text(body.get("content")),
        served_model=_text(body.get("model")),
        tokens_in=_count(usage, "input_tokens") + read + written,
        tokens_out=_count(usage, "output_tokens"),
        cache_read=read,
        cache_written=written,
    )
    match stop:
        case "refusal":
            reply.failed("refused")
        case "max_tokens":
            reply.failed("cut_off")
        case "model_context_window_exceeded":
            reply.failed("too_long")
        case "stop_sequence" | "tool_use":
            reply.failed("unreadable", "The model stopped before the end of its turn.")
        case "schema_enforcement_failed":
            reply.failed("unreadable", "The model's reply did not fit the schema.")
    return reply, stop == "end_turn"


def _stated_cost(usage: dict[str, Any]) -> float | None:
    """What OpenRouter charged. With the user's own provider key, that is only its fee, and the provider bills too."""
    parts = [usage.get("cost")]
    if usage.get("is_byok"):
        parts.append(_table(usage.get("cost_details")).get("upstream_inference_cost"))
    amounts = [part for part in parts if isinstance(part, int | float) and 0 <= part < 10**6]
    return float(sum(amounts)) if len(amounts) == len(parts) else None


def _wait(headers: Mapping[str, str]) -> float | None:
    seconds = math.nan
    with suppress(KeyError, ValueError):
        seconds = parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    for name, unit in (("retry-after", 1), ("retry-after-ms", 0.001)):
        with suppress(KeyError, ValueError):
            seconds = float(headers[name]) * unit
    return max(seconds, 0) if math.isfinite(seconds) else None


def storable(text: str) -> str:
    """Text that both databases can hold, cut to a length that is worth keeping."""
    return text[:MAX_KEPT_CHARACTERS].replace("\0", "\ufffd").encode(errors="replace").decode()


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
