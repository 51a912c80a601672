import os
import subprocess
import sys

import pytest
from hypothesis import settings

from tests.cast import Cast
from tests.needs import DATA, ROOT, need

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is kept outside the project."""
    need(DATA.is_dir(), "the public data sets are not there; point BLINDCHECK_TEST_DATA at them")
    return DATA


@pytest.fixture
def environment(tmp_path):
    """The environment of a fresh installation, for processes that a test starts."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")}
    return inherited | {"BLINDCHECK_DATA_DIR": str(tmp_path / "state"), "PYTHONPATH": str(ROOT)}


@pytest.fixture
def cli(environment, tmp_path):
    """Runs `blindcheck ...` as a process of its own, in the test's folder."""

    def run(*args, timeout=120):
        command = [sys.executable, "-m", "blindcheck", *map(str, args)]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=timeout)

    return run


@pytest.fixture
def cast(db):
    return Cast()
