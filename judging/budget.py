"""What a run sets aside for its calls, so that the caps hold while they are in flight.

With no `max_tokens`, nothing bounds a reply. Sending a limit anyway would make another judge: some providers size the
model's reasoning by it, and asking again after a cut would favour short replies. So a cap may be passed by one reply.
"""

import math

from judging import prices
from judging.caps import Caps, Usage
from judging.models import Run
from judging.prompts import Prompt
from judging.providers import reply_limit
from judging.responses import Reply

UNSEEN_REPLY_TOKENS = 256
RUNAWAY_REPLY_TOKENS = 32_768


class Budget:
    def __init__(self, run: Run, provider: str) -> None:
        self._run, self._provider, self._model = run, provider, run.judge.settings.model
        self._reply_limit = reply_limit(run.judge.settings, provider)

    def for_call(self, prompt: Prompt, caps: Caps) -> Usage:
        tokens_in = round(1.5 * self._run.most_tokens_in_ratio * _likely_tokens(prompt))
        tokens_out = self._reply_limit or max(UNSEEN_REPLY_TOKENS, 2 * self._run.most_tokens_out)
        return Usage(1, tokens_in + tokens_out, self._usd(caps, tokens_in, tokens_out))

    def most_in_flight(self, caps: Caps, committed: Usage) -> float:
        """How many calls may be in flight. The caps must have room for a very long reply to each of them but one."""
        if self._reply_limit:
            return math.inf
        tokens = max(RUNAWAY_REPLY_TOKENS, self._run.most_tokens_out)
        return 1 + caps.room_for(Usage(0, tokens, self._usd(caps, 0, tokens)), beside=committed)

    def learn(self, prompt: Prompt, reply: Reply) -> None:
        """Notes a call that took more than any before it, so that more is set aside for the next."""
        listed = self._highest_list_price(reply.tokens_in, reply.tokens_out) if self._run.max_usd is not None else 0
        seen = {
            "most_tokens_out": reply.tokens_out,
            "most_tokens_in_ratio": reply.tokens_in / _likely_tokens(prompt),
            "most_price_ratio": (reply.usd or 0) / listed if listed else 1,
        }
        if higher := {name: value for name, value in seen.items() if value > getattr(self._run, name)}:
            vars(self._run).update(higher)
            Run.objects.filter(pk=self._run.pk).update(**higher)

    def _usd(self, caps: Caps, tokens_in: int, tokens_out: int) -> float:
        if caps.usd is None:  # Looking a price up takes time.
            return 0
        return self._run.most_price_ratio * self._highest_list_price(tokens_in, tokens_out)

    def _highest_list_price(self, tokens_in: int, tokens_out: int) -> float:
        """Some providers charge extra for writing a prompt to their cache, and decide for themselves when to."""
        each = (
            prices.price(self._provider, self._model, tokens_in, tokens_out, 0, written) for written in (0, tokens_in)
        )
        return max(usd or 0 for usd in each)


def _likely_tokens(prompt: Prompt) -> int:
    return prices.likely_tokens(prompt.system + prompt.user)
