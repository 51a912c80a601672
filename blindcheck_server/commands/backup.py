import argparse
import signal
import sys
from pathlib import Path

from blindcheck_server.backups import writing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="the zip file to write; the server may keep running")


def run(args: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a half-written file is removed.
    manifest = writing.write(args.file)
    print(f"Wrote {args.file} ({manifest}).")
    print("It holds the keys and the sealed verdicts, so keep it as private as the server.", file=sys.stderr)
    return 0
