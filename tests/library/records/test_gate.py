import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from blindcheck.errors import BadInput
from blindcheck.records.build import build
from blindcheck.records.evidence import Criteria
from blindcheck.records.gate import NO_RECORD, gate
from blindcheck.records.words import Standing
from blindcheck_server.cli import run
from tests.library.records import simulated

HOLDS = Standing(changed=[])
GOOD = simulated.evidence(400, (0.98,))


@pytest.mark.parametrize(
    ("criteria", "tuned", "standing", "result", "exit_code"),
    [
        (simulated.USUAL, False, HOLDS, "passed", 0),
        (simulated.USUAL, False, Standing(intact=False), "altered", 1),
        (simulated.USUAL, False, Standing(changed=["model"]), "void", 1),
        (simulated.USUAL, False, Standing(changed=[], stale=True), "stale", 1),
        (simulated.USUAL, True, HOLDS, "tuned", 1),
        (Criteria(), False, HOLDS, "no_criteria", 1),
        (Criteria(min_kappa=0.99), False, HOLDS, "not_met", 1),
        (Criteria(min_kappa=0.9), False, HOLDS, "inconclusive", 3),
        (Criteria(min_kappa=0.9), True, HOLDS, "tuned", 1),
    ],
)
def test_the_decision(criteria, tuned, standing, result, exit_code):
    decision = gate(build(replace(GOOD, criteria=criteria, judges=[replace(GOOD.judges[0], tuned=tuned)])), standing)
    assert (decision.result, decision.exit_code) == (result, exit_code)


def test_a_caller_that_did_not_compare_the_judge_gets_no_pass():
    with pytest.raises(ValueError, match="must be told"):
        gate(build(GOOD), Standing())


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Answers with `server.answer`, a status and a body. `server.ask()` runs the command against it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append((self.path, self.headers["Authorization"], json.loads(body or "null")))
            self.send_response(server.answer[0])
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(server.answer[1]).encode())

        do_GET = do_POST

    (tmp_path / "judge.toml").write_text(simulated.JUDGE_FILE)
    monkeypatch.setenv("BLINDCHECK_TOKEN", "token")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url, server.requests = f"http://127.0.0.1:{server.server_port}/", []
        server.ask = lambda *more: run(["gate", "--server", url, "--judge", str(tmp_path / "judge.toml"), *more])
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_server_decides(server, capsys):
    server.answer = 200, gate(build(GOOD), HOLDS).to_dict()
    assert server.ask("--project", "7") == 0
    assert server.requests == [("/api/gate", "Bearer token", {"config": simulated.CONFIG.canonical(), "project_id": 7})]
    assert capsys.readouterr().out.startswith("Passed. The record holds")
    server.answer = 200, NO_RECORD.to_dict()
    assert server.ask() == 1


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [(401, {}, "Check BLINDCHECK_TOKEN"), (302, {}, "status 302"), (200, {"passed": True}, "did not answer as")],
)
def test_any_other_answer_is_no_pass_and_the_token_follows_no_redirect(server, status, body, message):
    server.answer = status, body
    with pytest.raises(BadInput, match=message):
        server.ask()
    assert len(server.requests) == 1
