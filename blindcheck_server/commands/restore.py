import argparse
from pathlib import Path

from blindcheck_server.backups import loading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a file that `blindcheck backup` wrote")
    parser.add_argument("--replace", action="store_true", help="delete what the databases hold now")


def run(args: argparse.Namespace) -> int:
    manifest = loading.load(args.file, replace=args.replace)
    print(f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC ({manifest}).")
    return 0
