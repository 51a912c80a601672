"""Making a round's checks, and storing its records."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max

from blindcheck.records import build, export
from blindcheck.report.plots import plots
from judging.models import DATABASE
from validation.models import Check, Entrant, Record, Round
from validation.rounds import events, jobs, openings, record_status
from validation.rounds.gathering import Gathered
from validation.rules import snapshot
from validation.rules.checking import Part
from validation.rules.history import Act, State
from validation.rules.orders import BuildRecords

HEADLINE = ("n", "kappa", "sensitivity", "specificity")


def make_checks(round: Round, entrant_id: int, due: Sequence[snapshot.Check]) -> bool:
    gathered = Gathered(round, max(check.covered for check in due))
    made: list[Check] = []
    for entrant in [each for each in gathered.entrants if each.pk == entrant_id]:
        for check in due:
            if any(each.question == check.question and each.result != "inconclusive" for each in made):
                continue
            if not gathered.has_golds(check):
                return True  # A label was changed since the snapshot.
            if evidence := gathered.evidence_on(entrant, check.question, Part(check.covered, check.number), alone=True):
                made.append(Check(entrant=entrant, **check._asdict() | {"result": build.check(evidence) or ""}))
    if not made:
        return False
    with transaction.atomic(DATABASE):
        # A lead may have replaced the judge while its checks were being made.
        unchanged = round.entrants.filter(pk=entrant_id, run=made[0].entrant.run_id)
        if unchanged.select_for_update(no_key=True).values_list("pk"):
            Check.objects.bulk_create(made)
    return True


def issue(round: Round, order: BuildRecords) -> bool:
    """Ends the look, with a record for each judge that the order names. False while one of them is not ready."""
    before, records = round.history, []
    gathered = Gathered(round, order.covered) if order.parts else None
    for entrant in gathered.entrants if gathered else ():
        if gathered and entrant.pk in order.parts:
            if record := _built(gathered, entrant, order.parts[entrant.pk]):
                records.append(record)
            elif before.state != State.RECORDED and entrant.attempt == 1:
                return False
    with events.locked(round):
        if round.history != before:
            return True  # Someone acted while the records were being built, so they may be out of date.
        Record.objects.bulk_create(records, ignore_conflicts=True)
        if before.state != State.RECORDED:
            events.add(round, Act.RECORDED, covered=order.covered)
        if before.opened:
            openings.add_items(round, order.covered)
        if order.go_on:
            events.add(round, Act.EXTENDED)
        if round.scoring:
            jobs.wake(round.scoring)
    return bool(records) or before.state != State.RECORDED


def stored(entrant: Entrant, covered: int, record: Mapping[str, Any], look: int = 1) -> Record:
    """Unsaved."""
    summary, headline = _without_rows(record), _headline(record)
    if "questions" in record:
        summary["questions"] = {name: _without_rows(part) for name, part in record["questions"].items()}
    row = Record(
        entrant=entrant,
        look=look,
        covered=covered,
        tuned=record["tuned"],
        hash=record["hash"],
        headline=headline,
        page=json.dumps({"record": summary, "plots": plots(record)}),
        body=export.as_json(record),
    )
    row.stamp = record_status.stamp(row)
    return row


def _built(gathered: Gathered, entrant: Entrant, parts: Sequence[Part]) -> Record | None:
    round, by_name = gathered.round, {}
    for number, (question, part) in enumerate(zip(round.design.questions, parts, strict=True)):
        if not (evidence := gathered.evidence_on(entrant, number, part)):
            return None
        by_name[question.name] = build.arranged(evidence)
    signed = build.build_several(by_name, gathered.titles[entrant.judge_id])
    row = stored(entrant, max(part.covered for part in parts), signed, round.history.look)
    row.row_ids = {name: [item.id for item in evidence.items] for name, evidence in by_name.items()}
    row.last_check = entrant.checks.filter(covered__lte=len(gathered.entries)).aggregate(last=Max("pk", default=0))[
        "last"
    ]
    return row


def _headline(record: Mapping[str, Any]) -> dict[str, Any]:
    decided = {name: (record["criteria"] or {}).get(name) for name in ("result", "items_needed")}
    if "questions" not in record:
        return {name: record[name] for name in HEADLINE} | decided
    questions = {
        name: _headline(part) | {"provisional": "provisional" in part} for name, part in record["questions"].items()
    }
    return decided | {"n": max(each["n"] for each in questions.values()), "questions": questions}


def _without_rows(record: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name != "rows"}
