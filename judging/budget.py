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


class Reserves:
    def __init__(self, run: Run, provider: str) -> None:
        self._run, self._provider, self._model = run, provider, run.judge.settings.model
        self._reply_limit = reply_limit(run.judge.settings, provider)

    def for_call(self, prompt: Prompt, caps: Caps) -> Usage:
        tokens_in = round(1.5 * self._run.most_tokens_in_ratio * _likely_tokens(prompt))
        tokens_out = self._reply_limit or max(UNSEEN_REPLY_TOKENS, 2 * self._run.most_tokens_out)
        return Usage(1, tokens_in + tokens_out, self._usd(caps, tokens_in, tokens_out))

    def most_in_flight(self, caps: Caps, committed: Usage) -> float:
        """So many that the caps would hold if all but one of their replies ran away."""
        if self._reply_limit:
            return math.inf
        tokens = max(RUNAWAY_REPLY_TOKENS, self._run.most_tokens_out)
        return 1 + caps.room_for(Usage(0, tokens, self._usd(caps, 0, tokens)), beside=committed)

    def learn(self, prompt: Prompt, reply: Reply) -> None:
        run = self._run
        out = max(run.most_tokens_out, reply.tokens_out)
        ratio = max(run.most_tokens_in_ratio, reply.tokens_in / _likely_tokens(prompt))
        if (out, ratio) != (run.most_tokens_out, run.most_tokens_in_ratio):
            run.most_tokens_out, run.most_tokens_in_ratio = out, ratio
            Run.objects.filter(pk=run.pk).update(most_tokens_out=out, most_tokens_in_ratio=ratio)

    def _usd(self, caps: Caps, tokens_in: int, tokens_out: int) -> float:
        if caps.usd is None:  # Looking a price up takes time.
            return 0
        return prices.price(self._provider, self._model, tokens_in, tokens_out) or 0


def _likely_tokens(prompt: Prompt) -> int:
    return prices.likely_tokens(prompt.system + prompt.user)
