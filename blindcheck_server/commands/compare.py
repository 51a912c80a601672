"""For CI and for people: is the other system better than the baseline?"""

import argparse
import json
import sys
from pathlib import Path

from blindcheck.comparing.function import compare
from blindcheck.comparing.result import EXIT_CODES, Comparison
from blindcheck.errors import BadInput
from blindcheck_server import compare_on_server

# The options that `blindcheck.compare` takes under the same names.
OF_FILES = ("other", "labels", "items", "column", "positive", "grades", "scale", "threshold", "read_as")
OF_BOTH = ("baseline", "question", "group_by", "cluster")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0 better, 1 worse, 2 bad input, 3 unclear."
    add = parser.add_argument_group("input").add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help="a table with the columns id, system, judge and human; or two outputs of `score`, the baseline's first",
    )
    add("--baseline", metavar="NAME", help="the system to compare with")
    add("--other", metavar="NAME", help="the system to compare, if the table has more than two")
    add("--labels", metavar="FILE", help="people's labels on random pairs, with the columns id, system and human")
    add("--items", metavar="FILE", help="a row for each id, for segments and clusters")
    add("--question", metavar="NAME", action="append", help="compare on this question only; may be repeated")

    add = parser.add_argument_group("what the columns and values mean").add_argument
    add(
        "--column",
        metavar="ROLE=PATH",
        action="append",
        help="where a role is: id, system, judge, human, rater or question; human several times is a column a rater",
    )
    add("--positive", metavar="V", action="append", help="what counts as a pass: pass, or 4,5, or 3-5")
    add("--grades", metavar="A,B,C", help="all the classes, in no order")
    add("--scale", metavar="1-5", help="all the classes, from lowest to highest: 1-5, or poor,fair,good")
    add("--threshold", type=float, metavar="X", help="a judge's number of X or more is a pass")
    add("--read-as", metavar="FROM=TO", action="append", help="read one value as another, or with no TO as empty")
    add("--group-by", metavar="COLUMN", action="append", help="give the figures for each segment; may be repeated")
    add("--cluster", metavar="COLUMN", help="which pairs belong together, or none (default: question_id or the like)")

    compare_on_server.add_arguments(parser)

    add = parser.add_argument_group("output").add_argument
    add("--summary", type=Path, metavar="FILE", help="add a Markdown summary to the end of this file")
    add("--json", action="store_true", help="print the comparison as JSON")


def run(args: argparse.Namespace) -> int:
    if len(args.files) > 2:
        raise BadInput("Give one table, or a file for each of two systems.")
    inputs = [Path(file).resolve() for file in (*args.files, args.labels, args.items) if file]
    if args.summary and args.summary.resolve() in inputs:
        raise BadInput(f"The summary would be added to {args.summary}, which is an input. Choose another name.")
    if args.server:
        found = compare_on_server.ask(args)
        return present(found, args) if isinstance(found, Comparison) else _present_pending(found, args)
    compare_on_server.refuse_its_options(args)
    options = {name: getattr(args, name) for name in (*OF_FILES, *OF_BOTH)}
    options["positive"] = args.positive and ",".join(args.positive)
    return present(compare(*args.files, **options), args)


def present(comparison: Comparison, args: argparse.Namespace) -> int:
    _add_summary(args.summary, comparison.to_markdown())
    print(json.dumps(comparison.to_dict(), indent=2) if args.json else _printable(str(comparison)))
    return comparison.exit_code


def _present_pending(pending: compare_on_server.Pending, args: argparse.Namespace) -> int:
    why = " ".join(pending.notes)
    _add_summary(args.summary, f"### Blindcheck comparison: no answer yet\n\n{why}\n\nIt is at {pending.url}\n")
    print(why, file=sys.stderr)
    if args.json:
        print(json.dumps({"answer": "unclear", "raw": None, "corrected": None, "notes": pending.notes}, indent=2))
    return EXIT_CODES["unclear"]


def _add_summary(path: Path | None, markdown: str) -> None:
    if path:
        with path.open("a", encoding="utf-8") as file:
            file.write(markdown)


def _printable(text: str) -> str:
    """In a pipe that is not UTF-8, a minus sign must not become a question mark."""
    encoding = sys.stdout.encoding
    plain = text if encoding.lower().startswith("utf") else text.translate(str.maketrans("“”−", '""-'))
    return plain.encode(encoding, "replace").decode(encoding)
