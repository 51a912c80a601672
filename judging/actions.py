"""Every write that pages, the API and commands make. They only write rows; workers do the calling."""

import json
import time
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from django.db import IntegrityError, connections, transaction
from django.db.models import F

from blindcheck import keys
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import JudgeConfig, parse_config, parse_endpoint
from blindcheck.judges.presets import PRESETS
from judging import ledger, prices
from judging.caps import Caps
from judging.imported import import_verdicts
from judging.models import DATABASE, Call, Endpoint, Judge, Run, RunItem, checked_key

__all__ = [
    "add_items",
    "cancel_run",
    "create_judge",
    "delete_endpoint",
    "delete_runs",
    "fail_stuck",
    "import_verdicts",
    "pause_run",
    "resume_run",
    "retry_failed",
    "retry_stuck",
    "save_endpoint",
    "start_run",
]

ITEMS_PER_TRANSACTION = 500  # Short transactions, so that a large handover never holds up other runs.


def save_endpoint(
    *,
    name: str,
    provider: str = "",
    base_url: str = "",
    key: str | None = None,
    api_key_env: str = "",
    concurrency: int | None = None,
    per_minute: int | None = None,
    timeout: float = 300,
    simulated: bool = False,
    command_line: bool = False,
    endpoint: Endpoint | None = None,
) -> Endpoint:
    """Adds an endpoint, or changes the one given. A `key` of None keeps the stored key, and "" removes it."""
    limits = {"concurrency": concurrency, "per_minute": per_minute, "timeout": timeout}
    given = parse_endpoint({"provider": provider, "base_url": base_url, "api_key_env": api_key_env, **limits})
    provider = given.preset_name
    base_url = given.base_url or PRESETS[provider].base_url
    if provider == "anthropic":
        base_url = base_url.removesuffix("/messages").removesuffix("/v1")  # Its SDK adds both.
    if not 1 <= len(name.strip()) <= 100:
        raise BadInput("Give the endpoint a name of at most 100 characters.")
    if not 1 <= len(base_url) <= 2000:
        raise BadInput("Give the endpoint's address (`base_url`), such as http://127.0.0.1:11434/v1.")
    if key and given.api_key_env:
        raise BadInput("Give the key or the name of its environment variable, not both.")

    values: dict[str, Any] = {**limits, "name": name.strip(), "provider": provider, "base_url": base_url}
    values |= {"api_key_env": given.api_key_env, "concurrency": given.concurrency or PRESETS[provider].concurrency}
    if key is not None or given.api_key_env:
        values["encrypted_key"] = keys.cipher().encrypt(checked_key(key.strip()).encode()).decode() if key else ""
    elif endpoint and endpoint.encrypted_key and endpoint.base_url != base_url:
        raise BadInput("Enter the key again. A stored key is never sent to a new address.")
    try:
        with transaction.atomic(DATABASE):
            if endpoint is None:
                return Endpoint.objects.create(**values, simulated=simulated, command_line=command_line)
            Endpoint.objects.filter(pk=endpoint.pk).update(**values, revision=F("revision") + 1)
    except IntegrityError:
        raise BadInput(f"There is already an endpoint named {name.strip()!r}. Choose another name.") from None
    endpoint.refresh_from_db()
    return endpoint


def delete_endpoint(endpoint: Endpoint) -> None:
    if endpoint.judges.exists():
        raise Refused("Judges use this endpoint, so it cannot be deleted. Remove its key instead.")
    endpoint.delete()


def create_judge(
    *, project_id: int | None, name: str, config: JudgeConfig, endpoint: Endpoint | None, parent: Judge | None = None
) -> Judge:
    if not 1 <= len(name.strip()) <= 200:
        raise BadInput("Give the judge a name of at most 200 characters.")
    if "\\u0000" in json.dumps([name, config.canonical()]).replace("\\\\", ""):
        raise BadInput("The judge holds a NUL character. Remove it.")
    if endpoint:
        parse_config(config.model_dump(by_alias=True))  # A judge that we run is held to more than an imported one.
        if endpoint.provider == "anthropic" and config.seed is not None:
            raise BadInput("Anthropic's API takes no `seed`. Remove it from the judge.")
    return Judge.objects.create(
        project_id=project_id,
        name=name.strip(),
        config=config.canonical(),
        hash=config.hash,
        endpoint=endpoint,
        parent=parent,
    )


def start_run(
    *, judge: Judge, key: str, caps: Caps | None = None, fresh: bool = False, served_models: Iterable[str] = ()
) -> Run:
    """The run with this key, made if need be.

    A `fresh` run reuses no other run's replies. Given `served_models`, it pauses rather than keep another's reply.
    """
    values = {"judge": judge, "orders": judge.settings.orders, "fresh": fresh, "served_models": sorted(served_models)}
    run, _ = Run.objects.get_or_create(key=key, defaults=values | _cap_columns(judge, caps or Caps()))
    if run.judge_id != judge.pk:
        raise ValueError(f"The run {key!r} belongs to another judge.")
    return run


