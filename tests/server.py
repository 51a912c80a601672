"""Blindcheck's own processes, started as a user starts them."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import time


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """`blindcheck serve`, `web` or `demo`, in a process group of its own."""

    def __init__(self, environment, folder, program=(sys.executable, "-m", "blindcheck")):
        self.environment, self.folder, self.program = environment, folder, program
        self.port, self.process = free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / f"server-{self.port}.log"

    def start(self, command="serve", ready="is running at"):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.program, command, "--port", str(self.port)],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        until(lambda: (ready in self.output if ready else self.listens()) or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.output
        return self

    @property
    def output(self):
        return self.log.read_text()

    def link(self, after):
        return until(lambda: re.search(rf"{after}: (http\S+)", self.output))[1]

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        """kill -9, of the server and of all that it started."""
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            until(lambda: not self.listens())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()
