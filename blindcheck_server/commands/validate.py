"""A record from labels and verdicts that already exist."""

import argparse
import sys
from pathlib import Path

from blindcheck.errors import BadInput
from blindcheck.records.evidence import Method
from blindcheck.report.terminal import printable, summary
from blindcheck.result import validate

EXIT_CODES = {"met": 0, "not_met": 1, "inconclusive": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit code: 0 recorded, and any criteria met; 1 not met, or too few labels; 2 bad input; 3 inconclusive."
    )
    add = parser.add_argument_group("input").add_argument
    add("table", nargs="?", metavar="TABLE", help="a row per item, with the columns judge and human")
    add("--labels", metavar="FILE", help="in place of TABLE: a row per label (item_id, rater, label)")
    add(
        "--verdicts",
        metavar="FILE",
        action="append",
        help="a row per call (item_id, judge, order, draw, verdict), or what `blindcheck judge` wrote; may be repeated",
    )
    add("--judge", metavar="JUDGE.toml", help="the judge that gave the verdicts; the record then holds for it alone")
    add("--judge-name", metavar="NAME", help="whose record this is, if the verdicts are by several judges")
    add("--positive", metavar="V", action="append", help="the positive class, or several: pass, or 4,5, or 3-5")
    add("--grades", metavar="A,B,C", help="all the classes, in no order")
    add("--scale", metavar="1-5", help="all the classes, from lowest to highest: 1-5, or poor,fair,good")
    add("--items", metavar="FILE", help="the items, for length bias and --group-by")
    add("--group-by", metavar="COLUMN", help="also give the figures for each value of this column")

    add = parser.add_argument_group("criteria, each from 0 to 1; the whole interval must clear its bound").add_argument
    add("--min-kappa", type=float, metavar="X")
    add("--min-sensitivity", type=float, metavar="X")
    add("--min-specificity", type=float, metavar="X")
    add("--max-swap", type=float, metavar="X")
    add("--ceiling-margin", type=float, metavar="X", help="how far kappa may lie below the annotators' own")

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
    record = validate(**options)
    if output:
        record.save(output)
    if html:
        html.write_text(record.to_html(), encoding="utf-8")
    for note in record.notes:
        print(printable(note), file=sys.stderr)
    if as_json:
        sys.stdout.buffer.write(record.to_json().encode())
    else:
        print(summary(record, to=sys.stdout))
    return EXIT_CODES[record["criteria"]["result"]] if record["criteria"] else 0
