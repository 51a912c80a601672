import csv
import json
import signal
import subprocess
import sys

import pytest
from sklearn.metrics import cohen_kappa_score

from blindcheck.judges import to_toml
from blindcheck_server.cli import main
from labelling.models import Exposure
from tests.endpoint import Raw, answering, error, replay, serve
from tests.judging.runs import CLASSIFY, config, items, longer
from tests.server import until

pytestmark = pytest.mark.django_db(databases="__all__")
JUDGE = ("judge", "judge.toml", "items.jsonl", "-o", "out.jsonl")


@pytest.fixture
def server(tmp_path):
    with serve(longer) as running:
        write_judge(tmp_path, running)
        write_items(tmp_path, items(20))
        yield running


@pytest.fixture
def command(quick, monkeypatch, capsys, tmp_path):
    """Like `cli`, but in this process and on its databases."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")  # So that it is put back.
    monkeypatch.setattr("django.setup", lambda: None)
    monkeypatch.setattr("blindcheck_server.store.migrate", lambda: None)

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["blindcheck", *map(str, args)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(args, ended.value.code, *capsys.readouterr())

    return run


def write_judge(folder, server, extra="", **settings):
    endpoint = f'[endpoint]\nbase_url = "{server.url}"\nconcurrency = 4\n{extra}'
    (folder / "judge.toml").write_text(to_toml(config(**settings)) + endpoint)


def write_items(folder, given):
    (folder / "items.jsonl").write_text("".join(json.dumps({"id": name, **texts}) + "\n" for name, texts in given))


def output(folder):
    return [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]


@pytest.mark.slow
def test_all_of_llmbar_as_gpt_4_judged_it(command, data, server, tmp_path):
    server.respond = replay(data / "llmbar", "GPT-4/Vanilla")
    write_judge(tmp_path, server, fields={"context": ["prompt"], "candidates": ["a", "b"]})
    result = command("judge", "judge.toml", data / "llmbar" / "items.jsonl", "-o", "out.jsonl")
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    with (data / "llmbar" / "labels.csv").open(newline="") as file:
        gold = {row["item_id"]: row["label"] == "a" for row in csv.DictReader(file)}
    lines = output(tmp_path)
    assert [line["id"] for line in lines] == list(gold)
    assert round(cohen_kappa_score(list(gold.values()), [line["value"] == "a" for line in lines]), 3) == 0.713
    assert "389 answered, 30 unresolved, 0 failed" in result.stderr
    assert server.calls == 838
    assert Exposure.objects.filter(user=None).count() == 419


def test_each_line_holds_every_question_and_the_summary_counts_each(command, server, tmp_path):
    asked = [{"name": "kind", "rubric": "Is it kind?"}, {"name": "tone", "rubric": "How apt?", "grades": [1, 2, 3]}]
    write_judge(tmp_path, server, **CLASSIFY, rubric="", questions=asked)
    server.respond = answering(lambda name, verdicts, texts: verdicts[0] if name == "tone" else max(verdicts))
    result = command(*JUDGE)
    assert "kind: 20 answered, 0 unresolved" in result.stderr and "tone: 0 answered, 20 unresolved" in result.stderr
    assert {name: line["value"] for name, line in output(tmp_path)[0]["questions"].items()} == {
        "kind": "pass",
        "tone": None,
    }
    assert server.calls == 40


def test_estimate_cap_resume_and_reuse(command, server, tmp_path):
    estimate = command(*JUDGE, "--estimate")
    assert ("20 items, 40 calls" in estimate.stdout, server.calls) == (True, 0)

    capped = command(*JUDGE, "--max-calls", 15)
    assert (capped.returncode, server.calls, (tmp_path / "out.jsonl").exists()) == (4, 15, False)
    assert ("cap of 15 calls" in capped.stderr, "may pass it" in capped.stderr) == (True, False)
    assert "one reply may pass it" in command(*JUDGE, "--max-tokens", 1).stderr

    write_items(tmp_path, items(21)[::-1])
    assert (command(*JUDGE).returncode, server.calls) == (0, 42)
    line = output(tmp_path)[0]
    first, second = line.pop("verdicts")
    assert line.pop("cost").keys() == {"usd", "tokens_in", "tokens_out", "calls"}
    assert line == {
        **{"id": "i20", "outcome": "answered", "value": "new", "confidence": None, "degradation": None},
        **{"swap_checked": True, "config_hash": config().hash},
    }
    assert (first["shown"], first["verdict"], first["value"], first["ok"]) == (["old", "new"], "B", "new", True)
    assert (second["shown"], second["verdict"], second["order"], second["draw"]) == (["new", "old"], "A", 2, 0)


def test_stuck_and_failed_items_are_named(command, server, tmp_path):
    def respond(body):
        text = body["messages"][1]["content"]
        return error(400, "Odd \x1b[31m input") if "Question 3?" in text else "Hm." if "n 5?" in text else longer(body)

    server.respond = respond
    paused = command(*JUDGE)
    assert (paused.returncode, "Item i3:" in paused.stderr, "--fail-stuck" in paused.stderr) == (4, True, True)
    assert "\x1b" not in paused.stderr
    done = command(*JUDGE, "--fail-stuck")
    assert (done.returncode, "18 answered, 0 unresolved, 2 failed" in done.stderr) == (0, True)
    assert (output(tmp_path)[5]["value"], output(tmp_path)[5]["verdicts"][0]["reply"]) == (None, "Hm.")


@pytest.mark.slow
def test_a_stopped_command_repeats_only_the_calls_in_flight(cli, environment, server, tmp_path):
    for number, code, answered in ((signal.SIGKILL, -9, 10), (signal.SIGINT, 130, 24)):
        server.respond = lambda body, last=answered: longer(body) if server.calls <= last else Raw(200, delay=600)
        with subprocess.Popen([sys.executable, "-m", "blindcheck", *JUDGE], env=environment, cwd=tmp_path) as process:
            try:
                until(lambda last=answered: server.calls == last + 4)
            finally:
                process.send_signal(number)
            assert process.wait(30) == code
    server.respond = longer
    assert (cli(*JUDGE).returncode, server.calls) == (0, 40 + 4 + 4)
    assert [line["value"] for line in output(tmp_path)] == ["new"] * 20


def test_bad_input_is_refused_before_any_call(command, server, tmp_path):
    def refusal(*args):
        result = command(*args)
        assert (result.returncode, server.calls, "Traceback" in result.stderr) == (2, 0, False)
        return result.stderr

    assert "would overwrite items.jsonl" in refusal(*JUDGE[:-1], "items.jsonl")
    write_judge(tmp_path, server, 'api_key_env = "NOT_SET_ANYWHERE"')
    assert "NOT_SET_ANYWHERE is not set" in refusal(*JUDGE)
    write_items(tmp_path, [*items(600), ("last", {"question": "?", "old": "x"})])
    assert "line 601" in refusal(*JUDGE)


def test_too_many_failures_write_nothing_and_the_next_attempt_asks_again(command, server, tmp_path):
    server.respond = lambda body: "Hm."
    paused = command(*JUDGE)
    assert (paused.returncode, "--accept-failures" in paused.stderr) == (4, True)
    assert not (tmp_path / "out.jsonl").exists()
    server.respond = longer
    assert "20 answered, 0 unresolved, 0 failed" in command(*JUDGE).stderr


@pytest.mark.parametrize("fresh", [[], ["--fresh"]])
def test_accepted_failures_are_written_and_not_asked_about_again(command, server, tmp_path, fresh):
    write_items(tmp_path, items(2))
    server.respond = lambda body: "Hm."
    assert command(*JUDGE, *fresh).returncode == 4
    assert (command(*JUDGE, *fresh, "--accept-failures").returncode, server.calls) == (0, 4)
    assert [line["outcome"] for line in output(tmp_path)] == ["failed"] * 2


def test_headers_come_from_the_variable_that_the_file_names(command, server, tmp_path, monkeypatch):
    write_judge(tmp_path, server, 'headers_env = "OUR_HEADERS"')
    assert "OUR_HEADERS is not set" in command(*JUDGE).stderr
    monkeypatch.setenv("OUR_HEADERS", "X-Team: evals")
    assert (command(*JUDGE).returncode, server.headers[0]["X-Team"]) == (0, "evals")


def test_the_id_column_can_be_chosen_or_rows_numbered(command, server, tmp_path):
    write_items(tmp_path, [("same", texts | {"ticket": name}) for name, texts in items(2)])
    for option, ids in ((["--id-column", "ticket"], ["i0", "i1"]), (["--number-rows"], ["1", "2"])):
        assert command(*JUDGE, *option).returncode == 0
        assert [line["id"] for line in output(tmp_path)] == ids
