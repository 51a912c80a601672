"""Every way in which an item's verdicts, or other people's labels on it, leave the server.

Each checks the seal, and notes who saw which item before it gives anything out.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from accounts import audit
from accounts.models import User
from blindcheck import files, passrate
from blindcheck.combine import Judgement
from blindcheck.errors import BadInput, Refused
from blindcheck.records.export import csv_rows
from judging import queries as judging
from judging.models import Run
from labelling import exposure, importing
from labelling import queries as labelling
from labelling.exposure import Fingerprint, batches
from labelling.models import Assignment, Item
from validation.models import Reading, Record, Scoring, Validation
from validation.rounds import actions, freshness, judge_supply, recording, secrecy, versions

LABEL_COLUMNS = ["item_id", "rater", "label", "note", "status", "at", "gold", "config_hash"]
VERDICT_COLUMNS = ["item_id", "judge", "order", "draw", "verdict", "reason", "error", "outcome", "config_hash"]
SCORE_COLUMNS = ["id", "outcome", "value", "positive", "confidence", "doubtful", "self_judged", "config_hash"]
FEW = 20
ANSWERS = (Assignment.State.LABELLED, Assignment.State.LATE, Assignment.State.CANNOT, Assignment.State.BARRED)


@dataclass(frozen=True)
class Case:
    """One item with all that was said about it."""

    id: str
    fields: Mapping[str, str]
    judgements: Mapping[str, Judgement]  # By the judge's name.
    gold: str = ""
    labels: Sequence[tuple[str, str, str]] = ()  # Pseudonym, label and note.


def note_reading(user: User, *records: Record) -> None:
    """Wherever figures are shown. A later look names the annotators who had read an earlier one."""
    read = {record.pk for record in records}
    read -= set(Reading.objects.filter(record__in=read, user_id=user.pk).values_list("record", flat=True))
    Reading.objects.bulk_create([Reading(record_id=pk, user_id=user.pk) for pk in read], ignore_conflicts=True)


def open_scoring(user: User, scoring: Scoring) -> None:
    """Before its rates are shown. Those of a handful of items, or of items that all came out alike, are verdicts."""
    judge, first = scoring.run.judge, scoring.dataset.items.filter(position__lt=judge_supply.CHUNK)
    secrecy.require_open(user, judge, first)
    tally, fields = scoring.tally, judge.settings.fields
    if scoring.result and (tally["n"] < FEW or tally["positive"] in (0, tally["n"])):
        exposure.expose(user, (Fingerprint.of_item(item, fields) for item in first))


def record_file(user: User, record: Record, form: str) -> Iterator[str]:
    """The signed JSON, or its rows as CSV. Both hold a judgement on every item."""
    if form not in ("json", "csv"):
        raise BadInput("A record downloads as json, html or csv.")
    validation = record.entrant.validation
    note_reading(user, record)
    rows = validation.sample.filter(rank__lt=record.covered).values_list("candidates", "context")
    exposure.expose(user, map(Fingerprint._make, rows))
    audit.log(user, validation.project_id, "downloaded a record of", validation.name)
    return iter([record.body]) if form == "json" else csv_rows(json.loads(record.body))


def cases(user: User, records: Sequence[Record], ids: Sequence[str]) -> list[Case]:
    """Items of these records, which share their labels."""
    validation = records[0].entrant.validation
    queue, titles = validation.queue, versions.titles(validation.project_id)
    covered = min(record.covered for record in records)
    sample = list(validation.sample.filter(key__in=ids, rank__lt=covered).order_by("rank"))
    exposure.expose(user, (Fingerprint(sampled.candidates, sampled.context) for sampled in sample))
    note_reading(user, *records)
    judged = {titles[record.entrant.judge_id]: judging.judgements(record.entrant.run, ids) for record in records}
    names = recording.pseudonyms(queue)
    return [
        Case(
            id=sampled.key,
            fields=importing.fields(labelled, queue.columns),
            judgements={name: judgements[sampled.key] for name, judgements in judged.items()},
            gold=labelled.gold,
            labels=[(names[given.user_id], given.value, given.note) for given in labelled.counted],
        )
        for sampled, labelled in zip(
            sample, labelling.labelled(queue, [each.rank or 0 for each in sample]), strict=True
        )
    ]


def export(user: User, source: Validation | Scoring, what: str, form: str) -> Iterator[str]:
    """A validation's labels or verdicts, or a scoring's scores, as lines of csv or jsonl."""
    if form not in ("csv", "jsonl"):
        raise BadInput("The formats are csv and jsonl.")
    match what, source:
        case "labels", Validation():
            columns, rows = LABEL_COLUMNS, _labels(user, source)
        case "verdicts", Validation():
            columns, rows = VERDICT_COLUMNS, _verdicts(user, source)
        case "scores", Scoring():
            columns, rows = SCORE_COLUMNS, _scores(user, source)
        case _:
            raise BadInput("A validation exports labels or verdicts, and a scoring exports scores.")
    return files.csv_lines(columns, rows) if form == "csv" else files.jsonl_lines(rows)


def _labels(user: User, validation: Validation) -> Iterator[dict[str, Any]]:
    """Every answer, with `label` filled in only where it counts, so that `validate --labels` reads the file rightly."""
    everything, queue = _may_export(user, validation, "labels"), validation.queue
    ranks = range(labelling.length(queue) if everything else validation.covered)
    names = dict(queue.annotators.values_list("user", "user__username"))
    keys, config_hash = dict(validation.sample.values_list("rank", "key")), validation.question.hash

    def rows() -> Iterator[dict[str, Any]]:
        answered = (each for each in labelling.labelled(queue, ranks, timed=True) if each.answers)
        for batch in batches(answered):
            others = [each for each in batch if any(a.user_id != user.pk and a.value for a in each.answers)]
            exposure.expose(user, (Fingerprint.of_item(each, queue) for each in others))
            for each in batch:
                for given in each.answers:
                    if given.state in ANSWERS or given.skips:
                        yield {
                            "item_id": keys[each.rank],
                            "rater": names[given.user_id],
                            "label": given.value if given in each.counted else "",
                            "note": given.note,
                            "status": _status(each, given, queue.labels_per_item),
                            "at": given.at and given.at.isoformat(timespec="seconds"),
                            "gold": "" if each.state == "open" else each.gold,
                            "config_hash": config_hash,
                        }

    return rows()


def _verdicts(user: User, validation: Validation) -> Iterator[dict[str, Any]]:
    """In the long form that `validate --verdicts` reads."""
    everything = _may_export(user, validation, "verdicts")
    titles, fields = versions.titles(validation.project_id), validation.question.fields
    entrants = list(validation.entrants.select_related("run", "judge"))

    def items() -> Iterator[tuple[str, Mapping[str, str]]]:
        sample = validation.sample.order_by("position")
        # Judges run a little beyond a record. Seeing those few verdicts would bar a lone lead from a confirmation.
        if not everything or (validation.state == Validation.State.RECORDED and not validation.whole_dataset):
            sample = sample.filter(rank__lt=validation.covered)
        yield from judge_supply.texts(sample.iterator(500), fields.columns)
        if everything and validation.whole_dataset:
            sampled = set(sample.values_list("item_id", flat=True))
            rest = (item for item in _in_order(validation.dataset_id) if item.pk not in sampled)
            yield from ((item.key, importing.fields(item, fields.columns)) for item in rest)

    def rows() -> Iterator[dict[str, Any]]:
        for batch in map(dict, batches(items() if entrants else (), 500)):
            for entrant, judgements in zip(
                entrants, _disclose(user, [each.run for each in entrants], batch), strict=True
            ):
                for item_id, judgement in judgements.items():
                    about = {"item_id": item_id, "judge": titles[entrant.judge_id]}
                    for verdict in judgement.verdicts:
                        said = {"verdict": verdict.value, "reason": verdict.reason, "error": verdict.error}
                        outcome = {"outcome": judgement.outcome, "config_hash": entrant.judge.hash}
                        yield about | {"order": verdict.order, "draw": verdict.draw} | said | outcome

    return rows()


def _scores(user: User, scoring: Scoring) -> Iterator[dict[str, Any]]:
    """The lines that `blindcheck score` writes."""
    secrecy.require_open(user, scoring.run.judge, _in_order(scoring.dataset_id))
    if not scoring.result:
        raise Refused("The scores can be downloaded once every item is judged.")
    audit.log(user, scoring.dataset.project_id, "exported the scores of", scoring.dataset.name)
    judge, column = scoring.run.judge, scoring.model_column
    marker = passrate.Marker(json.loads(scoring.record.body))

    def rows() -> Iterator[dict[str, Any]]:
        for batch in batches(_in_order(scoring.dataset_id), 500):
            texts = {item.key: importing.fields(item, judge.settings.fields.columns) for item in batch}
            (judgements,) = _disclose(user, [scoring.run], texts)
            for item in batch:
                marks = marker.marks(judgements[item.key], column and importing.fields(item, [column])[column])
                yield judging.output_line(item.key, judgements[item.key], judge.hash) | marks

    return rows()


def scored_cases(user: User, scoring: Scoring, ids: Sequence[str]) -> list[Case]:
    secrecy.require_open(user, scoring.run.judge, scoring.dataset.items.filter(key__in=ids))
    texts = {
        name: json.loads(text) for name, text in scoring.run.items.filter(name__in=ids).values_list("name", "texts")
    }
    (judged,) = _disclose(user, [scoring.run], texts)
    return [Case(item_id, texts[item_id], {scoring.run.judge.name: each}) for item_id, each in judged.items()]


def _disclose(user: User, runs: Sequence[Run], texts: Mapping[str, Mapping[str, str]]) -> list[dict[str, Judgement]]:
    """Each run's judgements on those of these items that it has finished. The runs share their fields."""
    judged, candidates = [judging.judgements(run, texts) for run in runs], runs[0].judge.settings.fields.candidates
    exposure.expose(user, (Fingerprint.of_fields(texts[item_id], candidates) for item_id in set().union(*judged)))
    return judged


