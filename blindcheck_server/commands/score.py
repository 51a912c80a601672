"""Judges new items with a judge whose record holds, and corrects its pass rate."""

import argparse
import json
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from blindcheck import passrate
from blindcheck.combine import Judgement
from blindcheck.errors import BadInput, Refused
from blindcheck.files import Table, read_items
from blindcheck.judges import load_judge_file
from blindcheck.records import words
from blindcheck.report.terminal import printable
from blindcheck_server import record_check, terminal
from blindcheck_server.judging_files import FileJob, add_run_arguments
from judging import queries

MOST_PRINTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0 scored, 1 the record does not hold, 2 bad input, 4 the run is paused."
    add_run_arguments(parser)
    parser.add_argument("--record", metavar="RECORD.json", type=Path, required=True, help="it must hold for the judge")
    record_check.add_arguments(parser)
    parser.add_argument("--model-column", metavar="NAME", help="names the model that wrote each item; default: a guess")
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
    column, validated = _model_column(job), _is_validated_data(job, record)
    if args.estimate:
        print(job.estimate())
        return 0
    if not record["served_models"]:
        terminal.say("The record names no served model, so a change of model at the provider would go unseen.")
    judged = job.judge(served_models=record["served_models"])
    marker, tally, why = passrate.Marker(record), passrate.Tally(), dict[str, str]()

    def lines() -> Iterator[dict[str, Any]]:
        for (item_id, judgement), model in zip(queries.stream_judgements(judged), _models(job, column), strict=True):
            marks = marker.count(tally, item_id, judgement, model)
            if len(why) < len(tally.doubtful):
                why[item_id] = _doubt(judgement)
            yield queries.output_line(item_id, judgement, judged.judge.hash) | marks

    job.write(lines())
    result = passrate.summary(record, tally, validated_data=validated) | {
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


def _check_output(args: argparse.Namespace) -> None:
    if args.output in (None, Path("-")):
        if not args.estimate:
            raise BadInput("Name a file for the judgements with -o. Standard output is for the pass rate.")
    elif args.output.exists() and args.output.samefile(args.record):
        raise BadInput(f"The output would overwrite {args.record}. Choose another name.")


def _model_column(job: FileJob) -> str:
    table = Table(job.args.items, expect=job.config.fields.columns)
    if job.args.model_column is None:
        return passrate.model_column(table.columns)
    table.require([job.args.model_column])
    return job.args.model_column


def _models(job: FileJob, column: str) -> Iterator[str]:
    if not column:
        return ("" for _ in range(job.count))
    columns = [*job.config.fields.columns, column]  # The judge's columns find the same header as they did before.
    return (texts[column] for _, texts in read_items(job.args.items, columns, optional=columns))


def _is_validated_data(job: FileJob, record: Mapping[str, Any]) -> bool:
    candidates = job.config.fields.candidates
    like = passrate.likeness(record, ((key, [len(texts[name]) for name in candidates]) for key, texts in job.items()))
    if job.args.validated_data and like.mismatch:
        raise BadInput(f"{job.args.items} is not the validated data: {like.mismatch}. Leave out --validated-data.")
    if not (like.mismatch or like.proven or job.args.validated_data):
        terminal.say(
            "These items have the record's ids, but nothing shows that they are the same items. If the record's "
            "sample was drawn from them, add --validated-data for a correction that assumes less."
        )
    return job.args.validated_data or like.proven


def _doubt(judgement: Judgement) -> str:
    if judgement.value is None:
        return judgement.outcome
    return f"{judgement.value}, with a confidence of {words.percent(judgement.confidence or 0)}"


def _notes(record: Mapping[str, Any]) -> list[str]:
    notes = [f"{mark.name}: {mark.text}" for mark in words.marks(record)]
    if record["criteria"] and record["criteria"]["result"] != "met":
        notes.append(f"Criteria: {words.RESULTS[record['criteria']['result']]}. The gate would not pass this judge.")
    return notes


def _report(result: Mapping[str, Any], output: Path) -> Iterator[str]:
    raw, corrected = result["raw"], result["corrected"]
    positive = words.listed([f"“{name}”" for name in result["positive"]], "or")
    yield f"Share of {words.counted(result['n'], 'item')} that are {positive}"
    yield f"  Raw        {words.percent(raw['estimate'], 1)}, by the judge alone"
    if corrected["lower"] is None:
        yield f"  Corrected  none: {corrected['reason']}"
    else:
        estimate, lower, upper = (words.percent(corrected[part], 1) for part in words.PARTS)
        yield f"  Corrected  {estimate} (95% interval {lower} to {upper})"
        yield from textwrap.wrap(result["note"], 100)
    yield from result["notes"]
    yield ""
    yield f"Unresolved: {result['unresolved']:,}. Failed: {result['failed']:,}. Both count as not positive."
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
