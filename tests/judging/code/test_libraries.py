"""The examples in docs/own-judge.md, on the real libraries, from the judge file to a passed gate.

Items are made up, and their labels are simulated. libraries/build makes the environments.
"""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.endpoint import serve
from tests.judging.code.teams import write_lines
from tests.needs import ROOT, need

PAGE = (ROOT / "docs" / "own-judge.md").read_text().partition("## Examples")[2]
QUIET = {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "LANGSMITH_TRACING": "false"}

# Loaded by the team's Python as it starts. It notes and refuses any look-up or connection that would leave loopback.
LOOPBACK_ONLY = """
import sys

def guard(event, arguments):
    address = arguments if event == "socket.getaddrinfo" else arguments[1] if event == "socket.connect" else None
    if isinstance(address, tuple) and address[0] not in ("127.0.0.1", b"127.0.0.1"):
        with open("contacted.log", "a") as log:
            log.write(f"{address}\\n")
        raise OSError("Only loopback may be contacted.")

sys.addaudithook(guard)
"""
REPLIES = {
    "DeepEval": lambda right: json.dumps({"score": 9 if right else 1, "reason": "The reason."}),
    "Inspect": lambda right: f"The reason.\nGRADE: {'C' if right else 'I'}",
    "openevals": lambda right: json.dumps({"reasoning": "The reason.", "score": right}),
    "Node": lambda right: "pass" if right else "fail",
}


def block(text, language):
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def write_example(name, folder):
    section = PAGE.partition(f"### {name}\n")[2].partition("###")[0]
    judge, glue = block(PAGE, "toml"), block(section, "js" if name == "Node" else "python")
    assert len([line for line in glue.splitlines() if line]) <= 10
    if top := re.search(r"Add `(.*?)` at the top", section):
        judge = f"{top[1]}\n{judge}"
    if instead := re.search(r"Put `(.*?)` in place of `function`", section):
        judge = re.sub("function = .*", instead[1], judge)
    (folder / "judge.toml").write_text(judge)
    (folder / ("correct.mjs" if name == "Node" else "correct.py")).write_text(glue)


@pytest.mark.libraries
@pytest.mark.parametrize("name", REPLIES)
def test_from_the_judge_file_to_a_passed_gate(name, cli, environment, tmp_path):
    if name == "Node":
        need(shutil.which("node"), "Node is not installed")
    else:
        python = Path(os.environ.get("BLINDCHECK_TEST_LIBRARIES", ""), name.lower(), "bin", "python")
        need(python.exists(), "the libraries are not built; see `make test-libraries`")
        environment["BLINDCHECK_PYTHON"] = str(python.absolute())
    write_example(name, tmp_path)
    (tmp_path / "guard").mkdir()
    (tmp_path / "guard" / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    answers = ["RIGHT-ANSWER", "WRONG-ANSWER"] * 55
    rows = [{"id": n, "question": f"Question {n}?", "reference": "So.", "answer": a} for n, a in enumerate(answers)]
    write_lines(tmp_path / "items.jsonl", rows)
    grades = ("C", "I") if name == "Inspect" else ("pass", "fail")
    labels = "".join(f"{row['id']},simulated,{grades[row['id'] % 2]}\n" for row in rows)
    (tmp_path / "labels.csv").write_text(f"item_id,rater,label\n{labels}")

    commands = [shlex.split(line)[1:] for line in block(PAGE, "sh").splitlines()]
    with serve(lambda request: REPLIES[name]("RIGHT-ANSWER" in json.dumps(request))) as endpoint:
        environment |= QUIET | {"OPENAI_BASE_URL": endpoint.url, "OPENAI_API_KEY": "a-key"}
        environment |= {"PYTHONPATH": str(tmp_path / "guard"), "HOME": str(tmp_path)}
        for command in commands:
            result = cli(*command, timeout=300)
            assert result.returncode == 0, result.stdout + result.stderr
    assert endpoint.calls == len(rows)
    assert json.loads((tmp_path / "record.json").read_text())["kappa"]["estimate"] == 1
    assert name == "Node" or "The reason." in (tmp_path / "out.jsonl").read_text()
    assert not (tmp_path / "contacted.log").exists()

    glue = next(tmp_path.glob("correct.*"))
    glue.write_text(glue.read_text().replace("gpt-4o-mini", "another-model"))
    result = cli(*commands[-1])
    assert (result.returncode, glue.name in result.stdout) == (1, True)
