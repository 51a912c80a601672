import csv
import json
import signal
import subprocess
import sys

import pytest
from sklearn.metrics import cohen_kappa_score

from judging.config import to_toml
from tests import services
from tests.endpoint import Raw, error, replay, serve
from tests.judging.runs import config, items, longer, until

JUDGE = ("judge", "judge.toml", "items.jsonl", "-o", "out.jsonl")


@pytest.fixture
def server(tmp_path):
    with serve(longer) as running:
        write_judge(tmp_path, running)
        write_items(tmp_path, items(20))
        yield running


def write_judge(folder, server, extra="", **settings):
    endpoint = f'[endpoint]\nbase_url = "{server.url}"\nconcurrency = 4\n{extra}'
    (folder / "judge.toml").write_text(to_toml(config(**settings)) + endpoint)


def write_items(folder, given):
    (folder / "items.jsonl").write_text("".join(json.dumps({"id": name, **texts}) + "\n" for name, texts in given))


def output(folder):
    return [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]


def test_all_of_llmbar_as_gpt_4_judged_it(cli, environment, data, server, tmp_path):
    server.respond = replay(data / "llmbar", "GPT-4/Vanilla")
    write_judge(tmp_path, server, fields={"context": ["prompt"], "candidates": ["a", "b"]})
    result = cli("judge", "judge.toml", data / "llmbar" / "items.jsonl", "-o", "out.jsonl")
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    with (data / "llmbar" / "labels.csv").open(newline="") as file:
        gold = {row["item_id"]: row["label"] == "a" for row in csv.DictReader(file)}
    lines = output(tmp_path)
    assert [line["id"] for line in lines] == list(gold)
    assert round(cohen_kappa_score(list(gold.values()), [line["value"] == "a" for line in lines]), 3) == 0.713
    assert "389 answered, 30 unresolved, 0 failed" in result.stderr
    assert server.calls == 838
    printed = services.sql(environment, "main", "SELECT COUNT(*) FROM labelling_exposure WHERE user_id IS NULL")
    assert printed == [(419,)]


def test_estimate_cap_resume_and_reuse(cli, server, tmp_path):
    estimate = cli(*JUDGE, "--estimate")
    assert ("20 items, 40 calls" in estimate.stdout, server.calls) == (True, 0)

    capped = cli(*JUDGE, "--max-calls", 15)
    assert (capped.returncode, server.calls, (tmp_path / "out.jsonl").exists()) == (4, 15, False)
    assert "cap of 15 calls" in capped.stderr

    write_items(tmp_path, items(21)[::-1])
    assert (cli(*JUDGE).returncode, server.calls) == (0, 42)
    line = output(tmp_path)[0]
    first, second = line.pop("verdicts")
    assert line.pop("cost").keys() == {"usd", "tokens_in", "tokens_out", "calls"}
    assert line == {
        **{"id": "i20", "outcome": "answered", "value": "new", "confidence": None, "degradation": None},
        **{"swap_checked": True, "config_hash": config().hash},
    }
    assert (first["shown"], first["verdict"], first["value"], first["ok"]) == (["old", "new"], "B", "new", True)
    assert (second["shown"], second["verdict"], second["order"], second["draw"]) == (["new", "old"], "A", 2, 0)


def test_stuck_and_failed_items_are_named(cli, server, tmp_path):
    def respond(body):
        text = body["messages"][1]["content"]
        return error(400, "Odd \x1b[31m input") if "Question 3?" in text else "Hm." if "n 5?" in text else longer(body)

    server.respond = respond
    paused = cli(*JUDGE)
    assert (paused.returncode, "Item i3:" in paused.stderr, "--fail-stuck" in paused.stderr) == (4, True, True)
    assert "\x1b" not in paused.stderr
    done = cli(*JUDGE, "--fail-stuck")
    assert (done.returncode, "18 answered, 0 unresolved, 2 failed" in done.stderr) == (0, True)
    assert (output(tmp_path)[5]["value"], output(tmp_path)[5]["verdicts"][0]["reply"]) == (None, "Hm.")


@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_command_repeats_only_the_calls_in_flight(cli, environment, server, tmp_path, number, code):
    server.respond = lambda body: longer(body) if server.calls <= 10 else Raw(200, delay=600)
    with subprocess.Popen([sys.executable, "-m", "blindcheck", *JUDGE], env=environment, cwd=tmp_path) as process:
        try:
            until(lambda: server.calls == 14)
        finally:
            process.send_signal(number)
        assert process.wait(30) == code
    server.respond = longer
    assert (cli(*JUDGE).returncode, server.calls) == (0, 44)
    assert [line["value"] for line in output(tmp_path)] == ["new"] * 20


def test_bad_input_is_refused_before_any_call(cli, server, tmp_path):
    def refusal(*args):
        result = cli(*args)
        assert (result.returncode, server.calls, "Traceback" in result.stderr) == (2, 0, False)
        return result.stderr

    assert "would overwrite items.jsonl" in refusal(*JUDGE[:-1], "items.jsonl")
    write_judge(tmp_path, server, 'api_key_env = "NOT_SET_ANYWHERE"')
    assert "NOT_SET_ANYWHERE is not set" in refusal(*JUDGE)
    write_items(tmp_path, [*items(600), ("last", {"question": "?", "old": "x"})])
    assert "line 601" in refusal(*JUDGE)
