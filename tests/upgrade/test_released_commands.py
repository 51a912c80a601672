"""Every command and option that the first release's docs show, or that its commands took, is still understood."""

import argparse
import re
from contextlib import suppress
from importlib import import_module

import pytest

from blindcheck_server import cli
from tests.upgrade.released import release_files

RELEASED = [
    "serve",
    "demo",
    "judge",
    "validate",
    "verify",
    "gate",
    "score",
    "web",
    "worker",
    "backup",
    "restore",
    "reset-password",
]
PLACEHOLDERS = {"N": "8000", "ID": "1"}


def texts(pattern):
    with release_files() as files:
        return {
            each.name: files.extractfile(each).read().decode() for each in files if re.fullmatch(pattern, each.name)
        }


def parser_of(name):
    parser = argparse.ArgumentParser(prog=name, allow_abbrev=False)
    import_module(f"blindcheck_server.commands.{name.replace('-', '_')}").add_arguments(parser)
    return parser


def documented_commands():
    """The words of each, and whether it stands in a sentence, which may leave out what is required."""
    for text in texts(r"README\.md|docs/\w+\.md").values():
        pattern = rf"(^|`|[$ ]+)blindcheck ((?:{'|'.join(RELEASED)}) [^`#|<>&;\n]*)"
        for before, line in re.findall(pattern, text.replace("\\\n", " "), re.MULTILINE):
            words = re.findall(r"\"[^\"]*\"|[^\s\[\]\"']+", line)
            yield [PLACEHOLDERS.get(word, word) for word in words], before == "`"


def test_every_command_is_still_there():
    assert set(RELEASED) <= cli.COMMANDS.keys()


def test_every_documented_command_line_still_parses(capsys):
    commands, faults = list(documented_commands()), []
    for (name, *arguments), in_a_sentence in commands:
        with suppress(SystemExit):
            parser_of(name).parse_args(arguments)
        error = capsys.readouterr().err.partition("error: ")[2]
        if error and not (in_a_sentence and re.search("required|expected one argument", error)):
            faults.append((name, *arguments, error))
    assert len(commands) > 25 and faults == []


@pytest.mark.parametrize("name", RELEASED)
def test_every_option_is_still_taken(name):
    shared = {"judge": "judging_files", "score": "judging_files"} | dict.fromkeys(["serve", "web"], "processes")
    sources = texts(rf"blindcheck/(commands/{name.replace('-', '_')}|{shared.get(name)})\.py")
    options = re.findall(r'add_argument\(\s*(?:"-\w", )?"(--[\w-]+)"', "".join(sources.values()))
    taken = re.findall(r"--[\w-]+", parser_of(name).format_usage() + parser_of(name).format_help())
    assert sources and set(options) <= set(taken)
