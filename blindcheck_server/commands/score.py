"""Judges new items with a judge whose record holds, and corrects its pass rate."""

import argparse
import hashlib
import json
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from blindcheck import passrate
from blindcheck.breakdown import Breakdown
from blindcheck.combine import Judgement
from blindcheck.errors import BadInput, Refused
from blindcheck.files import Table, dump, read_items
from blindcheck.files.items import NUMBERED
from blindcheck.judges import load_judge_file
from blindcheck.records import words
from blindcheck.records.formats import current
from blindcheck.report.terminal import printable
from blindcheck_server import record_check, terminal
from blindcheck_server.judging_files import FileJob, Paused, add_run_arguments
from judging import queries
from validation.rounds import movements

MOST_PRINTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0 scored, 1 the record does not hold, 2 bad input, 4 the run is paused."
    add_run_arguments(parser)
    parser.add_argument("--record", metavar="RECORD.json", type=Path, required=True, help="it must hold for the judge")
    record_check.add_arguments(parser)
    parser.add_argument("--model-column", metavar="NAME", help="names the model that wrote each item; default: a guess")
    parser.add_argument("--cluster", metavar="COLUMN", help="which items belong together, or none; default: a guess")
    parser.add_argument(
        "--validated-data",
        action="store_true",
        help="the record's items are a fair sample of ITEMS, so correct the rate with their labels",
    )
    parser.add_argument("--json", action="store_true", help="print the rates and counts as JSON")


def run(args: argparse.Namespace) -> int:
    record = _record_that_holds(args)
    _check_output(args)
    job = FileJob(args)
    table = Table(args.items, expect=job.config.fields.columns)
    table.require([name for name in (args.model_column, args.cluster != "none" and args.cluster) if name])
    column = passrate.model_column(table.columns) if args.model_column is None else args.model_column
    breakdown, validated = Breakdown(record, table.columns, args.cluster), _is_validated_data(job, table, record)
    if args.estimate:
        print(job.estimate())
        return 0
    if not record["served_models"]:
        terminal.say("The record names no served model, so a change of model at the provider would go unseen.")
    try:
        judged = job.judge(served_models=record["served_models"], usual_failures=_usual_failures(record))
    except Paused as paused:
        movements.note_other_model(paused.run)
        raise
    marker, tally, why = passrate.Marker(record), passrate.Tally(), dict[str, str]()

    def lines() -> Iterator[dict[str, Any]]:
        more_fields = _fields(job, [*breakdown.columns, *filter(None, [column])])
        for (item_id, judgement), fields in zip(queries.stream_judgements(judged), more_fields, strict=True):
            marks = marker.count(tally, item_id, judgement, fields[column] if column else "")
            breakdown.add(fields, marks["positive"])
            if len(why) < len(tally.doubtful):
                why[item_id] = _doubt(judgement)
            yield queries.output_line(item_id, judgement, judged.judge.hash) | marks

    job.write(lines())
    result = passrate.summary(record, tally, validated_data=validated, breakdown=breakdown) | {
        "model_column": column or None,
        "doubtful": [{"id": item_id, "why": doubt} for item_id, doubt in why.items()],
        "notes": _notes(record),
    }
    print(json.dumps(result, indent=2) if args.json else "\n".join(map(printable, _report(result, args.output))))
    return 0


def _record_that_holds(args: argparse.Namespace) -> dict[str, Any]:
    record, status = record_check.check(args, load_judge_file(args.judge).config.canonical(), store_is_open=True)
    if not status.holds:
        raise Refused(words.why_not(record, status))
    if passrate.is_of_uploaded_verdicts(record):
        raise Refused(
            "This record is of uploaded verdicts, so it measures a judge that ran elsewhere. Scoring would ask another "
            "judge, and correct it with the wrong error rates. Validate a judge that Blindcheck can run."
        )
    return record


def _usual_failures(record: Mapping[str, Any]) -> float:
    """A record counts failed items and not failed calls, which is near enough to tell when far more fail."""
    return record["unresolved"]["n_failed"] / record["n"]


def _check_output(args: argparse.Namespace) -> None:
    if args.output in (None, Path("-")):
        if not args.estimate:
            raise BadInput("Name a file for the judgements with -o. Standard output is for the pass rate.")
    elif args.output.exists() and args.output.samefile(args.record):
        raise BadInput(f"The output would overwrite {args.record}. Choose another name.")


