"""Asks a judge about every item in a file."""

import argparse
from collections import Counter
from collections.abc import Iterator
from typing import Any

from blindcheck.combine import ANSWERED, FAILED, UNRESOLVED
from blindcheck_server import terminal
from blindcheck_server.judging_files import FileJob, add_run_arguments
from judging import queries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> int:
    job = FileJob(args)
    if args.estimate:
        print(job.estimate())
        return 0
    judged = job.judge()
    outcomes: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    examples: dict[str, str] = {}

    def lines() -> Iterator[dict[str, Any]]:
        for item_id, judgement in queries.stream_judgements(judged):
            outcomes[judgement.outcome] += 1
            if judgement.outcome == FAILED:
                first = next(verdict for verdict in judgement.verdicts if not verdict.ok)
                failures[kind := first.failure or ""] += 1
                examples.setdefault(kind, f"such as item {item_id}: {first.error}")
            yield queries.output_line(item_id, judgement, judged.judge.hash)

    job.write(lines())
    terminal.say(", ".join(f"{outcomes[outcome]:,} {outcome}" for outcome in (ANSWERED, UNRESOLVED, FAILED)) + ".")
    for kind, count in failures.most_common():
        terminal.say(f"{count:,} {kind.replace('_', ' ')}, {examples[kind]}")
    return 0
