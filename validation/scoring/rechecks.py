"""Asking a judge again about a record's items, with no cache, to see whether it has moved."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from django.db import transaction

from accounts import audit
from accounts.models import User
from blindcheck.errors import Refused
from blindcheck.records.rows import Rows, coded
from blindcheck.stats import drift
from judging import actions as judging
from judging import queries
from judging.caps import Caps
from judging.models import DATABASE, Run
from validation.models import Drift, Recheck, Record
from validation.rounds import jobs, judge_supply


def passes(record: Record) -> int:
    """How often each item is judged again. A judge with one draw is run twice, which measures its own noise."""
    draws = record.entrant.judge.settings.draws
    return drift.recheck_draws(draws) // draws


def start(*, actor: User, record: Record) -> Recheck:
    judge, validation = record.entrant.judge, record.entrant.validation
    if judge.imported:
        raise Refused("This judge's verdicts were imported, so it cannot be asked again.")
    with transaction.atomic(DATABASE):
        Record.objects.select_for_update().only("pk").get(pk=record.pk)
        if record.rechecks.filter(moved=None).exists():
            raise Refused("A re-check of this record is already under way.")
        recheck = Recheck.objects.create(record=record)
        for _ in range(passes(record)):
            key = f"recheck {uuid.uuid4()}"
            recheck.runs.add(judging.start_run(judge=judge, key=key, caps=Caps(**validation.caps), fresh=True))
        jobs.wake(recheck)
        audit.log(actor, validation.project_id, "started a re-check of", judge.name)
    return recheck


def advance(recheck: Recheck) -> float | None:
    if recheck.moved is not None:
        return None
    record, runs = recheck.record, list(recheck.runs.select_related("judge").order_by("pk"))
    sample = record.entrant.validation.sample.filter(rank__lt=record.covered).order_by("rank")
    for run in runs:
        judge_supply.give_sample(run, sample[run.items_total : run.items_total + judge_supply.CHUNK])
    if any(queries.progress(run).items_done < record.covered for run in runs):
        return jobs.SOON if all(run.state == Run.State.RUNNING for run in runs) else jobs.LATER

    body = json.loads(record.body)
    rows = Rows(body)
    ids = rows.column("id").tolist()
    old, _ = _verdicts(record.entrant.run, ids, rows.classes)
    again = [_verdicts(run, ids, rows.classes) for run in runs]
    served = sorted(set().union(*(models for _, models in again)))
    new = np.concatenate([codes for codes, _ in again], axis=2)
    found = drift.drift(old, new, np.flatnonzero(rows.is_positive).tolist(), rows.gold, rows.design)
    new_models = [model for model in served if model not in body["served_models"]]
    result = asdict(found) | {"served_models": served, "new_models": new_models}
    moved = found.moved or bool(new_models)
    with transaction.atomic(DATABASE):
        if Recheck.objects.filter(pk=recheck.pk).update(moved=moved, result=result) and moved:
            Drift.objects.create(
                project_id=record.entrant.validation.project_id, judge_hash=body["config_hash"], at=recheck.created_at
            )
    return None


def _verdicts(run: Run, ids: Sequence[str], classes: Sequence[str]) -> tuple[np.ndarray, set[str]]:
    """Class codes as items × orders × draws, and the models that served them."""
    judgements, settings = queries.judgements(run, ids), run.judge.settings
    values = [verdict.value for item_id in ids for verdict in judgements[item_id].verdicts]
    served = {model for judgement in judgements.values() for model in judgement.served_models}
    return coded(values, classes).reshape(len(ids), settings.orders, settings.draws), served
