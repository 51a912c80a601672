"""Before a run: what a judge would be sent, what that would cost, and one live try."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from blindcheck.combine import Verdict
from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig
from judging import answers, prices
from judging.models import Endpoint
from judging.policy import advice
from judging.prompts import Prompt, build, made_up_item, shown
from judging.providers import Client, request_body
from judging.responses import Reply, Trouble

TRY_SECONDS = 90


@dataclass(frozen=True)
class Estimate:
    """From the length of the text. A reasoning model's hidden thinking comes on top."""

    calls: int
    tokens_in: int
    tokens_out: int
    usd: float | None

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out


def prompts(config: JudgeConfig, fields: Mapping[str, str] | None = None) -> list[Prompt]:
    """Exactly what is sent in each order, for these texts by column or for a made-up item."""
    texts = made_up_item(config) if fields is None else fields
    if missing := [column for column in config.fields.columns if column not in texts]:
        raise BadInput(f"The item has no column {missing[0]!r}, which the judge needs.")
    places = range(config.calls_per_draw)
    return [build(config, texts, order + 1, place) for order in range(config.orders) for place in places]


def estimate(
    config: JudgeConfig, sample_items: Iterable[Mapping[str, str]], n_items: int, provider: str = "compatible"
) -> Estimate:
    """What `n_items` like the sample's would take, if no reply could be reused."""
    sizes = [likely_tokens(config, texts) for texts in islice(sample_items, 200)]
    return estimate_for(config, sizes, n_items, provider)


def likely_tokens(config: JudgeConfig, texts: Mapping[str, str] | None) -> int:
    """Of one call's prompt: the mean, where each question has a call of its own."""
    first_order = prompts(config, texts)[: config.calls_per_draw]
    return round(fmean(prices.likely_tokens(prompt.system + prompt.user) for prompt in first_order))


def estimate_for(config: JudgeConfig, sample_tokens: Sequence[int], n_items: int, provider: str) -> Estimate:
    """The same, from the `likely_tokens` of a sample."""
    if config.code:  # What the team's code spends is not known here.
        return Estimate(n_items * config.calls_per_item, 0, 0, None)
    tokens_in = round(fmean(sample_tokens or [likely_tokens(config, None)]))
    typical = prices.TYPICAL_REPLY_TOKENS * (len(config.asked) if config.asks_together else 1)
    tokens_out = min(typical, config.max_tokens or typical)
    calls, each = n_items * config.calls_per_item, prices.price(provider, config.model, tokens_in, tokens_out)
    return Estimate(calls, calls * tokens_in, calls * tokens_out, None if each is None else calls * each)


def try_judge(config: JudgeConfig, endpoint: Endpoint, fields: Mapping[str, str] | None = None) -> Verdict:
    """What `try_questions` gives for the first question."""
    return try_questions(config, endpoint, fields)[config.asked[0].name]


def try_questions(
    config: JudgeConfig, endpoint: Endpoint, fields: Mapping[str, str] | None = None
) -> dict[str, Verdict]:
    """By question: live, in the first order, and stored nowhere. Trouble at the endpoint raises BadInput."""
    if config.code:
        raise BadInput("The server never runs a judge's code. Try it with `blindcheck judge`.")
    first_order = prompts(config, fields)[: config.calls_per_draw]

    async def ask() -> list[Reply | Trouble]:
        client = Client(endpoint, timeout=min(endpoint.timeout, TRY_SECONDS))
        places = asyncio.Semaphore(endpoint.concurrency)

        async def one(prompt: Prompt) -> Reply | Trouble:
            async with places:
                return await client.ask(config, prompt, request_body(config, endpoint.provider, prompt, 0))

        try:
            first = await one(first_order[0])  # Alone, so that a bad key costs one call.
            return [first] if isinstance(first, Trouble) else [first, *await asyncio.gather(*map(one, first_order[1:]))]
        finally:
            await client.close()

    verdicts: dict[str, Verdict] = {}
    width = len(config.asked) // config.calls_per_draw
    for place, result in enumerate(asyncio.run(ask())):
        if isinstance(result, Trouble):
            raise BadInput(advice(result))
        value = answers.stored_value(config, 1, place, result)
        for each, verdict in enumerate(answers.verdicts(1, 0, value, result, width), place):
            verdict.shown = shown(config, 1, each)
            verdicts[config.asked[each].name] = verdict
    return verdicts