def _fields(job: FileJob, wanted: list[str]) -> Iterator[dict[str, str]]:
    """Each item's texts in these columns, in the file's order."""
    if not wanted:
        return ({} for _ in range(job.count))
    columns = [*job.config.fields.columns, *wanted]  # The judge's columns find the same header as they did before.
    return (texts for _, texts in read_items(job.args.items, columns, optional=columns, id_column=NUMBERED))


def _is_validated_data(job: FileJob, table: Table, record: Mapping[str, Any]) -> bool:
    candidates = job.config.fields.candidates
    lengths = ((key, [len(texts[name]) for name in candidates]) for key, texts in job.items())
    if mismatch := passrate.mismatch(record, lengths):
        if job.args.validated_data:
            raise BadInput(f"{job.args.items} is not the validated data: {mismatch}. Leave out --validated-data.")
        return False
    if job.args.validated_data or passrate.is_validated_data(record, _content_hash(table)):
        return True
    terminal.say(
        "These items have the record's ids, but nothing shows that they are the same items. If the record's "
        "sample was drawn from them, add --validated-data for a correction that assumes less."
    )
    return False


def _content_hash(table: Table) -> str:
    """The hash that a server gives this file when it is uploaded."""
    digest = hashlib.sha256()
    for _, row in table:
        digest.update(f"{dump(row)}\n".encode())
    return digest.hexdigest()


def _doubt(judgement: Judgement) -> str:
    if judgement.value is None:
        return judgement.outcome
    return f"{judgement.value}, with a confidence of {words.percent(judgement.confidence or 0)}"


def _notes(record: Mapping[str, Any]) -> list[str]:
    notes = words.notes(current(record))
    if record["criteria"] and record["criteria"]["result"] != "met":
        notes.append(f"Criteria: {words.RESULTS[record['criteria']['result']]}. The gate would not pass this judge.")
    return notes


def _corrected(figure: Mapping[str, Any]) -> str:
    if figure["lower"] is None:
        return f"none: {figure['reason']}"
    estimate, lower, upper = (words.percent(figure[part], 1) for part in words.PARTS)
    return f"{estimate} (95% interval {lower} to {upper})"


def _report(result: Mapping[str, Any], output: Path) -> Iterator[str]:
    positive = words.quoted(result["positive"])
    yield f"Share of {words.counted(result['n'], 'item')} that are {positive}"
    yield f"  Raw        {words.percent(result['raw']['estimate'], 1)}, by the judge alone"
    yield f"  Corrected  {_corrected(result['corrected'])}"
    if result["segments"]:
        yield f"By {result['segment_by']}"
    for each in result["segments"]:
        raw = f"{words.counted(each['raw']['n'], 'item')}, raw {words.percent(each['raw']['estimate'], 1)}"
        pooled = "" if each["own_rates"] else ", with the pooled error rates"
        yield f"  {each['name'] or '(empty)'}: {raw}, corrected {_corrected(each['corrected'])}{pooled}"
    if result["corrected"]["lower"] is not None:
        yield from textwrap.wrap(result["note"], 100)
    if clusters := result["clusters"]:
        yield f"These items form {words.counted(clusters['n'], 'cluster')}, by {words.column_name(clusters['by'])}."
    yield from textwrap.wrap(result["warning"], 100)
    yield from result["notes"]
    yield ""
    yield f"Unresolved: {result['unresolved']:,}. Failed: {result['failed']:,}. Both count as not {positive}."
    yield f"Low confidence: {result['low_confidence']:,}."
    if result["model_column"]:
        yield f"Self-judged: {result['self_judged']:,}, by the column {result['model_column']}."
    else:
        yield "Self-judged: unknown, since no column names a model. Name one with --model-column."
    if total := result["unresolved"] + result["failed"] + result["low_confidence"]:
        yield from ("", "For people to look at:")
        yield from (f"  {each['id']}: {each['why']}" for each in result["doubtful"][:MOST_PRINTED])
        if total > MOST_PRINTED:
            yield f'  and {total - MOST_PRINTED:,} more, marked "doubtful" in {output}'
