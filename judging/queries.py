"""Reading runs, and trying a judge. Who may see what is decided by the caller."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from accounts.lookups import Among
from blindcheck.combine import Judgement, Verdict, combine
from judging import answers, slots
from judging.caps import Caps
from judging.ledger import REPLY_COLUMNS
from judging.lines import output_line
from judging.models import Call, Judge, Run, RunItem
from judging.prompts import shown
from judging.responses import Reply
from judging.trials import Estimate, estimate, estimate_for, likely_tokens, prompts, try_judge, try_questions

__all__ = [
    "Estimate",
    "Outcomes",
    "Progress",
    "by_question",
    "estimate",
    "estimate_for",
    "judgements",
    "likely_tokens",
    "outcomes",
    "output_line",
    "progress",
    "prompts",
    "stream_by_question",
    "stream_judgements",
    "stuck_items",
    "try_judge",
    "try_questions",
]

PAGE = 500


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
        items = _items(run).filter(Among("name", names))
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
    done = Call.State.DONE.value
    for start in range(0, len(item_ids), PAGE):
        items = _items(run).filter(Among("name", item_ids[start : start + PAGE]))
        for row in items.values_list("name", *(f"calls__{column}" for column in columns)):
            name, upload, state = row[:3]
            calls = said.setdefault(name, [])
            if upload and upload > run.uploads:
                continue
            if state == done:
                calls.append(row[3:6])
                rows.append(row)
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

    models, prices, tokens_in, tokens_out = ([row[column] for row in rows] for column in range(6, 10))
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
    calls = Call.objects.filter(_not_being_uploaded(run), Among("item", names)).order_by("item_id", "order", "draw")
    for item, state, order, slot, stored, *columns in calls.values_list(
        "item_id", "state", "order", "draw", "value", *REPLY_COLUMNS
    ):
        if state != Call.State.DONE:
            unfinished.add(item)
            continue
        first, draw = slots.place_and_draw(slot)
        for place, verdict in enumerate(answers.verdicts(order, draw, stored, Reply(*columns), width), first):
            verdict.shown = listed[place].get(order, ())
            verdicts[item][place].append(verdict)
    for pk, name in names.items():
        if pk not in unfinished:
            yield name, {one.name: combine(own, run.orders) for one, own in zip(asked, verdicts[pk], strict=True)}