def add_items(*, run: Run, items: Iterable[tuple[str, Mapping[str, str]]]) -> int:
    """Queues the items that the run does not have yet, in the order given, and says how many those were.

    With an imported judge, import its verdicts first: an item that has none is failed.
    """
    config, remaining, added = run.judge.settings, iter(items), 0
    slots = [(order + 1, draw) for order in range(config.orders) for draw in range(config.draws)]
    if run.judge.imported:
        slots = []
    while chunk := list(islice(remaining, ITEMS_PER_TRANSACTION)):
        with transaction.atomic(DATABASE):
            if ledger.lock(run.pk).state == Run.State.CANCELLED:
                break
            known = set(run.items.filter(name__in=[name for name, _ in chunk]).values_list("name", flat=True))
            new = {name: texts for name, texts in chunk if name not in known}
            if not new:
                continue
            rows = RunItem.objects.bulk_create(
                RunItem(run_id=run.pk, name=name, texts=_pack(config, name, texts) if slots else "{}")
                for name, texts in new.items()
            )
            with connections[DATABASE].cursor() as cursor:  # Ten times as fast as building a model for each call.
                cursor.executemany(
                    'INSERT INTO judging_call (run_id, item_id, "order", draw) VALUES (%s, %s, %s, %s)',
                    [(run.pk, row.pk, order, draw) for row in rows for order, draw in slots],
                )
            Run.objects.filter(pk=run.pk).update(
                items_total=F("items_total") + len(rows),
                items_done=F("items_done") + (0 if slots else len(rows)),
                calls_total=F("calls_total") + len(rows) * len(slots),
            )
            ledger.resume(Run.objects.filter(pk=run.pk, pause_kind=Run.Pause.STUCK))  # Stuck items hold up no others.
            added += len(rows)
    return added


def pause_run(run: Run) -> None:
    """Calls that are in flight finish and are kept."""
    why = {"pause_kind": Run.Pause.PERSON, "pause_reason": "Paused on request. Resume it to go on."}
    # Also over a pause that would end by itself.
    Run.objects.filter(pk=run.pk).exclude(state=Run.State.CANCELLED).update(
        state=Run.State.PAUSED, paused_at=time.time(), **why
    )
    run.refresh_from_db()


def resume_run(run: Run, caps: Caps | None = None) -> None:
    """`caps` replaces all three caps; None keeps them. Stuck items are tried again."""
    with transaction.atomic(DATABASE):
        if ledger.lock(run.pk).state == Run.State.CANCELLED:
            raise Refused("This run was cancelled, so it cannot be resumed.")
        if caps is not None:
            Run.objects.filter(pk=run.pk).update(**_cap_columns(run.judge, caps))
        ledger.resume(Run.objects.filter(pk=run.pk))
        retry_stuck(run)


def cancel_run(run: Run) -> None:
    """For good. What was judged is kept."""
    Run.objects.filter(pk=run.pk).update(state=Run.State.CANCELLED, pause_kind="", pause_reason="", waiting="")
    run.refresh_from_db()


def retry_stuck(run: Run) -> None:
    with transaction.atomic(DATABASE):
        ledger.lock(run.pk)
        run.calls.filter(state=Call.State.STUCK).update(state=Call.State.DUE, strikes=0, error="")
        ledger.resume(Run.objects.filter(pk=run.pk, pause_kind=Run.Pause.STUCK))
    run.refresh_from_db()


def fail_stuck(run: Run) -> None:
    """Records the stuck calls as failed. It takes a person's decision, since an error is not the model's reply."""
    with transaction.atomic(DATABASE):
        ledger.lock(run.pk)
        stuck = run.calls.filter(state=Call.State.STUCK)
        items = list(stuck.values_list("item_id", flat=True))
        stuck.update(state=Call.State.DONE, failure="stuck")
        ledger.count_done(run.pk, items, failed=len(items))
        ledger.resume(Run.objects.filter(pk=run.pk, pause_kind=Run.Pause.STUCK))
    run.refresh_from_db()


def retry_failed(run: Run) -> None:
    """Asks again where the server, not the model, failed an item: too long for its window, or given up as stuck."""
    with transaction.atomic(DATABASE):
        ledger.lock(run.pk)
        failed = run.calls.filter(state=Call.State.DONE, failure__in=["too_long", "stuck"])
        items = run.items.filter(pk__in=failed.values("item_id"))
        finished = items.exclude(calls__state__lt=Call.State.DONE).count()
        count = failed.update(state=Call.State.DUE, strikes=0)
        Run.objects.filter(pk=run.pk).update(
            items_done=F("items_done") - finished,
            calls_done=F("calls_done") - count,
            calls_failed=F("calls_failed") - count,
        )
    run.refresh_from_db()


def delete_runs(runs: Iterable[Run]) -> None:
    """Removes the runs with their texts and replies. A run that reused one of those replies has its own copy."""
    with transaction.atomic(DATABASE), connections[DATABASE].cursor() as cursor:
        for pk in sorted(run.pk for run in runs):
            if Run.objects.select_for_update().filter(pk=pk).first():
                # The ORM's cascade would first load every item into memory.
                cursor.execute("DELETE FROM judging_call WHERE run_id = %s", [pk])
                cursor.execute("DELETE FROM judging_runitem WHERE run_id = %s", [pk])
                Run.objects.filter(pk=pk).delete()
        transaction.on_commit(_empty_the_log, DATABASE, robust=True)


def _empty_the_log() -> None:
    """SQLite's write-ahead log would keep the deleted text until it happened to be overwritten."""
    connection = connections[DATABASE]
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _pack(config: JudgeConfig, name: str, texts: Mapping[str, str]) -> str:
    for column in config.fields.columns:
        if not isinstance(texts.get(column), str):
            raise BadInput(f"Item {name!r} has no text in the column {column!r}, which the judge needs.")
    return json.dumps({column: texts[column] for column in config.fields.columns}, ensure_ascii=False)


def _cap_columns(judge: Judge, caps: Caps) -> dict[str, Any]:
    model = judge.settings.model
    if caps.usd is not None and judge.endpoint and prices.price(judge.endpoint.provider, model, 1, 1) is None:
        raise BadInput(f"The price of {model!r} is unknown, so a cap on money could not hold. Cap tokens or calls.")
    return {"max_calls": caps.calls, "max_tokens": caps.tokens, "max_usd": caps.usd}
