"""An installation made of real processes, and annotators who reach it over HTTP. For tests and the drill."""

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from uuid import UUID

import requests

from tests import services
from tests.needs import ROOT
from tests.server import free_port, until

CSRF = "c" * 32
SIGN_IN = """
from accounts.models import User
from tests.cast import client_of
for user in User.objects.all(): print(user.username, client_of(user).cookies["sessionid"].value)
"""


class Process:
    """`blindcheck COMMAND`, in a process group of its own."""

    def __init__(self, environment, log, command, *options):
        self.environment, self.log, self.arguments = environment, log, [command, *options]
        if command not in ("worker", "run"):
            port = free_port()
            self.arguments += ["--port", str(port)]
            self.url = f"http://127.0.0.1:{port}"
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.popen = subprocess.Popen(
                [sys.executable, "-m", "blindcheck", *self.arguments],
                env=self.environment,
                cwd=self.log.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def health(self):
        """Empty while it does not answer."""
        assert self.popen.poll() is None, self.log.read_text()
        try:
            return requests.get(f"{self.url}/health", timeout=30).json()
        except requests.RequestException:
            return {}

    def ready(self):
        until(self.health, 120)
        return self

    def family(self):
        """The command lines of the process and of all that it started, by process id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.getsid(int(folder.name)) == self.popen.pid and (line := (folder / "cmdline").read_text()):
                    found[int(folder.name)] = line.replace("\0", " ")
        return found

    def child(self, pattern):
        return until(lambda: next((pid for pid, line in self.family().items() if re.search(pattern, line)), None))

    @contextlib.contextmanager
    def disk_full(self):
        """No file that these processes write to takes another byte."""

        def limit(size):
            for pid in self.family():
                with contextlib.suppress(ProcessLookupError):
                    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        limit(0)
        try:
            yield
        finally:
            limit(resource.RLIM_INFINITY)

    def kill(self):
        if self.family():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        until(lambda: not self.family())


class Installation:
    def __init__(self, folder, variables=()):
        folder.mkdir(exist_ok=True)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")}
        self.folder, self.data, self.processes = folder, folder / "state", []
        self.environment = (
            inherited | dict(variables) | {"BLINDCHECK_DATA_DIR": str(self.data), "PYTHONPATH": str(ROOT)}
        )

    def python(self, *arguments, **variables):
        environment = self._with(variables) | {"DJANGO_SETTINGS_MODULE": "blindcheck_server.settings"}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=300)

    def run(self, *arguments, code=0, **variables):
        """Runs a command to its end, and gives all that it printed. Variables go without their BLINDCHECK_."""
        result = self.python("-m", "blindcheck", *arguments, **variables)
        assert result.returncode == code and "Traceback" not in result.stderr, result.stdout + result.stderr
        return result.stdout + result.stderr

    def start(self, command, *options, **variables):
        if command == "web":
            options = ("--processes", "1", *options)
        log = self.folder / f"{command}-{len(self.processes)}.log"
        self.processes.append(Process(self._with(variables), log, command, *options))
        return self.processes[-1]

    def seed(self, **plan):
        result = self.python("-m", "tests.blindcheck_server.seeding", json.dumps(plan))
        assert result.returncode == 0, result.stderr
        self.sessions, self.tokens = json.loads(result.stdout)

    def sign_in(self):
        """Everyone, after a restore, which ends all sessions."""
        self.sessions = dict(map(str.split, self.run("shell", "--no-imports", "-c", SIGN_IN).splitlines()))

    @cached_property
    def queues(self):
        rows = self.sql("main", "SELECT id FROM labelling_queue ORDER BY created_at")
        return [str(UUID(str(row[0]))) for row in rows]

    def queues_under_way(self):
        """Spot checks come first, and then the oldest."""
        rounds = "SELECT queue_id FROM validation_round WHERE state = 'running' ORDER BY kind <> 'spot check', id"
        made = {row[0] for row in self.sql("main", "SELECT id FROM labelling_queue")}
        return [str(UUID(str(row[0]))) for row in self.sql("judge", rounds) if row[0] in made]

    def visitor(self, name):
        return Visitor(name, self.sessions[name])

    def sql(self, which, statement):
        return services.sql(self.environment, which, statement)

    def count(self, which, rows):
        return self.sql(which, f"SELECT COUNT(*) FROM {rows}")[0][0]

    def await_records(self, count):
        """Waits for the workers, but not for their next look, or for the seconds in which a label may be changed."""
        self.sql("main", "UPDATE labelling_label SET at = '2026-01-01 00:00:00'")
        self.sql(
            "judge", "UPDATE validation_round SET due_at = '2026-01-01 00:00:00' WHERE due_at IS NOT NULL OR watched"
        )
        until(lambda: self.count("judge", "validation_record") == count)

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes)

    def stop(self):
        for process in self.processes:
            process.kill()

    def _with(self, variables):
        return self.environment | {f"BLINDCHECK_{name}": str(value) for name, value in variables.items()}

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()


class Visitor:
    """A signed-in browser, which speaks as the pages do."""

    def __init__(self, name, session):
        self.name = name
        self.headers = {"Cookie": f"sessionid={session}; csrftoken={CSRF}", "X-CSRFToken": CSRF}

    def get(self, web, path):
        return requests.get(web.url + path, headers=self.headers, timeout=60)

    def post(self, web, path, files=None, **fields):
        headers = self.headers | {"Accept": "application/json"}
        return requests.post(web.url + path, fields, files=files, headers=headers, timeout=60, allow_redirects=False)

    def hand(self, web, queue, **fields):
        response = self.post(web, f"/label/{queue}/", **fields)
        response.raise_for_status()
        return response.json()["hand"]

    def label(self, web, queue, count):
        """Labels rightly until `count` or an empty hand, and says how many that was."""
        hand, done = self.hand(web, queue), 0
        while hand and done < count:
            hand, done = self.hand(web, queue, token=hand[0]["token"], answer=read(hand[0])[1]), done + 1
        return done


def read(card):
    """The number of one of tests/scene.py's items, and where its right candidate stands."""
    first, number = re.search(r"(right|wrong) (\d+)", card["html"]).groups()
    return int(number), int(first == "wrong")
