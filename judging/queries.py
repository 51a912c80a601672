"""Reading runs, and trying a judge. Who may see what is decided by the caller."""

import asyncio
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from statistics import fmean
from typing import Any

from django.db.models import Q, QuerySet

from blindcheck.combine import Judgement, Verdict, combine, total_cost
from blindcheck.errors import BadInput
from blindcheck.judges import Answer, JudgeConfig
from judging import answers, prices, slots
from judging.caps import Caps
from judging.ledger import REPLY_COLUMNS
from judging.models import Call, Endpoint, Judge, Run, RunItem
from judging.policy import advice
from judging.prompts import Prompt, build, made_up_item, shown
from judging.providers import Client, request_body
from judging.responses import Reply, Trouble

PAGE = 500
TRY_SECONDS = 90


@dataclass(frozen=True)
class Progress:
    """Holds no verdict. `failed_calls`, `stuck_items` and a pause of the kind "stuck" are counts of failures."""

    state: str
    items_done: int
    items_total: int
    calls_done: int
    calls_total: int
    failed_calls: int
    stuck_items: int
    calls_paid: int
    tokens_in: int
    tokens_out: int
    usd: float | None  # None when any call's price is unknown.
    seconds_left: float | None
    waiting: str  # Why a running run is slow just now.
    pause_kind: str
    pause_reason: str  # Why it is paused, and what to do.
    caps: Caps
    failures_open: bool = False  # Too many calls failed, and nobody has yet chosen to retry them or to go on.

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out

    @property
    def finished(self) -> bool:
        """Every item given so far is judged."""
        return self.calls_done == self.calls_total and not self.failures_open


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


@dataclass(frozen=True)
class Outcomes:
    """Judgements with no reasons or replies. Items that came out alike share one, so the totals stand beside them.

    The totals are of all calls on these items, whichever questions they answered.
    """

    judgements: dict[str, Judgement]
    served_models: set[str]
    usd: float | None
    tokens_in: int
    tokens_out: int
    calls: int


def progress(run: Run) -> Progress:
    run = Run.objects.get(pk=run.pk)
    left = run.calls_total - run.calls_done
    moving = run.state == Run.State.RUNNING and left > 0
    # While failures may yet be retried, the items that they belong to are not done. There are at least this many.
    in_doubt = math.ceil(run.calls_failed * run.items_total / run.calls_total) if run.failures_question else 0
    return Progress(
        state=run.state,
        items_done=max(0, run.items_done - in_doubt),
        items_total=run.items_total,
        calls_done=run.calls_done,
        calls_total=run.calls_total,
        failed_calls=run.calls_failed,
        stuck_items=run.calls.filter(state=Call.State.STUCK).values("item_id").distinct().count() if left else 0,
        calls_paid=run.calls_paid,
        tokens_in=run.tokens_in,
        tokens_out=run.tokens_out,
        usd=None if run.calls_unpriced else run.usd,
        seconds_left=left / run.rate if moving and run.rate and not run.waiting else None,
        waiting=run.waiting if moving else "",
        pause_kind=run.pause_kind,
        pause_reason=run.pause_reason,
        caps=run.caps,
        failures_open=bool(run.failures_question),
    )


def stuck_items(run: Run, limit: int = 20) -> dict[str, str]:
    """The endpoint's last error, by item id."""
    return dict(run.calls.filter(state=Call.State.STUCK).order_by("pk").values_list("item__name", "error")[:limit])


def judgements(run: Run, item_ids: Iterable[str] | None = None, question: str | None = None) -> dict[str, Judgement]:
    """By item id, for finished items only. With no `question`, on the first."""
    name = _name(run, question)
    return {item_id: judged[name] for item_id, judged in by_question(run, item_ids).items()}


def by_question(run: Run, item_ids: Iterable[str] | None = None) -> dict[str, dict[str, Judgement]]:
    """By item id and then by question, for finished items only."""
    if item_ids is None:
        return dict(stream_by_question(run))
    run, wanted = _current(run), iter(item_ids)
    found: dict[str, dict[str, Judgement]] = {}
    while names := list(islice(wanted, PAGE)):
        items = _items(run).filter(name__in=names)
        found.update(_judge(run, dict(sorted(items.values_list("pk", "name")))))
    return found


