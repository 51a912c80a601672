import json
import subprocess
import sys

import pandas as pd
import pytest

from blindcheck.errors import BadInput
from blindcheck_server.cli import run
from tests.library.records import simulated


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(simulated.table(56, 5, 4, 55)).to_csv("table.csv", index=False)
    pd.DataFrame(simulated.table(45, 5, 4, 55)).to_csv("short.csv", index=False)
    (tmp_path / "judge.toml").write_text(simulated.JUDGE_FILE)
    (tmp_path / "edited.toml").write_text(simulated.JUDGE_FILE.replace("answer the", "settle the"))


def test_validate_then_verify_then_gate(cli, tmp_path, capsys):
    made = cli("validate", "table.csv", "--judge", "judge.toml", "--min-kappa", 0.6, "-o", "r.json", "--html", "r.html")
    assert (made.returncode, made.stderr) == (0, "")
    assert "Yes. It meets its criteria." in made.stdout and "0.850" in made.stdout
    assert "Yes. It meets its criteria." in (tmp_path / "r.html").read_text()

    signer = json.loads((tmp_path / "r.json").read_text())["signature"]["signer"]
    assert run(["verify", "r.json", "--judge", "judge.toml", "--signer", signer]) == 0
    assert signer in capsys.readouterr().out
    assert run(["gate", "r.json", "--judge", "judge.toml", "--summary", "summary.md"]) == 0
    assert "importer's claim" in capsys.readouterr().out
    assert "| Kappa | 0.850 (" in (tmp_path / "summary.md").read_text()

    short = cli("validate", "short.csv", "-o", "none.json")
    assert short.returncode == 1 and "Provisional" in short.stdout and "1 more positive" in short.stderr
    assert not (tmp_path / "none.json").exists()


@pytest.mark.parametrize("command", ["verify", "gate"])
def test_a_changed_rubric_an_edited_digit_and_a_record_of_no_judge_are_refused(command, tmp_path, capsys):
    run(["validate", "table.csv", "--judge", "judge.toml", "--min-kappa", "0.6", "-o", "r.json"])
    run(["validate", "table.csv", "--min-kappa", "0.6", "-o", "nameless.json"])
    (tmp_path / "e.json").write_text(
        (tmp_path / "r.json").read_text().replace('"estimate": 0.85', '"estimate": 0.95', 1)
    )
    for arguments, why in [
        (["r.json", "--judge", "edited.toml"], "its rubric changed"),
        (["e.json", "--judge", "judge.toml"], "changed after it was signed"),
        (["r.json", "--judge", "judge.toml", "--signer", "00"], "another key"),
        (["nameless.json", "--judge", "judge.toml"], "names no judge"),
    ]:
        capsys.readouterr()
        assert run([command, *arguments]) == 1
        assert why in capsys.readouterr().out


@pytest.mark.parametrize(
    ("criteria", "exit_code"),
    [([], 0), (["--min-specificity", "0.99"], 1), (["--min-sensitivity", "0.9"], 3), (["--ceiling-margin", "0.1"], 1)],
)
def test_exit_codes_follow_the_criteria(criteria, exit_code, capsys):
    assert run(["validate", "table.csv", "--json", *criteria]) == exit_code
    assert json.loads(capsys.readouterr().out)["n"] == 120


def test_an_input_is_never_overwritten():
    with pytest.raises(BadInput, match="overwrite"):
        run(["validate", "table.csv", "-o", "./table.csv"])


@pytest.mark.parametrize("form", [["out.jsonl"], ["--verdicts", "out.jsonl"]])
def test_the_output_of_judge_joins_labels(form, tmp_path, capsys):
    rows, lines = simulated.table(56, 5, 4, 55), []
    for row in rows:
        second = "fail" if row["id"] == "i0" else row["judge"]
        calls = [(1, ["pass", "fail"], row["judge"]), (2, ["fail", "pass"], second)]
        verdicts = [{"order": o, "draw": 0, "shown": shown, "value": v, "served_model": "s-1"} for o, shown, v in calls]
        cost = {"usd": 0.01, "tokens_in": 10, "tokens_out": 2, "calls": 2}
        lines.append(
            json.dumps({"id": row["id"], "config_hash": simulated.CONFIG.hash, "cost": cost, "verdicts": verdicts})
        )
    (tmp_path / "out.jsonl").write_text("\n".join(lines))
    pd.DataFrame(rows[:-1]).rename(columns={"human": "label"}).to_csv("labels.csv", index=False)

    assert run(["validate", *form, "--labels", "labels.csv", "--judge", "judge.toml", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["judge"], record["n"], record["n_dropped"], record["served_models"]) == ("stand-in", 119, 1, ["s-1"])
    assert (record["swap_inconsistency"]["x"], record["position"]["n_first"]) == (1, 1)
    assert record["judges"][0]["cost"] == {"usd": 1.2, "tokens_in": 1200, "tokens_out": 240, "calls": 240}
    with pytest.raises(BadInput, match="another judge's"):
        run(["validate", *form, "--labels", "labels.csv", "--judge", "edited.toml"])


def test_slow_libraries_load_only_when_needed(environment):
    script = """
import sys, blindcheck
assert "numpy" not in sys.modules
repr(blindcheck.validate("table.csv"))
assert not {"django", "matplotlib", "pandas", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
