"""PostgreSQL and Redis for tests and the drill, on private loopback ports.

`python -m tests.services make test-all` runs the suite on them. To use servers of your own, set
BLINDCHECK_TEST_POSTGRES to the URL of a role that may create databases, and BLINDCHECK_TEST_REDIS to a Redis URL.
"""

import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.server import free_port, until

POSTGRES_URL = os.environ.get("BLINDCHECK_TEST_POSTGRES")
REDIS_URL = os.environ.get("BLINDCHECK_TEST_REDIS")
# Debian keeps PostgreSQL's server programs off the path.
INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
REDIS_SERVER = shutil.which("redis-server")
URLS = {"main": "BLINDCHECK_DATABASE_URL", "judge": "BLINDCHECK_JUDGE_DATABASE_URL"}


class Service:
    """A server with a throwaway folder. It can be stopped and started again on the same port."""

    user = None

    def __init__(self):
        self.port, self.process = free_port(), None
        self.folder = Path(tempfile.mkdtemp(prefix="blindcheck-service-"))

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log)
        until(lambda: self.answers() or self.process.poll() is not None)
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def stop(self):
        if self.process:
            self.process.send_signal(self.crash)
            self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Service):
    crash = signal.SIGQUIT  # No checkpoint and no goodbye to clients, so the next start recovers from the log.
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def __init__(self, durable=False):
        super().__init__()
        self.durable, password = durable, secrets.token_hex(12)
        self.url = f"postgresql://postgres:{password}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(password)
        if self.user:
            shutil.chown(self.folder, self.user)
            shutil.chown(self.folder / "password", self.user)
        options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        initdb = [INITDB, "--pgdata=data", "--no-sync", *options]
        subprocess.run(initdb, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def command(self):
        options = ["--unix_socket_directories=", "--max_connections=300", f"--fsync={self.durable}"]
        return [Path(INITDB).with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), *options]

    def answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Service):
    crash = signal.SIGKILL

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [REDIS_SERVER, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def database_url(server_url, name):
    return urlsplit(server_url)._replace(path=f"/{name}").geturl()


def administer(server_url, *statements):
    with psycopg.connect(server_url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


@contextmanager
def fresh_databases(postgres_url, redis_url, copied=None):
    """The variables that put an installation on these servers. Its Redis keys are named after its main database.

    The databases are empty, or are copies of those that the variables in `copied` name.
    """
    variables = {"BLINDCHECK_REDIS_URL": redis_url} if redis_url else {}
    if not postgres_url:
        yield {}
        return
    names = {variable: f"blindcheck_{secrets.token_hex(6)}_{which}" for which, variable in URLS.items()}
    for variable, name in names.items():
        template = urlsplit(copied[variable]).path[1:] if copied else "template1"
        administer(postgres_url, f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield variables | {variable: database_url(postgres_url, name) for variable, name in names.items()}
    finally:
        administer(postgres_url, *(f"DROP DATABASE {name} WITH (FORCE)" for name in names.values()))


def sql(environment, which, statement):
    """Runs one statement on the "main" or "judge" database of the installation in `environment`. Gives its rows."""
    if url := environment.get(URLS[which]):
        connection = psycopg.connect(url, autocommit=True)
    else:
        path = Path(environment["BLINDCHECK_DATA_DIR"], f"{which}.sqlite3")
        connection = sqlite3.connect(path, timeout=30, isolation_level=None)
    with closing(connection):
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


if __name__ == "__main__":
    with Postgres() as postgres, Redis() as redis:
        chosen = {"BLINDCHECK_TEST_POSTGRES": postgres.url, "BLINDCHECK_TEST_REDIS": redis.url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | chosen).returncode)
