"""Showing a record's items, and handing out its file. With `exports`, the only ways out for a round's verdicts.

Each opens the round, and notes who saw which item, before it gives anything out.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from accounts import audit
from accounts.models import User
from blindcheck.combine import Judgement
from blindcheck.errors import BadInput
from blindcheck.records import export, status
from judging import queries as judging
from judging.models import Run
from labelling import exposure, importing
from labelling import queries as labelling
from labelling.exposure import Fingerprint
from labelling.models import Queue
from validation.models import Reading, Record, Round
from validation.rounds import gathering, openings, record_status, versions


class Said(NamedTuple):
    pseudonym: str
    label: str
    note: str
    shown: Sequence[str]  # The candidates in the order in which this person saw them, as A, B and so on.


@dataclass(frozen=True)
class Case:
    """One item with all that was said about it."""

    id: str
    fields: Mapping[str, str]
    judgements: Mapping[str, Judgement]  # By the judge's name.
    gold: str = ""
    labels: Sequence[Said] = ()


def note_reading(user: User, *records: Record) -> None:
    """Wherever figures are shown. A later look names the annotators who had read an earlier one."""
    read = {record.pk for record in records}
    read -= set(Reading.objects.filter(record__in=read, user_id=user.pk).values_list("record", flat=True))
    Reading.objects.bulk_create([Reading(record_id=pk, user_id=user.pk) for pk in read], ignore_conflicts=True)


def record_file(user: User, record: Record, form: str) -> Iterator[str]:
    """The signed JSON with its status, or its rows as CSV. Only a record that names its items opens its round."""
    if form not in ("json", "csv"):
        raise BadInput("A record downloads as json, html or csv.")
    round = record.entrant.round
    if round.is_imported:
        exposure.expose(user, map(Fingerprint._make, json.loads(round.label_import.fingerprints)))
    elif record.row_ids is None:
        openings.open_round(round, user)
        rows = round.sample.filter(rank__lt=record.covered).values_list("candidates", "context")
        exposure.expose(user, map(Fingerprint._make, rows), round.design.known_as)
    note_reading(user, record)
    audit.log(user, round.project_id, "downloaded a record of", round.name)
    body = json.loads(record.body)
    if form == "csv":
        return export.csv_rows(body)
    return iter([export.as_json(status.with_status(body, record_status.why_moved(record)))])


def cases(user: User, records: Sequence[Record], ids: Sequence[str], question: int = 0) -> list[Case]:
    """Items of these records, which share their labels, on the question with that place in the design."""
    round = records[0].entrant.round
    titles = versions.titles(round.project_id)
    runs = {titles[each.entrant.judge_id]: each.entrant.started_run for each in records}
    note_reading(user, *records)
    return cases_of(user, round, runs, ids, question, max(record.covered for record in records))


def cases_of(
    user: User, round: Round, runs: Mapping[str, Run], ids: Sequence[str], question: int, covered: int
) -> list[Case]:
    """Items that are ranked below `covered`, beside the verdicts of these runs, which are by their judges' names."""
    openings.open_round(round, user)
    queue = round.queue
    sample = list(round.sample.filter(key__in=ids, rank__lt=covered).order_by("rank"))
    exposure.expose(user, (Fingerprint(each.candidates, each.context) for each in sample), round.design.known_as)
    judged = {name: judging.judgements(run, ids, round.judge_questions[question]) for name, run in runs.items()}
    names = gathering.pseudonyms(queue)
    entries = labelling.labelled(queue, [sampled.rank or 0 for sampled in sample], detailed=True)
    return [
        Case(
            id=sampled.key,
            fields=importing.fields(entry, queue.columns),
            judgements={name: judgements[sampled.key] for name, judgements in judged.items()},
            gold=entry.golds[question],
            labels=[
                Said(names[each.user_id], each.values[question], each.note, as_shown(queue, each))
                for each in entry.counted(question)
            ],
        )
        for sampled, entry in zip(sample, entries, strict=True)
    ]


def as_shown(queue: Queue, given: labelling.Given) -> list[str]:
    count = len(queue.candidates)
    return [queue.candidates[place] for place in given.shown[:count]] if count > 1 else []


def judgements(
    user: User, runs: Sequence[Run], texts: Mapping[str, Mapping[str, str]], questions: Sequence[str]
) -> list[dict[str, dict[str, Judgement]]]:
    """For each run, the items that it has finished, each with its judgements by question."""
    judged, candidates = [judging.by_question(run, texts) for run in runs], runs[0].judge.settings.fields.candidates
    seen = (Fingerprint.of_fields(texts[item_id], candidates) for item_id in set().union(*judged))
    exposure.expose(user, seen, questions)
    return judged
