import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from blindcheck_server.cli import run
from tests.library.records import simulated


@pytest.fixture(autouse=True)
def own_keys(tmp_path, monkeypatch):
    """Records are signed with the key of the test's own installation, in this process and in the commands it runs."""
    monkeypatch.setenv("BLINDCHECK_DATA_DIR", str(tmp_path / "state"))
    for name in ("MASTER_KEY", "SERVER", "JUDGE_DATABASE_URL"):
        monkeypatch.delenv(f"BLINDCHECK_{name}", raising=False)


@pytest.fixture
def stub_server(tmp_path, monkeypatch):
    """Answers with its `answer`, a status and a body. Its `ask()` runs `gate --server` against it."""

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
        server.url = url
        server.ask = lambda *more: run(["gate", "--server", url, "--judge", str(tmp_path / "judge.toml"), *more])
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
