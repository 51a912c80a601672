"""Running the web server's processes, alone or with a worker. Each is replaced if it dies, and ends with its parent."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server.common import AbstractServer

from blindcheck_server import logs, processes

WEB_PROCESSES = 2


def web_server(host: str, port: int, count: int) -> AbstractServer:
    os.umask(0o077)
    # The user's own folder may well hold an `accounts` package, so it stays off the children's import path.
    os.environ["PYTHONSAFEPATH"] = "1"
    os.environ["PYTHONNODEBUGRANGES"] = "1"  # It saves 1 MB in each child. Our logs name lines, and never columns.
    return Granian(
        "blindcheck_server.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=count,
        blocking_threads=4,
        backpressure=512,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
        log_dictconfig={**logs.CONFIG, "loggers": {"_granian": {"propagate": True}}},
    )


def serve(host: str, port: int, on_ready: Callable[[], None], environment: Mapping[str, str] = {}) -> int:
    """Runs both until Ctrl-C or SIGTERM, and calls `on_ready` once the web server answers."""
    os.environ.update(environment)
    ready, stopping = threading.Event(), threading.Event()
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    server = web_server(host, port, WEB_PROCESSES)

    def stop(*args: object) -> None:
        stopping.set()
        server.signal_handler_interrupt()

    def take_signals() -> None:
        """From granian, which would stop only its own processes, and would reload them on SIGHUP."""
        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        signal.signal(signal.SIGHUP, signal.SIG_IGN if under_nohup else stop)

    def work() -> None:
        try:
            while not _answers(host, port):
                if stopping.wait(0.05):
                    return
            ready.set()
            on_ready()
            _keep_worker(stopping)
        finally:
            stop()

    keeper = threading.Thread(target=work, name="worker watch")
    keeper.start()
    try:
        while not stopping.is_set():
            server.on_startup(take_signals)
            with suppress(SystemExit):  # granian gives up on a process that dies twice within seconds.
                server.serve()
            if not (stopping.is_set() or ready.is_set()):
                return 2
            if not stopping.wait(1):
                print("The web server stopped. Restarting it.", file=sys.stderr)
                server = web_server(host, port, WEB_PROCESSES)
        return 0
    finally:
        stopping.set()
        keeper.join()


def _keep_worker(stopping: threading.Event) -> None:
    processes.leave_ctrl_c_to_parent()  # The worker inherits this.
    command = [sys.executable, "-m", "blindcheck", "worker"]
    while not stopping.is_set():
        worker = subprocess.Popen(command, env=os.environ | {processes.PARENT: str(os.getpid())}, stdout=sys.stderr)
        while not stopping.wait(1) and worker.poll() is None:
            pass
        if not stopping.is_set():
            print(f"The worker stopped (exit code {worker.returncode}). Restarting it.", file=sys.stderr)
        worker.terminate()
        try:
            worker.wait(processes.STOP_SECONDS)
        except subprocess.TimeoutExpired:
            worker.kill()


def _answers(host: str, port: int) -> bool:
    """The port is open before the web server's processes have loaded, so only a reply shows that they have."""
    try:
        with socket.create_connection((processes.LOOPBACK.get(host, host), port), timeout=1) as connection:
            connection.sendall(b"GET /static/icon.svg HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            return connection.makefile("rb").read().startswith(b"HTTP/")
    except OSError:
        return False
