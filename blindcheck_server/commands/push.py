"""Sends a period's traffic to a watch on a running server."""

import argparse
import datetime
import json
import os
from pathlib import Path

from blindcheck.client import Client, Period, Project, Watch
from blindcheck.errors import BadInput
from blindcheck.report.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It is safe to repeat. The token is in BLINDCHECK_TOKEN. Exit code: 0 pushed, 1 refused or the watch's record "
        "no longer holds, 2 bad input or no answer from the server."
    )
    parser.add_argument("items", type=Path, metavar="ITEMS", help="the period's traffic, one item to a row")
    parser.add_argument("--server", metavar="URL", help="default: BLINDCHECK_SERVER")
    parser.add_argument("--project", type=int, metavar="ID", help="default: the token's only one")
    parser.add_argument("--watch", metavar="NAME", help="the newest of this name; default: the project's only one")
    parser.add_argument("--period", metavar="NAME", default="", help="default: its date")
    parser.add_argument("--date", type=_date, metavar="YYYY-MM-DD", help="the period's last day; default: today")
    parser.add_argument("--verdicts", type=Path, metavar="FILE", help="for a judge that runs elsewhere")
    parser.add_argument("--wait", action="store_true", help="until it is scored and on the desks")
    parser.add_argument("--record", type=Path, metavar="FILE", help="save the record here, with its status renewed")
    parser.add_argument("--json", action="store_true", help="print the period and the record's standing as JSON")


def run(args: argparse.Namespace) -> int:
    if not (server := args.server or os.environ.get("BLINDCHECK_SERVER")):
        raise BadInput("Name the server with --server, or set BLINDCHECK_SERVER.")
    if args.record and args.record.suffix.lower() != ".json":
        raise BadInput("The file for --record must end in .json.")
    with Client(server) as client:
        project = _project(client, args.project)
        watch = project.watch(args.watch)
        try:
            period = watch.push(args.items, args.period, date=args.date, verdicts=args.verdicts)
            period.wait(until="scored" if args.wait else "imported")
        finally:
            if args.record:  # Also if the push was refused, since the file must then carry the bad news.
                project.record(watch.record_id).save(args.record)
        watch.refresh()
    if args.json:
        print(json.dumps(period.to_dict() | {"standing": watch.standing}, indent=2))
    else:
        print("\n".join(map(printable, _lines(watch, period))))
    return 0 if watch.standing["holds"] else 1


def _project(client: Client, wanted: int | None) -> Project:
    if wanted is None and len(yours := client.projects()) > 1:
        raise BadInput(f"Name one of your projects with --project: {', '.join(f'{p.id} ({p.name})' for p in yours)}.")
    return client.project(wanted)


def _lines(watch: Watch, period: Period) -> list[str]:
    sizes = f"{period.size:,} items, of which {period.scored:,} are scored and {period.wanted:,} go to the desks"
    lines = [f"{watch.name}, period {period.name}: {sizes}. Now: {period.state}. {period.note}".strip()]
    if not watch.standing["holds"]:
        return [*lines, f"The record no longer holds. {watch.standing['moved']}".strip()]
    confirmed = watch.standing["confirmed_on"]
    return [*lines, "The record holds." + (f" The latest clean period is from {confirmed}." if confirmed else "")]


def _date(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-03-31") from None
