"""What `judge`, `score` and `run` share, to run a judge that is the team's own code."""

import argparse
import sys
from pathlib import Path

from blindcheck.judges import EndpointConfig, JudgeConfig
from blindcheck_server import USERS_ENVIRONMENT
from judging.code.pool import DEFAULT_CONCURRENCY, Launch


def add_python_argument(parser: argparse.ArgumentParser) -> None:
    default = "the active environment's, or the nearest .venv's"
    parser.add_argument("--python", metavar="PATH", help=f"the Python for a [code] function; default: {default}")


def launch(args: argparse.Namespace, config: JudgeConfig, limits: EndpointConfig) -> Launch:
    folder = Path(args.judge).absolute().parent
    concurrency = limits.concurrency or DEFAULT_CONCURRENCY
    return Launch(config, folder, USERS_ENVIRONMENT, args.python, concurrency, limits.per_minute, limits.timeout, say)


def say(text: str) -> None:
    """A traceback keeps its lines. Other control characters become spaces."""
    print("".join(c if c.isprintable() or c == "\n" else " " for c in text), file=sys.stderr, flush=True)
