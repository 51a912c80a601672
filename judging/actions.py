"""Every write that pages, the API and commands make. They only write rows; workers do the calling."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Greatest

from blindcheck.errors import BadInput, Refused
from blindcheck.judges import JudgeConfig, parse_config
from blindcheck.judges.presets import PRESETS
from judging import failure_counts, ledger, prices, sizes, slots
from judging.caps import Caps
from judging.deleting import delete_runs
from judging.endpoints import delete_endpoint, save_endpoint, switch_endpoint
from judging.imported import import_verdicts
from judging.models import CODE, DATABASE, Call, Endpoint, Judge, Run, RunItem

__all__ = [
    "accept_failures",
    "add_items",
    "cancel_run",
    "create_judge",
    "delete_endpoint",
    "delete_runs",
    "fail_stuck",
    "import_verdicts",
    "pause_run",
    "require_caps_can_hold",
    "resume_run",
    "retry_failed",
    "retry_stuck",
    "save_endpoint",
    "start_run",
    "switch_endpoint",
]

ITEMS_PER_TRANSACTION = 500  # Short transactions, so that adding many items never holds up other runs.


def create_judge(
    *, project_id: int | None, name: str, config: JudgeConfig, endpoint: Endpoint | None, parent: Judge | None = None
) -> Judge:
    if not 1 <= len(name.strip()) <= 200:
        raise BadInput("Give the judge a name of at most 200 characters.")
    if "\\u0000" in json.dumps([name, config.canonical()]).replace("\\\\", ""):
        raise BadInput("The judge holds a NUL character. Remove it.")
    config.check_size()
    if endpoint:
        parse_config(config.model_dump(by_alias=True))  # A judge that we run is held to more than an imported one.
        if bool(config.code) != (endpoint.provider == CODE):
            raise BadInput("A [code] judge is answered by `blindcheck run`, and any other by a model endpoint.")
        if config.seed is not None and not (preset := PRESETS[endpoint.provider]).takes_seed:
            raise BadInput(f"{preset.label}'s API takes no seed. Remove it from the judge.")
    return Judge.objects.create(
        project_id=project_id,
        name=name.strip(),
        config=config.canonical(),
        hash=config.hash,
        endpoint=endpoint,
        parent=parent,
    )


def start_run(
    *,
    judge: Judge,
    key: str,
    caps: Caps | None = None,
    fresh: bool = False,
    served_models: Iterable[str] = (),
    usual_failures: float | None = None,
    dataset_id: int | None = None,
) -> Run:
    """The run with this key, made if need be.

    A `fresh` run reuses no other run's replies. Given `served_models`, it pauses rather than keep another's reply.
    It also pauses when far more of its calls fail than `usual_failures`, the share in the judge's record.
    A run of uploaded verdicts has the `dataset_id` of the items that they are about.
    """
    if usual_failures is not None and not 0 <= usual_failures <= 1:
        raise ValueError("`usual_failures` is a share, from 0 to 1.")
    values = {"judge": judge, "orders": judge.settings.orders, "fresh": fresh, "served_models": sorted(served_models)}
    values |= {"usual_failures": usual_failures, "dataset_id": dataset_id}
    if judge.settings.several:
        values["failed_by_question"] = [0] * len(judge.settings.asked)
    run, _ = Run.objects.get_or_create(key=key, defaults=values | _cap_columns(judge, caps or Caps()))
    if run.judge_id != judge.pk:
        raise ValueError(f"The run {key!r} belongs to another judge.")
    return run


def add_items(*, run: Run, items: Iterable[tuple[str, Mapping[str, str]]]) -> int:
    """Queues the items that the run does not have yet, in the order given, and says how many those were.

    With an imported judge, import its verdicts first: an item that has none is failed.
    """
    config, added = run.judge.settings, 0
    draws = [slots.slot(place, draw) for place in range(config.calls_per_draw) for draw in range(config.draws)]
    calls = [] if run.judge.imported else [(order + 1, slot) for order in range(config.orders) for slot in draws]
    packed = ((name, _pack(config, name, texts) if calls else "{}") for name, texts in items)
    for chunk in sizes.chunks(packed, lambda item: len(item[1]) + len(calls) * sizes.PER_ROW, ITEMS_PER_TRANSACTION):
        with transaction.atomic(DATABASE):
            current = ledger.lock(run.pk)
            if current.state == Run.State.CANCELLED:
                break
            added += _add_chunk(current, dict(chunk), calls)
    return added


def _add_chunk(run: Run, texts: dict[str, str], calls: list[tuple[int, int]]) -> int:
    stored = RunItem.objects.filter(run=run, name__in=list(texts))
    known = set(stored.values_list("name", flat=True))
    # An item that only an unfinished upload has added must stay even if that upload fails.
    taken_over = stored.filter(upload__gt=run.uploads).update(upload=None) if run.uploading else 0
    rows = RunItem.objects.bulk_create(
        RunItem(run=run, name=name, texts=texts[name]) for name in texts if name not in known
    )
    if not (added := len(rows) + taken_over):
        return 0
    ledger.execute_many(  # Ten times as fast as building a model for each call.
        'INSERT INTO judging_call (run_id, item_id, "order", draw) VALUES (%s, %s, %s, %s)',
        [(run.pk, row.pk, order, slot) for row in rows for order, slot in calls],
    )
    Run.objects.filter(pk=run.pk).update(
        items_total=F("items_total") + added,
        items_done=F("items_done") + (0 if calls else added),
        calls_total=F("calls_total") + added * len(calls),
        largest_item=Greatest("largest_item", max(map(len, texts.values()))),
    )
    if run.pause_kind == Run.Pause.STUCK:  # Stuck items hold up no others.
        ledger.resume(Run.objects.filter(pk=run.pk))
    return added


def pause_run(run: Run) -> None:
    """Calls that are in flight finish and are kept."""
    why = {"pause_kind": Run.Pause.PERSON, "pause_reason": "Paused on request. Resume it to go on."}
    # Also over a pause that would end by itself.
    row = Run.objects.filter(pk=run.pk).exclude(state=Run.State.CANCELLED).exclude(pause_kind=Run.Pause.PERSON)
    row.update(state=Run.State.PAUSED, paused_at=time.time(), **why)
    run.refresh_from_db()


def resume_run(run: Run, caps: Caps | None = None) -> None:
    """`caps` replaces all three caps; None keeps them. Stuck items are tried again.

    A run with too many failures stays paused until `retry_failed` or `accept_failures`.
    """
    with transaction.atomic(DATABASE):
        if ledger.lock(run.pk).state == Run.State.CANCELLED:
            raise Refused("This run was cancelled, so it cannot be resumed.")
        if caps is not None:
            Run.objects.filter(pk=run.pk).update(**_cap_columns(run.judge, caps))
        ledger.resume(Run.objects.filter(pk=run.pk))
        retry_stuck(run)


def cancel_run(run: Run) -> None:
    """For good. What was judged is kept."""
    row = Run.objects.filter(pk=run.pk).exclude(state=Run.State.CANCELLED)
    row.update(state=Run.State.CANCELLED, pause_kind="", pause_reason="", waiting="")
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
        items = dict(stuck.values_list("pk", "item_id"))
        stuck.update(state=Call.State.DONE, failure="stuck", value="", answers=None)
        ledger.count_done(run.pk, list(items.values()), failed=len(items))
        failure_counts.add(run.pk, list(items))
        if items:
            failure_counts.accept(run.pk)
        ledger.resume(Run.objects.filter(pk=run.pk, pause_kind=Run.Pause.STUCK))
    run.refresh_from_db()


def retry_failed(run: Run) -> None:
    """Asks again about every failed call if there were too many, and resumes the run.

    Otherwise it asks only where the server, not the model, failed an item: too long for its window, or given up as
    stuck. Asking again about the model's own failures would make the judge look better than it is.
    """
    with transaction.atomic(DATABASE):
        current = ledger.lock(run.pk)
        failed = run.calls.filter(state=Call.State.DONE).exclude(failure="")
        if not current.failures_question:
            failed = failed.filter(failure__in=["too_long", "stuck"])
        items = run.items.filter(pk__in=failed.values("item_id"))
        finished = items.exclude(calls__state__lt=Call.State.DONE).count()
        count = failed.update(state=Call.State.DUE, strikes=0, request_hash="")
        Run.objects.filter(pk=run.pk).update(
            items_done=F("items_done") - finished,
            calls_done=F("calls_done") - count,
            calls_failed=F("calls_failed") - count,
        )
        failure_counts.count_again(current)
        if current.failures_question:
            Run.objects.filter(pk=run.pk).update(accepted_failures=0, accepted_by_question=None)
            _close_the_question(run)
    run.refresh_from_db()


def accept_failures(run: Run) -> None:
    """Goes on after too many failures, which then count as the judge's. It pauses again if their share rises far."""
    with transaction.atomic(DATABASE):
        if ledger.lock(run.pk).failures_question:
            failure_counts.accept(run.pk)
            _close_the_question(run)
    run.refresh_from_db()


def _close_the_question(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(failures_question="")
    ledger.resume(Run.objects.filter(pk=run.pk, pause_kind=Run.Pause.FAILURES))


def _pack(config: JudgeConfig, name: str, texts: Mapping[str, str]) -> str:
    for column in config.fields.columns:
        if not isinstance(texts.get(column), str):
            raise BadInput(f"Item {name!r} has no text in the column {column!r}, which the judge needs.")
    return json.dumps({column: texts[column] for column in config.fields.columns}, ensure_ascii=False)


def require_caps_can_hold(judge: Judge, caps: Caps) -> None:
    model = judge.settings.model
    if judge.runs_code and caps.depend_on_replies:
        raise BadInput("A [code] judge makes its own requests, so a cap on tokens or money could not hold. Cap calls.")
    if caps.usd is not None and judge.endpoint and prices.price(judge.endpoint.provider, model, 1, 1) is None:
        raise BadInput(f"The price of {model!r} is unknown, so a cap on money could not hold. Cap tokens or calls.")


def _cap_columns(judge: Judge, caps: Caps) -> dict[str, Any]:
    require_caps_can_hold(judge, caps)
    return {"max_calls": caps.calls, "max_tokens": caps.tokens, "max_usd": caps.usd}
