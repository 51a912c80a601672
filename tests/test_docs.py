"""The manual agrees with the product, and its links lead somewhere. tests/journeys/test_manual.py runs its examples."""

import argparse
import json
import re
import shlex
import shutil
import tomllib
from functools import cache
from importlib import import_module

import pytest

from blindcheck.judges import parse_config
from blindcheck_server.cli import COMMANDS
from tests.endpoint import replay, serve
from tests.manual import DOCS, PAGES, README, blocks
from tests.needs import ROOT


@cache
def parser_of(command):
    parser = argparse.ArgumentParser(prog=command, allow_abbrev=False)
    import_module(f"blindcheck_server.commands.{command.replace('-', '_')}").add_arguments(parser)
    return parser


@pytest.mark.slow
def test_the_readmes_commands_on_llmbar(data, cli, environment, tmp_path):
    """Items, gold labels and recorded verdicts: LLMBar (Zeng et al. 2024)."""
    for name in ("items.jsonl", "labels.csv"):
        shutil.copy(data / "llmbar" / name, tmp_path)
    environment["OPENAI_API_KEY"] = "a-key"
    judge, commands = tmp_path / "judge.toml", blocks(README, "sh")[1].splitlines()
    with serve(replay(data / "llmbar", "GPT-4/Vanilla")) as endpoint:
        judge.write_text(re.sub(r'base_url = ".*"', f'base_url = "{endpoint.url}"', blocks(README, "toml")[0]))
        for command in commands:
            result = cli(*shlex.split(command)[1:])
            assert result.returncode == 0, result.stderr
    record = json.loads((tmp_path / "record.json").read_text())
    assert (round(record["kappa"]["estimate"], 3), record["swap_inconsistency"]["x"], record["n"]) == (0.713, 30, 419)

    judge.write_text(judge.read_text().replace("better", "best"))
    result = cli(*shlex.split(commands[-1])[1:])
    assert (result.returncode, "rubric" in result.stdout) == (1, True)


def test_every_command_is_listed():
    assert set(re.findall(r"`blindcheck ([a-z-]+)", (DOCS / "commands.md").read_text())) == set(COMMANDS)


def test_every_command_line_parses():
    shell = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", " ")
    lines = re.findall(r"^blindcheck ([^#>\n]*)", shell, re.MULTILINE)
    for command, *arguments in map(shlex.split, lines):
        parser_of(command).parse_args(arguments)
    assert len(lines) > 20


def test_every_option_of_a_command_is_described():
    manual = "".join(page.read_text() for page in PAGES)
    options = {option for command in COMMANDS for option in re.findall(r"--[\w-]+", parser_of(command).format_usage())}
    assert options - set(re.findall(r"--[\w-]+", manual)) == set()


def test_every_judge_file_is_valid():
    """But for those that name a team's code, which tests/judging/code/test_libraries.py runs."""
    files = [tomllib.loads(block) for page in PAGES for block in blocks(page, "toml")]
    judges = [settings for settings in files if "model" in settings]
    for settings in judges:
        settings.pop("endpoint", None)
        parse_config(settings)
    assert len(judges) > 3


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"\]\(docs/([\w-]+\.md)", README.read_text())) == {page.name for page in DOCS.glob("*.md")}


def test_benchmarks_are_cited_on_one_page():
    citing = [page.name for page in PAGES if re.search(r"python -m benchmarks|make bench", page.read_text())]
    assert citing == ["benchmarks.md"]


def test_every_benchmark_that_is_cited_exists():
    cited = set(re.findall(r"python -m benchmarks\.(\w+)", (DOCS / "benchmarks.md").read_text()))
    assert cited and cited <= {path.stem for path in (ROOT / "benchmarks").iterdir()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}, anchor
