"""The gate as a GitHub Action, and as one line in a test."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import blindcheck
from blindcheck.judges import parse_config, to_toml
from blindcheck.records.build import build_several
from blindcheck.records.evidence import Question
from blindcheck.records.gate import Decision, gate
from blindcheck.records.status import Status
from tests.library.records.test_several import BAD, GOOD
from tests.needs import ROOT, need

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
QUESTIONS = [{"name": name, "rubric": f"Is it {name}?"} for name in ("kind", "brief", "safe")]
CONFIG = parse_config({"model": "m", "mode": "classify", "fields": {"candidates": ["reply"]}, "questions": QUESTIONS})
RECORD = "-a $(touch ran) record.json"


def record_of(**evidence):
    judge = {"config": CONFIG.canonical(), "config_hash": CONFIG.hash}
    return build_several(
        {
            name: replace(each, judges=[replace(each.judges[0], **judge)], question=Question(name, "Is it?"))
            for name, each in evidence.items()
        }
    )


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("three.toml").write_text(to_toml(CONFIG))
    Path(RECORD).write_text(json.dumps(record_of(kind=GOOD, brief=GOOD, safe=BAD)))


@pytest.fixture
def action(files, tmp_path):
    """Runs the gate's step as a runner does, with this environment in place of the one that the first step installs."""
    (tmp_path / "blindcheck").symlink_to(sys.prefix)

    def run(**inputs):
        step = STEPS[-1]
        variables = {
            name: inputs.get(value.split()[1].removeprefix("inputs."), "") for name, value in step["env"].items()
        }
        variables |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_OUTPUT": "output"}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    return run


def test_inputs_reach_the_shell_only_through_the_environment():
    assert not [step["name"] for step in STEPS if "${{" in step["run"]]
    assert sorted(STEPS[-1]["env"].values()) == sorted(f"${{{{ inputs.{name} }}}}" for name in ACTION["inputs"])


def test_actionlint_accepts_the_action(tmp_path):
    """It reads an action only through a workflow that uses it, so the steps are also given to it as a workflow's."""
    need(shutil.which("actionlint"), "actionlint is not installed")
    shutil.copy(ROOT / "action.yml", tmp_path)
    uses = [{"uses": "./", "id": "gate", "with": dict.fromkeys(ACTION["inputs"], "x")}]
    uses.append({"run": "true", "env": {"RESULT": "${{ steps.gate.outputs.result }}"}})
    workflow = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}},
        "jobs": {
            name: {"runs-on": "ubuntu-latest", "steps": steps} for name, steps in (("uses", uses), ("own", STEPS))
        },
    }
    for folder in (".git", ".github/workflows"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ".github/workflows/gate.yml").write_text(yaml.safe_dump(workflow))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("questions", "code", "result"), [("", 1, "not_met"), ("kind\n  brief\n", 0, "passed")])
def test_the_action_ends_as_the_gate_does_and_writes_the_summary(action, questions, code, result):
    done = action(judge="three.toml", record=RECORD, questions=questions)
    assert done.returncode == code, done.stderr
    assert Path("output").read_text() == f"result={result}\n"
    assert "| brief: Passes passed |" in Path("summary.md").read_text()
    assert not Path("ran").exists()


def test_the_action_asks_a_server_with_its_token_and_questions(action, stub_server):
    stub_server.answer = 200, Decision("inconclusive", "Not yet.").to_dict()
    done = action(judge="three.toml", server=stub_server.url, token="secret", questions="kind", project="7")
    ((path, token, body),) = stub_server.requests
    assert (done.returncode, path, token) == (3, "/api/gate", "Bearer secret")
    assert (body["questions"], body["project_id"]) == (["kind"], 7)


def test_a_servers_reason_for_refusing_a_question_is_shown(stub_server):
    stub_server.answer = 400, {"detail": "The record has no question “tone”."}
    with pytest.raises(blindcheck.BadInput, match="no question “tone”"):
        stub_server.ask("--question", "tone")


def test_one_line_fails_a_test_with_the_gates_reason(files):
    with pytest.raises(AssertionError, match=r"Refused\. The criteria were not met on “safe”"):
        blindcheck.require_gate(RECORD, judge="three.toml")


def test_one_line_passes_in_a_project_whose_modules_have_our_names(files):
    Path("blindcheck_server.py").write_text("raise SystemExit('Not this one.')")
    assert blindcheck.require_gate(Path(RECORD), judge=Path("three.toml"), question="kind").result == "passed"


def test_one_line_tells_bad_input_from_a_refusal(files):
    with pytest.raises(blindcheck.BadInput, match=r"^The record has no question “tone”"):
        blindcheck.require_gate(RECORD, judge="three.toml", question=["kind", "tone"])


@pytest.mark.parametrize("evidence", [{"kind": GOOD}, {"kind": GOOD, "brief": GOOD}])
def test_a_record_of_some_of_the_judges_questions_passes_only_for_those(evidence):
    record, holds = record_of(**evidence), Status(changed=[])
    assert (gate(record, holds).result, gate(record, holds, ["kind"]).result) == ("no_record", "passed")
    assert "“safe”" in gate(record, holds).reason
