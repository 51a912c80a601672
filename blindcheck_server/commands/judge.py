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
    outcomes: dict[str, Counter[str]] = {question.name: Counter() for question in job.config.asked}
    failures: dict[str, Counter[str]] = {name: Counter() for name in outcomes}
    examples: dict[tuple[str, str], str] = {}

    def lines() -> Iterator[dict[str, Any]]:
        for item_id, by_question in queries.stream_by_question(judged):
            for name, judgement in by_question.items():
                outcomes[name][judgement.outcome] += 1
                if judgement.outcome == FAILED:
                    first = next(verdict for verdict in judgement.verdicts if not verdict.ok)
                    failures[name][kind := first.failure or ""] += 1
                    examples.setdefault((name, kind), f"such as item {item_id}: {first.error}")
            yield queries.output_line(item_id, by_question, judged.judge.hash)

    job.write(lines())
    for name, counts in outcomes.items():
        summary = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in (ANSWERED, UNRESOLVED, FAILED))
        terminal.say(f"{name}: {summary}." if job.config.several else f"{summary}.")
        for kind, count in failures[name].most_common():
            terminal.say(f"{count:,} {kind.replace('_', ' ')}, {examples[name, kind]}")
    return 0
