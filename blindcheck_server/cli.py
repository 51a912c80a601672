"""The `blindcheck` command. Only the chosen command's module is imported, which keeps `--help` instant."""

import argparse
import os
import sys
from importlib import import_module
from typing import NamedTuple

from blindcheck.errors import UserError


class Command(NamedTuple):
    summary: str
    opens_store: bool
    migrates: bool = True


COMMANDS = {
    "serve": Command("Run the web server and a worker.", False),
    "demo": Command("Try it on a simulated example, with no key and no network.", False),
    "judge": Command("Ask a judge about every item in a file. Run it again to resume.", True),
    "validate": Command("Build a record from labels and verdicts that already exist.", False),
    "verify": Command("Check that a record is intact, and that it holds for a judge.", False),
    "gate": Command("For CI: pass only if the record holds and its criteria were met.", False),
    "score": Command("Judge new items with a judge whose record holds, and correct its pass rate.", True),
    "compare": Command("Say whether one system is better than another, corrected by people's labels.", False),
    "push": Command("Send a period's traffic to a watch on a server. It is safe to repeat.", False),
    "run": Command("Answer a server's calls to a judge that is your own code. It shows no verdict.", False),
    "web": Command("Run the web server alone.", False),
    "worker": Command("Run a worker alone.", True),
    "backup": Command("Write both databases and the keys to one file.", True, migrates=False),
    "restore": Command("Load a backup.", True, migrates=False),
    "reset-password": Command("Print a one-time link with which a person sets a new password.", True),
}
DJANGO_COMMANDS = {"check", "dbshell", "makemigrations", "migrate", "shell", "showmigrations"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "blindcheck_server.settings"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are tiny, and idle threads spin.
    try:
        sys.exit(run(sys.argv[1:]))
    except UserError as error:
        print(f"blindcheck: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        print(f"blindcheck: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def run(argv: list[str]) -> int:
    name = argv[0] if argv else ""
    if argv == ["migrate"]:  # Django's own would do one database, and take a lost one for a new one.
        import_module("django").setup()
        import_module("blindcheck_server.store").migrate()
        return 0
    if name in DJANGO_COMMANDS:
        import_module("django.core.management").execute_from_command_line(["blindcheck", *argv])
        return 0
    parser = argparse.ArgumentParser(prog="blindcheck", description="Find out whether you can trust your LLM judge.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {
        key: commands.add_parser(key, help=command.summary, description=command.summary)
        for key, command in COMMANDS.items()
    }
    if name not in COMMANDS:
        parser.parse_args(argv or ["--help"])  # Prints the help or the error, and exits.

    opens_store = COMMANDS[name].opens_store
    if opens_store:
        import_module("django").setup()
        import_module("blindcheck_server.store").allow(name)
    module = import_module(f"blindcheck_server.commands.{name.replace('-', '_')}")
    module.add_arguments(parsers[name])
    args = parser.parse_args(argv)
    if opens_store and COMMANDS[name].migrates:
        import_module("blindcheck_server.store").migrate()
    return module.run(args)
