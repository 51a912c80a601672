"""`blindcheck compare --server`: a server judges two systems' outputs, and its people label a blind spot check."""

import argparse
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import blindcheck
from blindcheck.comparing.result import Comparison
from blindcheck.errors import BadInput, UserError
from blindcheck.report.terminal import printable

if TYPE_CHECKING:
    from blindcheck.client import Project, StoredComparison

OPTIONS = ("judge", "project", "endpoint", "outputs", "verdicts", "annotator", "readings", "timeout", "name")
FOR_FILES = ("labels", "items", "column", "positive", "grades", "scale", "threshold", "read_as")


class Pending(NamedTuple):
    """A comparison that has no figure yet which the token's owner may see."""

    url: str
    notes: list[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "FILE is then the baseline's outputs and the other system's, or one file with a column for each."
    add = parser.add_argument_group("on a server", about).add_argument
    add("--server", metavar="URL", help="judge and label there, with a lead's token in BLINDCHECK_TOKEN")
    add("--judge", metavar="JUDGE.toml", help="the judge's file")
    add("--project", metavar="NAME", help="its name or id (default: the token's only one)")
    add("--endpoint", metavar="NAME", help="for a judge that is new to the project (default: the only one)")
    add("--outputs", nargs=2, metavar=("BASELINE", "OTHER"), help="the outputs' columns (default: the judge's own)")
    add(
        "--verdicts",
        nargs="+",
        metavar="FILE",
        help="of a judge that ran elsewhere: one file a system, or pairwise one",
    )
    add("--annotator", metavar="NAME", action="append", help="who labels; may be repeated (default: every annotator)")
    add("--readings", type=int, metavar="N", help="the most that the spot check may take, or 0 for none (default: 400)")
    add("--timeout", type=float, metavar="SECONDS", help="then exit with 3; the same command later finds its labels")
    add("--name", help="of the comparison, such as the pull request's number")


def refuse_its_options(args: argparse.Namespace) -> None:
    if given := [name for name in OPTIONS if getattr(args, name) is not None]:
        raise BadInput(f"--{given[0]} is for a comparison on a server. Give --server too.")


def ask(args: argparse.Namespace) -> Comparison | Pending:
    """The answer or, at the timeout, the latest check."""
    if not args.judge:
        raise BadInput("--server needs --judge, the file of the judge that is to read the outputs.")
    if given := [name for name in FOR_FILES if getattr(args, name) is not None]:
        raise BadInput(f"--{given[0].replace('_', '-')} is for files of verdicts, and means nothing with --server.")
    try:
        with blindcheck.Client(args.server) as client:
            stored = _start(client.project(_name_or_id(args.project)), args)
            print(f"The comparison is at {stored.url}", file=sys.stderr)
            with suppress(TimeoutError):
                stored.wait(args.timeout)
    except UserError as error:  # Even if the server refused: the exit code 1 means that the other system is worse.
        raise BadInput(printable(str(error))) from error
    notes = [stored.error] if stored.error else []
    if stored.state != "done":
        notes.append(f"It is still {stored.state}, and goes on. Run the same command later for its answer.")
    if not (found := stored.so_far()):
        return Pending(stored.url, notes)
    if stored.more_readings:
        notes.append(f"Settling it would take about {stored.more_readings:,} more readings.")
    return replace(found, notes=(*found.notes, *notes, f"The regressions can be read at {stored.url}"))


def _start(project: "Project", args: argparse.Namespace) -> "StoredComparison":
    choices: dict[str, Any] = {"name": args.name, "baseline_name": args.baseline, "other_name": args.other}
    choices |= {"group_by": args.group_by, "cluster": args.cluster, "questions": args.question}
    if args.outputs:
        choices["baseline_column"], choices["other_column"] = args.outputs
    if args.readings == 0:
        choices["annotators"] = []
    else:
        choices |= {"readings": args.readings, "annotators": args.annotator and _members(project, args.annotator)}
    files = [Path(file) for file in args.files]
    endpoint = _name_or_id(args.endpoint)
    return project.compare(*files, judge=args.judge, endpoint=endpoint, verdicts=args.verdicts or (), **choices)


def _members(project: "Project", names: list[str]) -> list[int]:
    known = {member.username: member.id for member in project.members() if "annotator" in member.roles}
    if unknown := [name for name in names if name not in known]:
        raise BadInput(f"“{unknown[0]}” is no annotator of this project. Those are: {', '.join(known) or 'nobody'}.")
    return [known[name] for name in names]


def _name_or_id(given: str | None) -> str | int | None:
    return int(given) if given and given.isdecimal() else given
