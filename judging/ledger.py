"""The run loop's writes. Rows are always locked in one order: endpoint, run, calls.

Statements that run for every reply are plain SQL, because building them with the ORM takes longer than the call's own
work.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

from django.db import connections
from django.db.models import F, Q, QuerySet

from judging import failure_counts
from judging.caps import Usage
from judging.models import DATABASE, Call, Run
from judging.responses import Reply

REPLY_COLUMNS = [field.name for field in fields(Reply) if not field.kw_only]
_reply_values = attrgetter(*REPLY_COLUMNS)


class Done(NamedTuple):
    call_id: int
    item_id: int
    request_hash: str
    value: str
    reply: Reply


def due_runs() -> QuerySet[Run]:
    wanted = Q(judge__endpoint__command_line=False) | Q(foreground_until__gt=time.time())
    return Run.objects.filter(wanted, state=Run.State.RUNNING, calls_done__lt=F("calls_total"))


def take_back_calls(endpoint_id: int) -> None:
    """Makes due again the calls that the endpoint's last batch left leased."""
    unfinished = Run.objects.filter(judge__endpoint=endpoint_id, calls_done__lt=F("calls_total"))
    for run_id in unfinished.order_by("pk").select_for_update(of=["self"], no_key=True).values_list("pk", flat=True):
        Call.objects.filter(run=run_id, state=Call.State.LEASED).update(state=Call.State.DUE)


def lock(run_id: int) -> Run:
    return Run.objects.select_for_update(no_key=True).get(pk=run_id)


def pause(runs: QuerySet[Run], kind: str, reason: str) -> None:
    runs.filter(state=Run.State.RUNNING).update(
        state=Run.State.PAUSED, pause_kind=kind, pause_reason=reason, paused_at=time.time(), waiting=""
    )


def resume(runs: QuerySet[Run]) -> None:
    """A run whose failures still wait for a person's choice stays paused, for that reason."""
    paused = runs.filter(state=Run.State.PAUSED)
    paused.filter(failures_question="").update(state=Run.State.RUNNING, pause_kind="", pause_reason="")
    undecided = paused.exclude(failures_question="").exclude(pause_kind=Run.Pause.FAILURES)
    undecided.update(pause_kind=Run.Pause.FAILURES, pause_reason=F("failures_question"))


def pause_if_too_many_failed(run_id: int, calls_per_item: int) -> bool:
    """Says whether it did. Call it in the transaction that stores the calls, so that the run never looks finished."""
    row = Run.objects.filter(pk=run_id)
    run = row.exclude(state=Run.State.CANCELLED).filter(failures_question="").first()
    if run is None:
        return False
    question = failure_counts.why_too_many(run, calls_per_item)
    if not question:
        return False
    row.update(failures_question=question, reuses_failures=False)
    pause(row, Run.Pause.FAILURES, question)
    return True


def set_state(call_ids: Sequence[int], state: int) -> None:
    execute_many("UPDATE judging_call SET state = %s WHERE id = %s", [(int(state), pk) for pk in call_ids])


def reusable(request_hashes: Iterable[str], run: Run) -> dict[str, Reply]:
    """Failed replies are reused too, or asking again would hide them, unless either run's failures were in doubt."""
    usable = Q(failure="") | Q(run__reuses_failures=True) if run.reuses_failures else Q(failure="")
    calls = Call.objects.filter(usable, request_hash__in=set(request_hashes))
    if run.served_models:
        calls = calls.filter(served_model__in=[*run.served_models, ""])
    return {row[0]: Reply(*row[1:]) for row in calls.values_list("request_hash", *REPLY_COLUMNS).iterator()}


def account(run_id: int, *, hold: Usage | None = None, free: Usage | None = None, paid: Sequence[Reply] = ()) -> bool:
    """Sets usage aside, frees it, and adds what replies cost. It locks the run, and says whether it still exists."""
    hold, free = hold or Usage(), free or Usage()
    changes = {
        "held_calls": hold.calls - free.calls,
        "held_tokens": hold.tokens - free.tokens,
        "held_usd": hold.usd - free.usd,
        "calls_paid": len(paid),
        "calls_unpriced": sum(reply.usd is None for reply in paid),
        "tokens_in": sum(reply.tokens_in for reply in paid),
        "tokens_out": sum(reply.tokens_out for reply in paid),
        "usd": sum(reply.usd or 0 for reply in paid),
    }
    return _add(run_id, changes)


def store(run_id: int, calls: Sequence[Done]) -> None:
    if not calls:
        return
    columns = ", ".join(f"{column} = %s" for column in ("state", "request_hash", "value", *REPLY_COLUMNS))
    state = Call.State.DONE.value
    rows = [(state, call.request_hash, call.value, *_reply_values(call.reply), call.call_id) for call in calls]
    execute_many(f"UPDATE judging_call SET {columns} WHERE id = %s", rows)
    failed = [call.call_id for call in calls if call.reply.failure]
    count_done(run_id, [call.item_id for call in calls], failed=len(failed))
    failure_counts.add(run_id, failed)


def count_done(run_id: int, item_ids: Sequence[int], *, failed: int) -> None:
    """Brings the run's counters up to date with calls that were just finished, given as one item id each."""
    items, unfinished = list(set(item_ids)), 0
    with connections[DATABASE].cursor() as cursor:
        for start in range(0, len(items), 500):
            some = items[start : start + 500]
            places = ", ".join(["%s"] * len(some))
            cursor.execute(
                f"SELECT COUNT(DISTINCT item_id) FROM judging_call WHERE item_id IN ({places}) AND state <> %s",
                [*some, Call.State.DONE.value],
            )
            unfinished += cursor.fetchone()[0]
    _add(run_id, {"calls_done": len(item_ids), "calls_failed": failed, "items_done": len(items) - unfinished})


def _add(run_id: int, changes: dict[str, Any]) -> bool:
    columns = ", ".join(f"{column} = {column} + %s" for column in changes)
    return bool(_execute(f"UPDATE judging_run SET {columns} WHERE id = %s", [*changes.values(), run_id]))


def _execute(statement: str, values: Sequence[Any]) -> int:
    with connections[DATABASE].cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.rowcount


def execute_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        with connections[DATABASE].cursor() as cursor:
            cursor.executemany(statement, rows)
