"""Is a record intact, and does it hold for this judge?"""

import argparse
import json

from blindcheck.judges import load_judge_file
from blindcheck.records import words
from blindcheck.records.verify import load, verify, void_because
from blindcheck.report.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0 yes, 1 altered or void, 2 bad input."
    parser.add_argument("record", metavar="RECORD.json")
    parser.add_argument("--judge", metavar="JUDGE.toml", help="also check that the record is for exactly this judge")
    parser.add_argument("--signer", metavar="KEY", help="accept only a record signed with this public key")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    record = load(args.record)
    config = load_judge_file(args.judge, imported=True).config.canonical() if args.judge else None
    result = verify(record, config, args.signer)
    if args.json:
        print(json.dumps({"intact": result.intact, "holds": result.holds if config else None} | vars(result), indent=2))
        return 0 if result.holds else 1

    if not result.intact:
        lines = ["Void: the record cannot be relied on.", *result.problems]
    else:
        lines = ["Intact: its hash and signature are valid, and its rows give its figures.", f"Signer: {result.signer}"]
        lines += [f"{mark.name}: {mark.text}" for mark in words.marks(record)]
        if config:
            lines.insert(
                0, void_because(record, result.changed) if result.changed else "The record holds for this judge."
            )
    print("\n".join(map(printable, lines)))
    return 0 if result.holds else 1
