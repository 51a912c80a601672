"""For CI: pass only if a record holds for the judge and its criteria were met."""

import argparse
import json
from pathlib import Path

from blindcheck.errors import BadInput
from blindcheck.judges import load_judge_file
from blindcheck.records.gate import Decision, gate, markdown
from blindcheck.report.terminal import printable
from blindcheck_server import record_check, remote


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit code: 0 passed, 1 refused, 2 bad input or no answer from the server, 3 undecided."
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("record", nargs="?", metavar="RECORD.json")
    source.add_argument("--server", metavar="URL", help="ask a running server, with the token in BLINDCHECK_TOKEN")
    parser.add_argument("--judge", metavar="JUDGE.toml", required=True, help="the judge that you are about to rely on")
    parser.add_argument("--project", type=int, metavar="ID", help="with --server (default: all of the token's)")
    parser.add_argument("--question", action="append", metavar="NAME", help="decide on this question only; repeatable")
    record_check.add_arguments(parser)
    parser.add_argument("--summary", type=Path, metavar="FILE", help="add a Markdown summary to the end of this file")
    parser.add_argument("--json", action="store_true", help="print the decision as JSON")


def run(args: argparse.Namespace) -> int:
    decision = _decide(args)
    if args.summary:
        with args.summary.open("a", encoding="utf-8") as file:
            file.write(markdown(decision))
    if args.json:
        print(json.dumps(decision.to_dict(), indent=2))
    else:
        print("\n".join(map(printable, decision.lines)))
    return decision.exit_code


def _decide(args: argparse.Namespace) -> Decision:
    config = load_judge_file(args.judge, imported=True).config.canonical()
    if args.record is not None:
        if args.project is not None:
            raise BadInput("--project is for --server. A record file belongs to no project.")
        return gate(*record_check.check(args, config), args.question)
    if args.signer is not None or args.max_age is not None:
        raise BadInput("--signer and --max-age are for a record file. A server answers for its own records.")
    body = {"config": config, "project_id": args.project} | ({"questions": args.question} if args.question else {})
    return remote.ask(args.server, "gate", body, read=Decision.from_dict, named_by="--server")
