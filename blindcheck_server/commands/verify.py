"""Is a record intact, and does it hold for this judge?"""

import argparse
import json
from typing import Any

from blindcheck.judges import load_judge_file
from blindcheck.records import words
from blindcheck.records.formats import current
from blindcheck.records.status import Status
from blindcheck.records.words import Record
from blindcheck.report.terminal import printable
from blindcheck_server import record_check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0 yes, 1 it is altered or does not hold, 2 bad input or no answer from the server."
    parser.add_argument("record", metavar="RECORD.json")
    parser.add_argument("--judge", metavar="JUDGE.toml", help="also check that the record is for exactly this judge")
    record_check.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    config = load_judge_file(args.judge, imported=True).config.canonical() if args.judge else None
    record, status = record_check.check(args, config)
    if args.json:
        print(json.dumps(_as_json(record, status) | {"holds": status.holds if config else None}, indent=2))
    else:
        print("\n".join(map(printable, _as_lines(record, status))))
    # With no judge, the question is whether the file is genuine, and an old file is no less so.
    genuine = status.intact and not status.moved
    return 0 if (status.holds if config else genuine) else 1


def _as_json(record: Record, status: Status) -> dict[str, Any]:
    signature = record.get("signature")
    return vars(status) | {
        "known_at": status.known_at and status.known_at.isoformat(timespec="seconds"),
        "signer": signature.get("signer", "") if isinstance(signature, dict) else "",
    }


def _as_lines(record: Record, status: Status) -> list[str]:
    if not status.intact:
        return [words.why_not(record, status)]
    lines = []
    if not status.holds:
        lines.append(words.why_not(record, status))
    elif status.changed is not None:
        lines.append("The record holds for this judge.")
    lines.append("Intact: its hash and signature are valid, and its rows give its figures.")
    lines.append(f"Signer: {record['signature']['signer']}")
    return lines + words.notes(current(record), status)
