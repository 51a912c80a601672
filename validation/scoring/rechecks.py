"""Asking a judge again about a record's items, with no cache, to see whether it has moved."""

import uuid
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from blindcheck.errors import Refused
from blindcheck.questions import NOT_APPLICABLE
from blindcheck.records.rows import Rows, coded
from blindcheck.stats import drift
from judging import actions as judging
from judging import queries
from judging.caps import Caps
from judging.models import DATABASE, Run
from validation.models import Recheck, Record
from validation.rounds import jobs, judge_supply, movements, record_status


def passes(record: Record) -> int:
    """How often each item is judged again. A judge with one draw is run twice, which measures its own noise."""
    draws = record.entrant.judge.settings.draws
    return drift.recheck_draws(draws) // draws


def usual_failures(record: Record) -> float:
    """The share of calls that failed while the record's judge was validated, on its worst question."""
    run = record.entrant.started_run
    return max(run.failed_by_question or [run.calls_failed]) / max(run.calls_done, 1)


def latest(record: Record) -> Recheck | None:
    """One that found the judge moved stands, whatever came after it."""
    shown = record.rechecks.filter(cancelled=False).order_by("pk")
    return shown.filter(moved=True).first() or shown.last()


def start(*, actor: User, record: Record) -> Recheck:
    judge, round = record.entrant.judge, record.entrant.round
    if judge.imported:
        raise Refused("This judge's verdicts were uploaded, so it cannot be asked again.")
    record_status.require_holds(record)
    with transaction.atomic(DATABASE):
        Record.objects.select_for_update(no_key=True).only("pk").get(pk=record.pk)
        if _under_way(record).exists():
            raise Refused("A re-check of this record is already under way.")
        recheck = Recheck.objects.create(record=record)
        caps, usual = Caps.of(round.design.caps), usual_failures(record)
        for _ in range(passes(record)):
            recheck.runs.add(
                judging.start_run(
                    judge=judge, key=f"recheck {uuid.uuid4()}", caps=caps, fresh=True, usual_failures=usual
                )
            )
        jobs.wake(recheck)
    audit.log(actor, round.project_id, "started a re-check of", judge.name)
    return recheck


def cancel(*, actor: User, record: Record) -> None:
    with transaction.atomic(DATABASE):
        if not (recheck := _under_way(record).select_for_update(no_key=True).first()):
            raise Refused("No re-check of this record is under way.")
        Recheck.objects.filter(pk=recheck.pk).update(cancelled=True)
        for run in recheck.runs.order_by("pk"):
            judging.cancel_run(run)
    audit.log(actor, record.entrant.round.project_id, "cancelled a re-check of", record.entrant.judge.name)


def advance(recheck: Recheck) -> jobs.Next:
    if recheck.cancelled or recheck.moved is not None:
        return jobs.Rest.FINISHED
    record, runs = recheck.record, list(recheck.runs.select_related("judge").order_by("pk"))
    sample = record.entrant.round.sample.filter(rank__lt=record.covered).order_by("rank")
    for run in runs:
        judge_supply.give_sample(run, sample.filter(rank__gte=run.items_total))
    if any(queries.progress(run).items_done < record.covered for run in runs):
        return jobs.Rest.WATCHING

    parts, asked = record.parts(), record.entrant.round.judge_questions
    found = {
        name: _compared(part, record.entrant.started_run, runs, question, among=len(parts))
        for (name, part), question in zip(parts.items(), asked, strict=True)
        if part["n"]
    }
    # The question that moved, or else the first, stands for the whole.
    name = max(found, key=lambda name: bool(found[name]["moved"]))
    result = found[name] | ({"question": name, "questions": found} if len(parts) > 1 else {})
    moved = result["moved"] or bool(result["new_models"])
    with transaction.atomic(DATABASE):
        if (
            Recheck.objects.filter(pk=recheck.pk, moved=None).update(moved=moved, result=result, cancelled=False)
            and moved
        ):
            movements.note(record.entrant.judge, "A re-check found that the judge has moved.")
    return jobs.Rest.FINISHED


def _under_way(record: Record) -> QuerySet[Recheck]:
    return record.rechecks.filter(moved=None, cancelled=False)


def _compared(part: dict[str, Any], old: Run, runs: list[Run], question: str | None, among: int) -> dict[str, Any]:
    rows = Rows(part)
    ids, answers = rows.column("id").tolist(), [*rows.classes, NOT_APPLICABLE]
    before, _ = _verdicts(old, ids, question, answers)
    again = [_verdicts(run, ids, question, answers) for run in runs]
    after = np.concatenate([codes for codes, _ in again], axis=2)
    passes = np.flatnonzero(rows.is_positive).tolist()
    found = drift.drift(before, after, passes, rows.gold, rows.design, questions=among)
    served = sorted(set().union(*(models for _, models in again)))
    new_models = [model for model in served if model not in part["served_models"]]
    return asdict(found) | {"served_models": served, "new_models": new_models}


def _verdicts(
    run: Run, ids: Sequence[str], question: str | None, answers: Sequence[str]
) -> tuple[np.ndarray, set[str]]:
    """The answers' codes as items × orders × draws, and the models that served them."""
    judgements, settings = queries.judgements(run, ids, question), run.judge.settings
    values = [verdict.value for item_id in ids for verdict in judgements[item_id].verdicts]
    served = {model for judgement in judgements.values() for model in judgement.served_models}
    return coded(values, answers).reshape(len(ids), settings.orders, settings.draws), served
