"""A user's own modules may have the names of the server's packages.

BLINDCHECK_TEST_PROGRAM names an installed `blindcheck` to try, with the Python that is beside it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.needs import ROOT

THEIRS = ["accounts", "judging", "labelling", "validation"]
# Simulated labels, and a judge that errs on one item in ten.
ROWS = [{"human": human, "judge": human if n % 10 else not human} for human in (True, False) for n in range(60)]
SCRIPT = f"""
import json, sys
import blindcheck
heavy = {{"django", "httpx2", "numpy", "pandas", "pydantic"}} & set(sys.modules)
assert not heavy, heavy
blindcheck.Client("http://127.0.0.1:1", "token")
record = blindcheck.validate("table.jsonl")
assert "<html" in record.to_html()
ours = {{"blindcheck_server", *{THEIRS}}} & set(sys.modules)
assert not ours, ours
import {", ".join(THEIRS)}
print(json.dumps([round(record["kappa"]["estimate"], 3), validation.OWNER]))
"""
TABLES = """
import sys
sys.modules.update(dict.fromkeys(["anthropic", "matplotlib", "pyarrow"]))  # Only the tests have these.
import blindcheck, pandas
frame = pandas.read_json("table.jsonl", lines=True).map(str)
tables = [frame, frame.to_dict("records"), "table.parquet", "table.xlsx"]
print(*{round(blindcheck.validate(table)["kappa"]["estimate"], 3) for table in tables})
"""


@pytest.fixture
def run(tmp_path, environment):
    """Runs `python` or `blindcheck` in the user's folder."""
    for name in THEIRS:
        (tmp_path / f"{name}.py").write_text("OWNER = 'the user'\n")
    (tmp_path / "table.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    (tmp_path / "script.py").write_text(SCRIPT)
    installed = os.environ.get("BLINDCHECK_TEST_PROGRAM")
    programs = Path(installed or sys.executable).parent
    del environment["PYTHONPATH"]
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    if not installed:
        environment["PYTHONPATH"] = str(ROOT)

    def run(program, *args):
        done = subprocess.run(
            [programs / program, *args], env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_library_loads_no_other_name_of_ours_and_leaves_the_users_alone(run):
    assert json.loads(run("python", "script.py")) == [0.8, "the user"]


def test_frames_and_each_kind_of_file_need_only_what_is_installed_with_it(run, tmp_path):
    pd.DataFrame(ROWS).to_parquet(tmp_path / "table.parquet")
    pd.DataFrame(ROWS).to_excel(tmp_path / "table.xlsx", index=False)
    assert run("python", "-c", TABLES).strip() == "0.8"


def test_the_command_measures_and_verifies(run):
    run("blindcheck", "validate", "table.jsonl", "-o", "record.json")
    run("blindcheck", "verify", "record.json")


@pytest.mark.parametrize("program", [["blindcheck"], ["python", "-m", "blindcheck"]], ids=["command", "module"])
def test_a_command_that_needs_the_server_finds_our_packages(run, program, tmp_path):
    printed = run(*program, "shell", "-v", "0", "-c", "import validation.models as ours; print(ours.Round.__name__)")
    assert printed.strip() == "Round"