def _in_order(dataset_id: int) -> Iterator[Item]:
    """A page at a time, so that no cursor stays open while exposures are written."""
    items, start = Item.objects.filter(dataset=dataset_id).order_by("position"), 0
    while page := list(items.filter(position__gte=start)[:500]):
        yield from page
        start += len(page)


def _may_export(user: User, validation: Validation, what: str) -> bool:
    """Raises if nothing may leave. False if only the recorded items may, as the rest are or may yet be sealed."""
    if not validation.registered_at:
        raise Refused(f"A draft has no {what}.")
    alone = what == "labels" and not validation.queue.annotators.exclude(user=user).exists()
    if validation.is_open and not alone and not validation.unsealings.filter(user_id=user.pk).exists():
        raise Refused(f"The {what} are sealed until the record is built. A lead can unseal them early, on purpose.")
    everything = not actions.can_extend(validation)
    try:
        for entrant in validation.entrants.select_related("judge") if what == "verdicts" else ():
            for dataset_id in validation.dataset_ids:
                secrecy.require_open(user, entrant.judge, _in_order(dataset_id))
    except Refused:
        if not validation.covered:
            raise
        everything = False
    note_reading(user, *Record.objects.filter(entrant__validation=validation).only("pk"))
    if everything and (what == "labels" or validation.state != Validation.State.RECORDED):
        judged = validation.entrants.values_list("fed", flat=True) if what == "verdicts" else []
        freshness.spend(validation, max([labelling.reached(validation.queue), *judged]))
    audit.log(user, validation.project_id, f"exported the {what} of", validation.name)
    return everything


def _status(labelled: labelling.Labelled, given: labelling.Given, labels_per_item: int) -> str:
    if given in labelled.counted:
        return "tie-break" if labelled.counted.index(given) >= labels_per_item else "counted"
    if given.value:
        return f"not counted ({given.value})"
    return {"cannot": "cannot be labelled", "barred": "had seen a verdict"}.get(given.state, "skipped")
