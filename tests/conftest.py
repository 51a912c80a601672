import os
import subprocess
import sys
from datetime import timedelta

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from accounts import actions as accounts
from judging import batch
from tests.browser import HEADLESS, Browser, launch
from tests.cast import Cast
from tests.endpoint import serve
from tests.journeys.installed import fresh_environment
from tests.needs import DATA, need
from tests.scene import Scene, mostly_right
from tests.server import Server
from validation.rounds import snapshots

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since the journeys spend a third of their time waiting."""
    return min((os.cpu_count() or 1) + 1, 8)


@pytest.hookimpl(tryfirst=True)  # Before `-m` chooses.
def pytest_collection_modifyitems(items):
    """A test is slow if it needs a browser, or an installation that the first release has made."""
    for item in items:
        if {"chromium", "released"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is kept outside the project."""
    need(DATA.is_dir(), "the public data sets are not there; point BLINDCHECK_TEST_DATA at them")
    return DATA


@pytest.fixture
def environment(tmp_path, request):
    """A test that runs a `server` is spared its migrations. Any other starts from nothing."""
    with fresh_environment(tmp_path, migrated="server" in request.fixturenames) as variables:
        yield variables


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


@pytest.fixture
def scene(cast, monkeypatch):
    """Needs `pytestmark = BOTH_DATABASES`."""
    monkeypatch.setattr(snapshots, "GRACE", timedelta(0))
    monkeypatch.setattr(batch, "LOOK_SECONDS", 0.03)
    monkeypatch.setattr(batch, "IDLE_SECONDS", 0)
    with serve(mostly_right) as server:
        yield Scene(cast, server)


@pytest.fixture
def server(environment, tmp_path):
    """A real `blindcheck serve`, not yet started."""
    with Server(environment, tmp_path) as process:
        yield process


@pytest.fixture(scope="module")  # While Playwright runs, so does an event loop, and Django refuses to query.
def chromium():
    need(HEADLESS, "Chromium is not installed")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def browser(chromium):
    with Browser(chromium) as opened:
        yield opened


@pytest.fixture
def alone(scene):
    """The roster of a lead who labels alone."""
    accounts.set_roles(actor=scene.lead, project=scene.cast.project, user=scene.lead, roles=["lead", "annotator"])
    return [scene.lead]
