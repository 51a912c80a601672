"""A record from labels and verdicts that already exist."""

import argparse
import json
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.records.evidence import Method
from blindcheck.report import terminal
from blindcheck.result import NoRecord, validate
from blindcheck.tables.options import Unclear, flag

EXIT_CODES = {"met": 0, "not_met": 1, "inconclusive": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit code: 0 recorded, and any criteria met; 1 not met, or too few labels; 2 bad input; 3 inconclusive."
    )
    add = parser.add_argument_group("input").add_argument
    add(
        "table", nargs="?", metavar="TABLE", help="a row per item, with the columns judge and human; or a tool's export"
    )
    add("--labels", metavar="FILE", help="in place of TABLE: a row per label (item_id, rater, label), or an export")
    add(
        "--verdicts",
        metavar="FILE",
        action="append",
        help="a row per call (item_id, judge, order, draw, verdict), or what `blindcheck judge` wrote; may be repeated",
    )
    add("--judge", metavar="JUDGE.toml", help="the judge that gave the verdicts; the record then holds for it alone")
    add("--judge-name", metavar="NAME", help="whose record this is, if the verdicts are by several judges")
    add("--question", metavar="NAME", action="append", help="measure this one of several questions; may be repeated")
    add("--items", metavar="FILE", help="the items, for length bias, segments and clusters")

    add = parser.add_argument_group("what the columns and values mean").add_argument
    add(
        "--column",
        metavar="ROLE=PATH",
        action="append",
        help="where a role is: id, human, judge, rater and so on; human several times is a column for each rater",
    )
    add("--positive", metavar="V", action="append", help="the positive class, or several: pass, or 4,5, or 3-5")
    add("--grades", metavar="A,B,C", help="all the classes, in no order")
    add("--scale", metavar="1-5", help="all the classes, from lowest to highest: 1-5, or poor,fair,good")
    add("--threshold", type=float, metavar="X", help="a judge's number of X or more is the positive class")
    add("--read-as", metavar="FROM=TO", action="append", help="read one value as another, or with no TO as empty")
    add("--verdicts-by", choices=["candidate", "position"], help="what a pairwise verdict names")
    add("--group-by", metavar="COLUMN", action="append", help="give the figures for each segment; may be repeated")
    add("--cluster", metavar="COLUMN", help="which items belong together, or none (default: question_id or the like)")

    add = parser.add_argument_group("criteria, each from 0 to 1; the whole interval must clear its bound").add_argument
    add("--min-kappa", type=float, metavar="X")
    add("--min-sensitivity", type=float, metavar="X")
    add("--min-specificity", type=float, metavar="X")
    add("--max-swap", type=float, metavar="X")
    add("--ceiling-margin", type=float, metavar="X", help="how far kappa may lie below the annotators' own")
    add("--no-failing-segment", action="store_true", help="no segment of --group-by clearly fails")

    add = parser.add_argument_group("intervals").add_argument
    add("--conf", type=float, default=Method.conf, metavar="X", help="confidence level (default: %(default)s)")
    add("--draws", type=int, default=Method.draws, metavar="N", help="draws for each (default: %(default)s)")
    add("--seed", type=int, default=Method.seed, metavar="N", help="of those and of split items (default: %(default)s)")

    add = parser.add_argument_group("output").add_argument
    add("--title", help="the report's title")
    add("--json", action="store_true", help="print the record in place of the summary")
    add("-o", "--output", type=Path, metavar="RECORD.json", help="write the signed record")
    add("--html", type=Path, metavar="REPORT.html", help="write the report, as one file")


def run(args: argparse.Namespace) -> int:
    options = dict(vars(args))
    as_json, output, html = options.pop("json"), options.pop("output"), options.pop("html")
    files = [args.table, args.labels, *(args.verdicts or ()), args.judge, args.items]
    taken = [Path(file).resolve() for file in files if file]
    for target in filter(None, (output, html)):
        if target.resolve() in taken:
            raise BadInput(f"Writing {target} would overwrite another file of this command. Choose another name.")
        taken.append(target.resolve())

    options["positive"] = args.positive and ",".join(args.positive)
    try:
        record = validate(**options)
    except Unclear as error:
        if not error.likely:
            raise
        raise BadInput(f"{error.cause}\nThis would probably work:\n  {_command(args, error)}") from None
    except NoRecord as error:
        _print_notes(error.notes)
        print(json.dumps(error.figures, indent=2) if as_json else _provisional(error.figures))
        raise
    if output:
        record.save(output)
    if html:
        html.write_text(record.to_html(), encoding="utf-8")
    _print_notes(record.notes)
    if as_json:
        sys.stdout.buffer.write(record.to_json().encode())
    else:
        print(terminal.summary(record, to=sys.stdout))
    return EXIT_CODES[record["criteria"]["result"]] if record["criteria"] else 0


def _provisional(figures: dict[str, Any]) -> str:
    by_question = [each | {"title": f"Question {name}"} for name, each in figures.get("questions", {}).items()]
    return "\n\n".join(terminal.provisional(each, to=sys.stdout) for each in by_question or [figures])


def _print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(terminal.printable(note), file=sys.stderr)


def _command(args: argparse.Namespace, error: Unclear) -> str:
    """The command as it was given, with the options that would probably settle what is unclear."""
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    # A suggestion takes the place of what was given for the same option, or for the same role.
    replaced = {
        (name, value.partition("=")[0] if name in ("column", "read_as") else "") for name, value in error.likely
    }
    words = ["blindcheck", "validate", *filter(None, [args.table])]
    for name, given in vars(args).items():
        if name == "table" or given == parser.get_default(name) or (name, "") in replaced:
            continue
        if given is True:
            words.append(flag(name, "")[0])
            continue
        for value in map(str, given if isinstance(given, list) else [given]):
            words += [] if (name, value.partition("=")[0]) in replaced else flag(name, value)
    return terminal.printable(shlex.join(words + error.flags))
