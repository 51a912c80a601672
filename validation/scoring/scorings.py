"""Judging a whole dataset with a judge whose record holds, and correcting its pass rate."""

import json
import uuid
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from blindcheck import passrate
from blindcheck.breakdown import Breakdown
from blindcheck.errors import BadInput, Refused
from judging import actions as judging
from judging import queries
from judging.caps import Caps
from judging.models import DATABASE, Run
from labelling import exposure, importing, items
from labelling.exposure import Fingerprint
from labelling.models import Dataset
from validation.models import Record, Scoring
from validation.rounds import disclosure, drafts, exports, jobs, judge_supply, movements, record_status, secrecy
from validation.rules.history import State
from validation.scoring import rechecks, spot_checks

COLUMNS = ["id", "outcome", "value", "positive", "confidence", "doubtful", "self_judged", "config_hash"]
FEW = 20  # The rate of fewer items than this gives their verdicts away.


def of_project(project_id: int) -> QuerySet[Scoring]:
    found = Scoring.objects.filter(record__entrant__round__project_id=project_id)
    found = found.exclude(record__entrant__round__state=State.DELETING)
    return found.select_related("run__judge", "record__entrant__round").defer("record__page", "record__body")


def require_can_score(record: Record) -> dict[str, Any]:
    if record.entrant.judge.imported:
        raise Refused("This judge's verdicts were uploaded, so there is no endpoint to score with.")
    return record_status.require_holds(record)


def start(
    *, actor: User, record: Record, dataset: Dataset, model_column: str = "", caps: Caps | None = None
) -> Scoring:
    judge, summary = record.entrant.judge, require_can_score(record)
    drafts.require_columns(dataset, [*judge.settings.fields.columns, *filter(None, [model_column])])
    secrecy.require_unsealed(actor, judge, items.walk(dataset, stop=judge_supply.CHUNK))
    with transaction.atomic(DATABASE):
        run = judging.start_run(
            judge=judge,
            key=f"scoring {uuid.uuid4()}",
            caps=caps,
            fresh=movements.of_judge(judge).exists(),
            served_models=summary["served_models"],
            usual_failures=rechecks.usual_failures(record),
        )
        model_column = model_column or passrate.model_column(dataset.columns)
        scoring = Scoring.objects.create(record=record, dataset_id=dataset.pk, model_column=model_column, run=run)
        jobs.wake(scoring)
    audit.log(actor, dataset.project_id, "started scoring", f"{dataset.name} with {judge.name}")
    return scoring


def cancel(*, actor: User, scoring: Scoring) -> None:
    if scoring.result:
        raise Refused("This scoring has ended, so there is nothing to cancel.")
    movements.note_other_model(scoring.run)  # Before the pause that shows it is gone.
    judging.cancel_run(scoring.run)
    audit.log(actor, scoring.dataset.project_id, "cancelled the scoring of", scoring.dataset.name)


def advance(scoring: Scoring) -> jobs.Next:
    if scoring.result:
        if not scoring.spot_result and (check := scoring.spot_checks.filter(state=State.RECORDED).first()):
            result = spot_checks.result(check, *_counted(scoring))
            Scoring.objects.filter(pk=scoring.pk, spot_checks__state=State.RECORDED).update(spot_result=result)
        return jobs.Rest.FINISHED
    if scoring.run.state == Run.State.CANCELLED:
        return jobs.Rest.FINISHED
    movements.note_other_model(scoring.run)
    cursor = judge_supply.give_dataset(scoring.run, scoring.dataset, scoring.dataset_cursor)
    if cursor > scoring.dataset_cursor:
        Scoring.objects.filter(pk=scoring.pk).update(dataset_cursor=cursor)
        return jobs.NOW
    if queries.progress(scoring.run).items_done < scoring.dataset.size:
        return jobs.Rest.WATCHING

    record, (tally, breakdown) = json.loads(scoring.record.body), _counted(scoring)
    result = passrate.summary(record, tally, validated_data=_is_validated_data(scoring, record), breakdown=breakdown)
    Scoring.objects.filter(pk=scoring.pk).update(tally=asdict(tally), result=result)
    return jobs.Rest.FINISHED


