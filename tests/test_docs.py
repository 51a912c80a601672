"""The manual's commands run as written, and its links lead somewhere."""

import json
import re
import shlex
import shutil

import pytest

from blindcheck_server.cli import COMMANDS
from tests.endpoint import replay, serve
from tests.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_readmes_commands_on_llmbar(data, cli, environment, tmp_path):
    """Items, gold labels and recorded verdicts: LLMBar (Zeng et al. 2024)."""
    for name in ("items.jsonl", "labels.csv"):
        shutil.copy(data / "llmbar" / name, tmp_path)
    environment["OPENAI_API_KEY"] = "a-key"
    judge, commands = tmp_path / "judge.toml", blocks(PAGES[0], "sh")[1].splitlines()
    with serve(replay(data / "llmbar", "GPT-4/Vanilla")) as endpoint:
        judge.write_text(re.sub(r'base_url = ".*"', f'base_url = "{endpoint.url}"', blocks(PAGES[0], "toml")[0]))
        for command in commands:
            result = cli(*shlex.split(command)[1:])
            assert result.returncode == 0, result.stderr
    record = json.loads((tmp_path / "record.json").read_text())
    assert (round(record["kappa"]["estimate"], 3), record["swap_inconsistency"]["x"], record["n"]) == (0.713, 30, 419)

    judge.write_text(judge.read_text().replace("better", "best"))
    result = cli(*shlex.split(commands[-1])[1:])
    assert (result.returncode, "rubric" in result.stdout) == (1, True)


def test_every_command_is_listed():
    assert set(re.findall(r"`blindcheck ([a-z-]+)", (ROOT / "docs" / "commands.md").read_text())) == set(COMMANDS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}, anchor
