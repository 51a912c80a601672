"""What the client does when the other end is not a healthy Blindcheck, and what it shows meanwhile."""

import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from blindcheck import BadInput, Client
from blindcheck.client import Unreachable, connection, waiting
from tests.server import free_port


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0, 0))
    monkeypatch.setattr(waiting, "FIRST_PAUSE", 0)


@pytest.fixture
def stub():
    """Gives its `answers` in turn, and notes each path that it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            status, body = server.answers.pop(0)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_address_and_token_default_to_the_environment(stub, monkeypatch):
    monkeypatch.setenv("BLINDCHECK_SERVER", f"{stub.url}/under/")
    monkeypatch.setenv("BLINDCHECK_TOKEN", "SECRET\n")
    stub.answers = [(200, '{"id": 1}')]
    assert (Client().me(), stub.paths) == ({"id": 1}, ["/under/api/me"])
    assert "SECRET" not in repr(Client())


@pytest.mark.parametrize(
    ("url", "token", "message"),
    [
        (None, "token", "set BLINDCHECK_SERVER"),
        ("http://127.0.0.1:1", None, "Set BLINDCHECK_TOKEN"),
        ("http://127.0.0.1:1", "two\nlines", "Set `token`"),
        ("127.0.0.1:1", "token", "starts with http://"),
        ("http://127.0.0.1:port", "token", "is not an address"),
    ],
)
def test_a_missing_or_odd_setting_is_named(monkeypatch, url, token, message):
    monkeypatch.delenv("BLINDCHECK_SERVER", raising=False)
    monkeypatch.delenv("BLINDCHECK_TOKEN", raising=False)
    with pytest.raises(BadInput, match=message):
        Client(url, token)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((307, ""), "Redirects are not followed"),
        ((401, "{}"), "Check `token`"),
        ((404, "<h1>Not found</h1>"), "status 404. Check `url`"),
        ((200, "<h1>Sign in</h1>"), "did not answer as a Blindcheck server does"),
        ((200, "{}"), "did not answer as a Blindcheck server does"),
    ],
)
def test_a_strange_answer_is_explained_and_nothing_more_is_sent(stub, answer, message):
    stub.answers = [answer]
    with pytest.raises(BadInput, match=message):
        Client(stub.url, "token").projects()
    assert len(stub.paths) == 1


def test_a_server_that_is_briefly_unavailable_is_asked_again(stub):
    stub.answers = [(502, "Bad gateway"), (503, "{}"), (200, '{"id": 1}')]
    assert Client(stub.url, "token").me() == {"id": 1}


def test_a_server_that_is_not_there_gets_a_plain_message():
    with pytest.raises(Unreachable, match=r"^Cannot reach http://127\.0\.0\.1:\d+, which `url` names: .*refused\.$"):
        Client(f"http://127.0.0.1:{free_port()}", "token").me()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_bar_shows_only_in_a_terminal(monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setenv("COLUMNS", "100")
    steps = iter([waiting.Pending("It is waiting for \x1b{kim}.", 30, 1200, "labels"), None])
    waiting.until_done(lambda: next(steps), None)
    assert ("30/1,200 labels. It is waiting for {kim}." in screen.getvalue()) == is_terminal
    assert bool(screen.getvalue()) == is_terminal
