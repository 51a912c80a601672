"""Judging a file from the command line, in steps that `judge` and `score` share.

add_run_arguments(parser)
job = FileJob(args)                     # checks the judge, the items and the output before any call
job.estimate()
run = job.judge(served_models=...)      # raises Paused, which exits with 4
job.write(lines)                        # lines: `output_line` of each of `stream_judgements(run)`
"""

import argparse
import hashlib
import json
import os
import random
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from blindcheck.atomic_write import replacing
from blindcheck.errors import BadInput, UserError
from blindcheck.files import jsonl_lines, read_items
from blindcheck.judges import EndpointConfig, load_judge_file, parse_endpoint
from blindcheck_server import own_code, terminal
from judging import actions, foreground, queries
from judging.caps import Caps
from judging.models import Run
from judging.providers import reply_limit
from labelling import exposure

SAMPLE_SIZE = 200


class Paused(UserError):
    exit_code = 4

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("judge", metavar="JUDGE.toml", type=Path)
    parser.add_argument("items", metavar="ITEMS", type=Path, help="CSV, TSV, xlsx, JSON, JSON Lines or Parquet")
    parser.add_argument("-o", "--output", metavar="OUT.jsonl", type=Path, help="written once every item is judged")
    ids = parser.add_mutually_exclusive_group()
    ids.add_argument("--id-column", metavar="COLUMN", help="the column of your own ids; default: a guess")
    ids.add_argument("--number-rows", dest="id_column", action="store_const", const="", help="use row numbers as ids")
    parser.add_argument("--estimate", action="store_true", help="print the calls, tokens and cost, and call nothing")
    parser.add_argument("--concurrency", metavar="N", type=int, help="calls in flight, in place of the judge file's")
    own_code.add_python_argument(parser)
    parser.add_argument("--fresh", action="store_true", help="reuse no earlier replies")
    parser.add_argument("--fail-stuck", action="store_true", help="fail the items that keep breaking the endpoint")
    parser.add_argument("--retry-failed", action="store_true", help="ask again about items failed as too long or stuck")
    parser.add_argument("--accept-failures", action="store_true", help="go on however many calls fail")
    caps = parser.add_argument_group("caps", "The run pauses before it would pass one, counting earlier attempts.")
    caps.add_argument("--max-calls", metavar="N", type=int)
    caps.add_argument("--max-tokens", metavar="N", type=int)
    caps.add_argument("--max-usd", metavar="DOLLARS", type=float)


