"""Judges new items with a judge whose record holds, and corrects its pass rate."""

import argparse
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from blindcheck import passrate
from blindcheck.breakdown import Breakdown
from blindcheck.combine import Judgement
from blindcheck.content_hash import content_hash
from blindcheck.errors import BadInput, Refused
from blindcheck.files import Table, dump, read_items
from blindcheck.files.items import NUMBERED
from blindcheck.judges import load_judge_file
from blindcheck.records import whole, words
from blindcheck.records.formats import current
from blindcheck.records.model import has_several
from blindcheck.report import rates
from blindcheck.report.terminal import printable
from blindcheck_server import record_check, terminal
from blindcheck_server.judging_files import FileJob, Paused, add_run_arguments
from judging import queries
from validation.rounds import movements


class Scored:
    """One question's counts, which grow as the items are written."""

    def __init__(self, part: Mapping[str, Any], breakdown: Breakdown) -> None:
        self.part, self.breakdown = part, breakdown
        self.marker, self.tally = passrate.Marker(part), passrate.Tally()
        self.doubtful: list[dict[str, str]] = []

    def add(self, item_id: str, judgement: Judgement, fields: Mapping[str, str], source_model: str) -> dict[str, bool]:
        """Gives the marks for the item's line."""
        marks = self.marker.count(self.tally, item_id, judgement, source_model)
        self.breakdown.add(fields, marks["positive"])
        if len(self.doubtful) < len(self.tally.doubtful):
            self.doubtful.append({"id": item_id, "why": _doubt(judgement)})
        return marks

    def result(self, validated_data: bool, model_column: str) -> dict[str, Any]:
        found = passrate.summary(self.part, self.tally, validated_data=validated_data, breakdown=self.breakdown)
        return found | {"model_column": model_column or None, "doubtful": self.doubtful, "notes": _notes(self.part)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0 scored, 1 the record does not hold, 2 bad input, 4 the run is paused."
    add_run_arguments(parser)
    parser.add_argument("--record", metavar="RECORD.json", type=Path, required=True, help="it must hold for the judge")
    record_check.add_arguments(parser)
    parser.add_argument("--question", action="append", metavar="NAME", help="score this question only; repeatable")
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
    parts = whole.parts(record, args.question)
    job = FileJob(args)
    table = Table(args.items, expect=job.config.fields.columns)
    table.require([name for name in (args.model_column, args.cluster != "none" and args.cluster) if name])
    column = passrate.model_column(table.columns) if args.model_column is None else args.model_column
    # A one-question judge does not know what the people called its question.
    scored = {
        job.config.asked[job.config.place_of(name if job.config.several else None)].name: Scored(
            part, Breakdown(part, table.columns, args.cluster)
        )
        for name, part in parts.items()
    }
    validated = _is_validated_data(job, table, record)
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

    def lines() -> Iterator[dict[str, Any]]:
        wanted = [name for each in scored.values() for name in each.breakdown.columns]
        more_fields = _fields(job, list(dict.fromkeys(filter(None, [*wanted, column]))))
        for (item_id, judgements), fields in zip(queries.stream_by_question(judged), more_fields, strict=True):
            line, model = queries.output_line(item_id, judgements, judged.judge.hash), fields[column] if column else ""
            marks = {name: each.add(item_id, judgements[name], fields, model) for name, each in scored.items()}
            if job.config.several:
                yield line | {"questions": {name: line["questions"][name] | marks[name] for name in marks}}
            else:
                yield line | marks.popitem()[1]

    job.write(lines())
    results = {name: each.result(validated, column) for name, each in scored.items()}
    if job.config.several:
        shown = {**record, "questions": parts} if has_several(record) else current(record)
        result = {"n": job.count, "record": record["hash"], "questions": results, "notes": words.notes(shown)}
        text = rates.several(result, parts, args.output)
    else:
        (result,) = results.values()
        text = rates.one(result, args.output)
    print(json.dumps(result, indent=2) if args.json else "\n".join(map(printable, text)))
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
    return float(max(part["unresolved"]["n_failed"] / max(part["n"], 1) for part in whole.parts(record).values()))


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
    if passrate.is_validated_data(record, content_hash(dump(row) for _, row in table)):
        return True
    if job.args.validated_data:
        if not passrate.names_items(record):
            terminal.say("The record names no item, so --validated-data could be checked by the number of items alone.")
        return True
    alike = "have the record's ids" if passrate.names_items(record) else "are as many as the validated data's"
    terminal.say(
        f"These items {alike}, but nothing shows that they are the same items. If the record's "
        "sample was drawn from them, add --validated-data for a correction that assumes less."
    )
    return False


def _doubt(judgement: Judgement) -> str:
    if judgement.value is None:
        return judgement.outcome
    return f"{judgement.value}, with a confidence of {words.percent(judgement.confidence or 0)}"


def _notes(record: Mapping[str, Any]) -> list[str]:
    notes = words.notes(current(record))
    if record["criteria"] and record["criteria"]["result"] != "met":
        notes.append(f"Criteria: {words.RESULTS[record['criteria']['result']]}. The gate would not pass this judge.")
    return notes
