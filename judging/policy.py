"""When to send, wait, retry, set a call aside or pause: one policy for all providers. The caller gives the time."""

import random
from dataclasses import dataclass

from judging.responses import Kind, Trouble

FIRST_WAIT = 0.25
LONGEST_WAIT = 5.0
FIRST_CALL_ALONE = 5.0  # Seconds for which a run's first call goes alone, so that a bad key or setting costs one call.
PATIENCE = 60.0  # Seconds of nothing but errors, after which the run pauses.
PATIENCE_WHEN_BUSY = 120.0
PATIENCE_WHEN_NEVER_REACHED = 3.0
STRIKES = 6

_ADVICE = {
    Kind.KEY: ("The endpoint refused the key", "Correct the endpoint's key."),
    Kind.MONEY: ("The account has no credit, or has reached its spending limit", "Add credit or raise that limit."),
    Kind.REJECTED: (
        "The endpoint rejected the request",
        "Check the address, the model's name, the key's rights and the judge's settings. "
        "If it takes no JSON schema, turn structured output off in the judge (`structured_output = false` in a file).",
    ),
    Kind.UNREACHABLE: ("The endpoint cannot be reached", "Check its address, and that it is running."),
    Kind.BUSY: ("The endpoint is rate limited or overloaded", "Wait, or lower its limits."),
    Kind.TIMEOUT: ("The endpoint is too slow", "Allow it fewer calls in flight, or more seconds to reply."),
    Kind.BROKEN: ("The endpoint is failing", "Check its address and its status."),
}
_ADVICE_FOR_CODE = {
    Kind.BROKEN: "Check whatever it calls, and the key that it uses. The terminal that runs it says more.",
    Kind.TIMEOUT: "Lower `concurrency` or raise `timeout`, under [endpoint] in the judge file.",
    Kind.REJECTED: "Correct what it returns, which makes a new version of the judge.",
    Kind.CODE: "Undo the change to go on, or start again with the new code as a new judge.",
}


@dataclass(slots=True)
class CodeTrouble(Trouble):
    """Trouble in the team's own code. The message is a sentence, and holds nothing that the code said."""

    detail: str = ""  # Its traceback, or what it printed or returned. That may show a verdict.


@dataclass(frozen=True, slots=True)
class Withdrawn:
    """A call that no runner answered. It is due again, and says nothing about the code or the item."""

    maybe_made: bool  # A runner had taken it.


def describe(trouble: Trouble) -> str:
    if isinstance(trouble, CodeTrouble):
        return trouble.message
    return f"{_ADVICE[trouble.kind][0]} ({trouble.message.rstrip('.')})."


def advice(trouble: Trouble) -> str:
    cure = _ADVICE_FOR_CODE[trouble.kind] if isinstance(trouble, CodeTrouble) else _ADVICE[trouble.kind][1]
    return f"{describe(trouble)} {cure}"


def backoff(tries: int) -> float:
    return min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(tries, 10)) * random.uniform(0.75, 1)


class Throttle:
    """An endpoint's limits. The window of calls in flight halves when it says that it is busy, and then grows back."""

    def __init__(self, concurrency: int, per_minute: int | None, not_before: float = 0) -> None:
        self.concurrency = concurrency
        self.window = float(concurrency)
        self.not_before = not_before
        self._spacing = 60 / per_minute if per_minute else 0
        self._cut_at = 0.0
        self._refusals = 0

    def resize(self, concurrency: int) -> None:
        """As runners come and go."""
        self.concurrency, self.window = concurrency, float(concurrency)

    def allows(self, in_flight: int, now: float) -> bool:
        return in_flight + 1 <= self.window and now >= self.not_before

    def sent(self, now: float) -> None:
        if self._spacing:  # Evenly spaced, as providers also limit each second. A late turn may catch up a little.
            self.not_before = max(self.not_before, now - min(0.02, 5 * self._spacing)) + self._spacing

    def answered(self) -> None:
        self._refusals = 0
        self.window = min(self.concurrency, self.window + 0.25)

    def busy(self, wait: float | None, sent_at: float, now: float) -> None:
        if sent_at >= self._cut_at:  # Calls that were in flight together count as one signal.
            self._cut_at = now
            self.window = max(1, self.window / 2)
            if self._refusals and not wait:
                wait = backoff(self._refusals - 1)
            self._refusals += 1
        if wait:
            self.not_before = max(self.not_before, now + min(wait, PATIENCE_WHEN_BUSY))


