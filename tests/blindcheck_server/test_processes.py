"""One machine: `serve`, its children, its files and its limits."""

import os
import re
import signal
import socket
from contextlib import suppress

import pytest

from tests.server import until


def declare(web, path, length, headers=()):
    """Announces a body and sends none of it, so only a server that refuses unread can answer."""
    fields = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": length, **dict(headers)}
    lines = [f"POST {path} HTTP/1.1", "Host: 127.0.0.1", *(f"{name}: {value}" for name, value in fields.items())]
    with socket.create_connection(("127.0.0.1", int(web.url.rpartition(":")[2])), timeout=30) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(connection.recv(12).split()[1])


def serve(site, on_hangup):
    """A child inherits what its parent ignores, and the tests may themselves run under nohup."""
    before = signal.signal(signal.SIGHUP, on_hangup)
    server = site.start("serve")
    signal.signal(signal.SIGHUP, before)
    return server


def test_serve_on_one_machine(install, endpoint):
    site = install("site")
    site.data.mkdir(mode=0o755)
    site.seed(endpoints={endpoint.url: 8}, validations=[{}])
    annotator, lead, (queue,) = site.visitor("annotator1"), site.visitor("lead"), site.queues
    server = serve(site, on_hangup=signal.SIG_IGN)  # As nohup does.
    server.ready().popen.send_signal(signal.SIGHUP)

    # Bodies past their limit.
    assert declare(server, "/sign-in/", 3_000_000, {"Cookie": f"csrftoken={'c' * 32}"}) == 413
    assert declare(server, "/projects/1/datasets/", 3_000_000, annotator.headers) == 413
    assert declare(server, "/projects/1/datasets/", 2_100_000_000, lead.headers) == 413

    # A full disk.
    large = {"file": ("large.csv", "text\n" + f"{'simulated ' * 100}\n" * 3000)}
    answer = {"token": annotator.hand(server, queue)[0]["token"], "answer": 0}
    with server.disk_full():
        assert annotator.post(server, f"/label/{queue}/", **answer).status_code == 503
        assert lead.post(server, "/projects/1/datasets/", large).status_code == 503
    assert (site.count("main", "labelling_label"), site.count("main", "labelling_dataset")) == (0, 1)
    assert annotator.post(server, f"/label/{queue}/", **answer).status_code == 200
    assert site.count("main", "labelling_label") == 1

    # A killed worker is replaced, and takes up what came meanwhile.
    killed = server.child("blindcheck worker")
    os.kill(killed, signal.SIGKILL)
    assert lead.post(server, "/projects/1/datasets/", large).status_code == 302
    assert [path.name for path in (site.data, *site.data.rglob("*")) if path.stat().st_mode & 0o077] == []
    until(lambda: site.count("main", "labelling_dataset WHERE state = 'ready' AND size = 3000"))
    assert server.child("blindcheck worker") != killed

    os.killpg(server.popen.pid, signal.SIGINT)  # As Ctrl-C does.
    assert server.popen.wait(8) == 0  # Less than the time after which it would kill them.
    until(lambda: not server.family(), 2)
    assert not re.search(r"Traceback|Unexpected exit|Ctrl\+C again", site.logs())


@pytest.mark.slow
def test_web_processes_that_are_killed_again_and_again_come_back(site):
    server = serve(site, on_hangup=signal.SIG_DFL).ready()
    server.child("blindcheck worker")

    def has_killed_enough():
        for pid, line in server.family().items():
            if "spawn_main" in line:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        return "The web server stopped. Restarting it." in site.logs()

    until(has_killed_enough)
    until(lambda: server.health().get("worker") == "ok")
    server.popen.send_signal(signal.SIGHUP)  # As closing the terminal does.
    assert server.popen.wait(20) == 0
    until(lambda: not server.family())


@pytest.mark.slow
def test_nothing_outlives_a_kill_9_of_serve(site):
    server = site.start("serve").ready()
    server.child("blindcheck worker")
    server.popen.kill()
    until(lambda: not server.family())


def test_the_process_that_watches_the_others_does_not_load_django(site):
    loaded = site.python("-c", "import sys, blindcheck_server.commands.serve; print(*sys.modules)").stdout.split()
    assert "granian" in loaded and not {"django", "numpy"} & set(loaded)
