import subprocess
import sys

import pytest

from tests.journeys.desks import Desks
from tests.journeys.installed import fresh_environment
from tests.server import Server


@pytest.fixture(scope="session")
def desks(tmp_path_factory):
    """One web server for all of the desk's tests. Each test makes a queue of its own on it."""
    folder = tmp_path_factory.mktemp("desks")
    command = [sys.executable, "-m", "tests.journeys.desk_backstage"]
    with fresh_environment(folder) as environment, Server(environment, folder) as server:
        with_settings = environment | {"DJANGO_SETTINGS_MODULE": "blindcheck_server.settings"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=with_settings, **pipes) as backstage:
            desks = Desks(backstage)
            desks.ask("change", None, {})  # Its reply says that the databases are ready.
            desks.url = server.start("web", ready=None).url
            yield desks