@dataclass(slots=True)
class Tries:
    """One call's history of trouble."""

    strikes: int = 0
    errors: int = 0
    answers_then: int = 0
    due: float = 0

    @property
    def stuck(self) -> bool:
        return self.strikes >= STRIKES


class Health:
    """Tells an outage from an item that breaks the endpoint.

    A call earns strikes only for failing again after the endpoint has answered something else. With no such evidence
    the run is in doubt: it sends one call at a time, and every other one is a probe, about a made-up item.
    """

    def __init__(self, *, ever_answered: bool) -> None:
        self.answers = 0
        self.in_doubt = False
        self.wants_probe = False
        self.trouble: Trouble | None = None  # The latest, if nothing was answered since.
        self._ever_answered = ever_answered
        self._vouched_by_probe = False
        self._alone_until: float | None = None
        self._not_before = 0.0
        self._failing_since = 0.0
        self._errors = 0
        self._rounds = 0

    def allows(self, in_flight: int, now: float) -> bool:
        if self.in_doubt:
            return now >= self._not_before
        return self._ever_answered or not in_flight or now >= (self._alone_until or 0)

    def sent(self, now: float) -> None:
        if self._alone_until is None:
            self._alone_until = now + FIRST_CALL_ALONE
        if self.in_doubt:  # Until it comes back; but a call that hangs must not hold up the next for long.
            self._not_before = now + 2 * LONGEST_WAIT

    def answered(self, *, probe: bool) -> None:
        self.answers += 1
        self._ever_answered, self._vouched_by_probe = True, probe
        self.in_doubt = self.wants_probe = False
        self.trouble = None
        self._errors = self._rounds = 0

    def failed(self, trouble: Trouble, tries: Tries | None, sent_at: float, now: float) -> bool:
        """Notes trouble on a call, or on a probe if it has no `tries`. True means that the run must pause."""
        kind = trouble.kind
        if kind in (Kind.KEY, Kind.MONEY, Kind.CODE) or (kind == Kind.REJECTED and tries is None):
            return True
        if self.trouble is None:
            self._failing_since = now
        self.trouble = trouble
        self._errors += 1
        doubted = self.in_doubt
        if tries:
            self._judge_call(trouble, tries, now)
        if self.in_doubt and sent_at >= self._not_before - 2 * LONGEST_WAIT:
            self.wants_probe = tries is not None and (doubted or kind == Kind.REJECTED or tries.errors > 1)
            self._not_before = now + max(trouble.wait or 0, backoff(self._rounds))
            self._rounds += doubted
        patience = PATIENCE_WHEN_BUSY if kind == Kind.BUSY else PATIENCE
        if not self._ever_answered and (kind == Kind.UNREACHABLE or isinstance(trouble, CodeTrouble)):
            patience = PATIENCE_WHEN_NEVER_REACHED
        # Only a call sent after the trouble began shows that it lasts; calls can time out together.
        lasts = sent_at > self._failing_since and now - self._failing_since > patience
        return (lasts and self._errors > 2) or (trouble.wait or 0) > patience

    def _judge_call(self, trouble: Trouble, tries: Tries, now: float) -> None:
        kind = trouble.kind
        if not trouble.rate_limit:  # A rate limit is never an item's fault, and is the throttle's business.
            if tries.errors and self.answers > tries.answers_then and kind != Kind.UNREACHABLE:
                weight = {Kind.REJECTED: STRIKES, Kind.TIMEOUT: 3}.get(kind, 1)
                tries.strikes += max(weight, 3 if self._vouched_by_probe else 1)
            elif tries.errors or kind == Kind.REJECTED or self._errors >= 3:
                self.in_doubt = True
            tries.errors += 1
            tries.answers_then = self.answers
        tries.due = now + max(trouble.wait or 0, backoff(tries.strikes))