def outcomes(run: Run, item_ids: Sequence[str], question: str | None = None) -> Outcomes | None:
    """Several times faster than `judgements`. None until these items are finished, and while failures are in doubt."""
    run = _current(run)
    if run.failures_question:
        return None
    rows: list[tuple[Any, ...]] = []
    said: dict[str, list[tuple[int, int, str]]] = {}
    columns = ("upload", "state", "order", "draw", "value", "served_model", "usd", "tokens_in", "tokens_out")
    for start in range(0, len(item_ids), PAGE):
        items = _items(run).filter(name__in=item_ids[start : start + PAGE])
        for name, upload, state, *call in items.values_list("name", *(f"calls__{column}" for column in columns)):
            calls = said.setdefault(name, [])
            if upload and upload > run.uploads:
                continue
            if state == Call.State.DONE:
                calls.append(tuple(call[:3]))
                rows.append(tuple(call[3:]))
            elif state is not None:  # An item that imported verdicts leave out has no calls.
                return None
    if len(said) < len(item_ids):
        return None
    config, width = run.judge.settings, _questions_per_call(run.judge)
    place = config.place_of(question)
    listed = _listed(run, place)
    if width > 1:
        split = cache(lambda value: answers.split_value(value, width)[place])
        said = {name: [(order, draw, split(value)) for order, draw, value in calls] for name, calls in said.items()}
    elif config.several:
        first = slots.slot(place, 0)
        own = range(first, slots.slot(place + 1, 0))
        said = {name: [(o, s - first, value) for o, s, value in calls if s in own] for name, calls in said.items()}

    @cache
    def judgement(*calls: tuple[int, int, str]) -> Judgement:
        return combine((Verdict(o, d, value or None, listed.get(o, ())) for o, d, value in calls), run.orders)

    models, prices, tokens_in, tokens_out = zip(*rows, strict=True) if rows else [()] * 4
    return Outcomes(
        judgements={name: judgement(*sorted(calls)) for name, calls in said.items()},
        served_models=set(models) - {""},
        usd=None if None in prices else sum(prices),
        tokens_in=sum(tokens_in),
        tokens_out=sum(tokens_out),
        calls=len(rows),
    )


def stream_judgements(run: Run, question: str | None = None) -> Iterator[tuple[str, Judgement]]:
    name = _name(run, question)
    return ((item_id, judged[name]) for item_id, judged in stream_by_question(run))


def stream_by_question(run: Run) -> Iterator[tuple[str, dict[str, Judgement]]]:
    """The finished items in the order in which they were given, in flat memory."""
    run, last = _current(run), 0
    items = _items(run).order_by("pk")
    while names := dict(items.filter(pk__gt=last).values_list("pk", "name")[:PAGE]):
        yield from _judge(run, names)
        last = max(names)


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
        for each, value, answer in _split(place, width, answers.stored_value(config, 1, place, result), result):
            verdicts[config.asked[each].name] = _verdict(1, 0, value, shown(config, 1, each), answer, result, width > 1)
    return verdicts


def _name(run: Run, question: str | None) -> str:
    config = run.judge.settings
    return config.asked[config.place_of(question)].name


def _questions_per_call(judge: Judge) -> int:
    """An uploaded verdict is always a row of its own."""
    return len(judge.settings.asked) if judge.settings.asks_together and not judge.imported else 1


def _current(run: Run) -> Run:
    return Run.objects.select_related("judge").get(pk=run.pk)


def _not_being_uploaded(run: Run) -> Q:
    return Q(upload=None) | Q(upload__lte=run.uploads)


def _items(run: Run) -> QuerySet[RunItem]:
    return RunItem.objects.filter(_not_being_uploaded(run), run=run)


def _listed(run: Run, place: int) -> dict[int, tuple[str, ...]]:
    """What each order listed, which nobody knows of imported verdicts."""
    config = run.judge.settings
    return {} if run.judge.imported else {order + 1: shown(config, order + 1, place) for order in range(config.orders)}


def _judge(run: Run, names: dict[int, str]) -> Iterator[tuple[str, dict[str, Judgement]]]:
    asked, width = run.judge.settings.asked, _questions_per_call(run.judge)
    listed = [_listed(run, place) for place in range(len(asked))]
    verdicts: dict[int, list[list[Verdict]]] = {pk: [[] for _ in asked] for pk in names}
    unfinished = set()
    calls = Call.objects.filter(_not_being_uploaded(run), item__in=names).order_by("item_id", "order", "draw")
    for item, state, order, slot, stored, *columns in calls.values_list(
        "item_id", "state", "order", "draw", "value", *REPLY_COLUMNS
    ):
        if state != Call.State.DONE:
            unfinished.add(item)
            continue
        (first, draw), reply = slots.place_and_draw(slot), Reply(*columns)
        for place, value, answer in _split(first, width, stored, reply):
            verdict = _verdict(order, draw, value, listed[place].get(order, ()), answer, reply, width > 1)
            verdicts[item][place].append(verdict)
    for pk, name in names.items():
        if pk not in unfinished:
            yield name, {one.name: combine(own, run.orders) for one, own in zip(asked, verdicts[pk], strict=True)}


def _split(first: int, width: int, value: str, reply: Reply) -> Iterator[tuple[int, str, Answer]]:
    """The place, the value and the answer of each of the `width` questions that a call answered."""
    places = range(first, first + width)
    return zip(places, answers.split_value(value, width), answers.split_reply(reply, width), strict=True)


def _verdict(
    order: int, draw: int, value: str, listed: tuple[str, ...], answer: Answer, reply: Reply, shared: bool
) -> Verdict:
    return Verdict(
        order,
        draw,
        value or None,
        listed,
        verdict=answer.verdict or None,
        reason=answer.reason,
        failure=None if value else reply.failure or None,
        error=answer.error or None,
        reply=reply.reply,
        served_model=reply.served_model,
        tokens_in=reply.tokens_in,
        tokens_out=reply.tokens_out,
        usd=reply.usd,
        shared=shared,
    )