def show_rates(user: User, scoring: Scoring) -> None:
    """Call it before they are shown. Those of a handful of items, or of items that all came out alike, are verdicts."""
    judge, tally = scoring.run.judge, scoring.tally
    secrecy.require_unsealed(user, judge, items.walk(scoring.dataset, stop=judge_supply.CHUNK))
    if scoring.result and (tally["n"] < FEW or tally["positive"] in (0, tally["n"])):
        for chunk in items.walk(scoring.dataset, stop=judge_supply.CHUNK):
            seen = (Fingerprint.of_item(item, judge.settings.fields) for item in chunk)
            exposure.expose(user, seen, _questions(scoring))


def cases(user: User, scoring: Scoring, ids: list[str]) -> list[disclosure.Case]:
    secrecy.require_unsealed(user, scoring.run.judge, items.with_keys(scoring.dataset_id, ids))
    stored = scoring.run.items.filter(name__in=ids).values_list("name", "texts")
    texts = {name: json.loads(text) for name, text in stored}
    (judged,) = disclosure.judgements(user, [scoring.run], texts, _questions(scoring))
    return [disclosure.Case(key, texts[key], {scoring.run.judge.name: each}) for key, each in judged.items()]


def export(user: User, scoring: Scoring, form: str) -> Iterator[str]:
    """The lines that `blindcheck score` writes."""
    exports.require_form(form)
    secrecy.require_unsealed(user, scoring.run.judge, items.walk(scoring.dataset))
    if not scoring.result:
        raise Refused("The scores can be downloaded once every item is judged.")
    audit.log(user, scoring.dataset.project_id, "exported the scores of", scoring.dataset.name)
    judge, column = scoring.run.judge, scoring.model_column
    marker = passrate.Marker(json.loads(scoring.record.body))

    def rows() -> Iterator[dict[str, Any]]:
        for chunk in items.walk(scoring.dataset):
            texts = {item.key: importing.fields(item, judge.settings.fields.columns) for item in chunk}
            (judgements,) = disclosure.judgements(user, [scoring.run], texts, _questions(scoring))
            for item in chunk:
                marks = marker.marks(judgements[item.key], column and importing.fields(item, [column])[column])
                yield queries.output_line(item.key, judgements[item.key], judge.hash) | marks

    return exports.lines(COLUMNS, rows(), form)


def _counted(scoring: Scoring) -> tuple[passrate.Tally, Breakdown]:
    record, column = json.loads(scoring.record.body), scoring.model_column
    tally, marker, breakdown = passrate.Tally(), passrate.Marker(record), Breakdown(record, scoring.dataset.columns)
    for chunk in items.walk(scoring.dataset):
        found = queries.outcomes(scoring.run, [item.key for item in chunk])
        if found is None:
            raise BadInput("Some items are being judged again. The rate follows once they are done.")
        for item in chunk:
            fields = importing.fields(item, [*breakdown.columns, *filter(None, [column])])
            marks = marker.count(tally, item.key, found.judgements[item.key], column and fields[column])
            breakdown.add(fields, marks["positive"])
    return tally, breakdown


def _is_validated_data(scoring: Scoring, record: dict[str, Any]) -> bool:
    """Whether the record's items are a fair sample of exactly these."""
    if record["format"] == 1:  # It names no file.
        validated, sample = scoring.record.entrant.round.dataset, record["sample"]
        return validated.pk == scoring.dataset_id and sample["dataset_size"] == validated.size
    return passrate.is_validated_data(record, scoring.dataset.content_hash)


def _questions(scoring: Scoring) -> list[str]:
    return scoring.record.entrant.round.design.known_as
