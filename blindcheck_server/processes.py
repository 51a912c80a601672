"""What the server's processes share: their address, their preparation, and ending with their parent."""

import argparse
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from importlib import import_module
from multiprocessing.connection import Connection
from typing import NamedTuple

from blindcheck.errors import BadInput, UserError

PARENT = "BLINDCHECK_PARENT_PID"
STOP_SECONDS = 10
LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # How this machine reaches a server that listens on every address.


class Prepared(NamedTuple):
    url: str
    admin_link: str | None
    folder: str
    allowed_hosts: str

    def print_admin_link(self) -> None:
        if self.admin_link:
            print(f"Create the admin with this one-time link: {self.admin_link}", flush=True)


def add_address_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")


def claim_address(host: str, port: int) -> tuple[str, int]:
    """Checks that the address is free, since granian would share a port with another server. Port 0 picks one."""
    try:
        found = socket.getaddrinfo(host.replace("localhost", "127.0.0.1"), port, type=socket.SOCK_STREAM)
        family, *_, address = found[0]
        if not 0 <= port < 2**16:
            raise OverflowError("there is no such port")
        with socket.create_server(address[:2], family=family) as listener:
            return listener.getsockname()[:2]
    except (OSError, OverflowError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else error
        raise BadInput(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --host or --port."
        ) from error


def local_url(host: str, port: int) -> str:
    host = LOOPBACK.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def prepare(command: str, host: str, port: int) -> Prepared:
    """Opens and migrates the databases in a child, so that a process that only watches others never holds Django."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    context = multiprocessing.get_context("fork")
    child = context.Process(target=_prepare, args=(sender, command, host, port), daemon=True)
    child.start()
    sender.close()
    try:
        outcome = receiver.recv()
    except EOFError:
        sys.exit(1)  # The child has printed its error, or was killed.
    child.join()
    if isinstance(outcome, Exception):
        raise outcome
    if outcome.allowed_hosts:
        os.environ.setdefault("BLINDCHECK_ALLOWED_HOSTS", outcome.allowed_hosts)
    return outcome


def _prepare(sender: Connection, command: str, host: str, port: int) -> None:
    os.umask(0o077)
    leave_ctrl_c_to_parent()
    stop_with_parent(os.getppid())
    try:
        import_module("django").setup()
        sender.send(import_module("blindcheck_server.preparing").prepare(command, host, port))
    except (UserError, OSError) as error:
        sender.send(error)


def leave_ctrl_c_to_parent() -> None:
    """For this thread and all that it starts. With SIGINT from the terminal and then SIGTERM, granian stops slowly."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def stop_with_parent(parent: int | None = None) -> None:
    """After a kill -9 of the parent, an orphan would keep the port, or keep spending money."""
    parent = parent or int(os.environ.get(PARENT, 0))

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(STOP_SECONDS)
        os._exit(1)

    if parent:
        threading.Thread(target=watch, name="parent watch", daemon=True).start()