class FileJob:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.config, endpoint = load_judge_file(args.judge)
        if endpoint is None and not (args.estimate or self.config.code):
            raise BadInput(
                f"{args.judge} does not say where to send calls. Add an [endpoint] table, with "
                'provider = "openai" or base_url = "http://127.0.0.1:11434/v1".'
            )
        self.endpoint = endpoint or EndpointConfig()
        if args.concurrency is not None:
            self.endpoint = parse_endpoint(self.endpoint.model_dump() | {"concurrency": args.concurrency})
        self.caps = Caps(args.max_calls, args.max_tokens, args.max_usd)
        self.output: Path | None = None if args.output in (None, Path("-")) else args.output
        self._check_output()
        self.count, self._sample_tokens, self.items_hash = self._survey()

    def items(self) -> Iterator[tuple[str, dict[str, str]]]:
        fields = self.config.fields
        return read_items(self.args.items, fields.columns, optional=fields.context, id_column=self.args.id_column)

    def estimate(self) -> str:
        estimate = queries.estimate_for(self.config, self._sample_tokens, self.count, self.endpoint.preset_name)
        calls = f"{terminal.counted(self.count, 'item')}, {terminal.counted(estimate.calls, 'call')}"
        if self.config.code:
            return f"{calls}. What your code spends is not known here."
        cost = terminal.money(estimate.usd)
        return f"{calls}. Estimate, before reuse or hidden reasoning: {estimate.tokens:,} tokens, {cost}."

    def judge(self, served_models: Iterable[str] = (), usual_failures: float | None = None) -> Run:
        """The finished run. The served models and the share of failed calls are the record's, if there is one."""
        run = foreground.open_run(
            config=self.config,
            settings=self.endpoint,
            items_hash=self.items_hash,
            caps=self.caps,
            fresh=self.args.fresh,
            served_models=tuple(served_models),
            usual_failures=usual_failures,
        )
        terminal.say(self.estimate())
        if self.caps.depend_on_replies and not reply_limit(self.config, self.endpoint.preset_name):
            terminal.say("The judge sets no `max_tokens`, so calls slow down near the cap, and one reply may pass it.")
        if run.items_total < self.count:
            actions.add_items(run=run, items=self.items())
        if self.args.retry_failed or (run.failures_question and not self.args.accept_failures):
            actions.retry_failed(run)
        if run.calls_done:
            terminal.say(f"Already done: {terminal.counted(run.calls_done, 'call')}.")
        launch = own_code.launch(self.args, self.config, self.endpoint) if self.config.code else None
        with _interruptible() as interrupted, terminal.live_progress() as show:
            progress = foreground.make_calls(run, stopping=interrupted, show=show, launch=launch)
            while progress.failures_open and self.args.accept_failures:
                actions.accept_failures(run)
                progress = foreground.make_calls(run, stopping=interrupted, show=show, launch=launch)
        if progress.pause_kind == Run.Pause.STUCK:
            for item_id, error in queries.stuck_items(run, limit=5).items():
                terminal.say(f"Item {item_id}: {error}")
            if self.args.fail_stuck:
                actions.fail_stuck(run)
                progress = queries.progress(run)
        terminal.say(terminal.status(progress))
        if progress.finished:
            return run
        again = "Nothing is lost: run the command again to resume."
        if progress.state == Run.State.RUNNING:
            terminal.say(f"Stopped. {again}")
            raise KeyboardInterrupt
        if progress.pause_kind == Run.Pause.STUCK:
            again = "Run the command again to retry them, and add --fail-stuck to record them as failed."
        if progress.pause_kind == Run.Pause.FAILURES:
            again = "Run the command again to retry them, or add --accept-failures to go on."
        run.refresh_from_db()
        raise Paused(f"The run is paused. {progress.pause_reason} {again}", run)

    def write(self, lines: Iterable[dict[str, Any]]) -> None:
        """The output appears whole or not at all. Records on these items will say that their verdicts were printed."""
        candidates = self.config.fields.candidates
        exposure.note_printed(
            ([text for name, text in texts.items() if name not in candidates], [texts[name] for name in candidates])
            for _, texts in self.items()
        )
        chunks = (line.encode() for line in jsonl_lines(lines))
        if self.output is None:
            sys.stdout.buffer.writelines(chunks)
        elif self.output.exists() and not self.output.is_file():  # A pipe or a device cannot be replaced.
            with self.output.open("wb") as file:
                file.writelines(chunks)
        else:
            with replacing(self.output, 0o666) as file:
                file.writelines(chunks)

    def _check_output(self) -> None:
        output = self.output
        if output is None:
            return
        if output.is_dir() or not os.access(output if output.exists() else output.resolve().parent, os.W_OK):
            raise BadInput(f"Cannot write to {output}. Name a file in a folder that exists and that you may write to.")
        for source in (self.args.items, self.args.judge):
            if output.exists() and source.exists() and output.samefile(source):
                raise BadInput(f"The output would overwrite {source}. Choose another name.")

    def _survey(self) -> tuple[int, list[int], str]:
        """Reads the whole file, so that a bad row shows before anything is stored or spent."""
        digest, chance, count = hashlib.sha256(), random.Random(1), 0
        sample: list[int] = []
        for count, (item_id, texts) in enumerate(self.items(), 1):
            digest.update(json.dumps([item_id, texts]).encode())
            if count <= SAMPLE_SIZE:
                sample.append(queries.likely_tokens(self.config, texts))
            elif (place := chance.randrange(count)) < SAMPLE_SIZE:
                sample[place] = queries.likely_tokens(self.config, texts)
        return count, sample, digest.hexdigest()


@contextmanager
def _interruptible() -> Iterator[Callable[[], bool]]:
    """Turns Ctrl-C and SIGTERM into a flag, so that replies that were paid for are stored first."""
    flag = threading.Event()
    before = {number: signal.signal(number, lambda *_: flag.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield flag.is_set
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
