from contextlib import ExitStack

import pytest

from tests import services
from tests.blindcheck_server.installation import Installation
from tests.endpoint import serve
from tests.needs import need
from tests.scene import mostly_right


@pytest.fixture(scope="session")
def postgres():
    """A server of these tests' own, which they may restart."""
    need(services.INITDB, "PostgreSQL is not installed")
    with services.Postgres() as server:
        yield server


@pytest.fixture
def redis():
    need(services.REDIS_SERVER, "Redis is not installed")
    with services.Redis() as server:
        yield server


@pytest.fixture
def endpoint():
    with serve(mostly_right) as server:
        yield server


@pytest.fixture
def install(tmp_path):
    """Makes fresh installations: on SQLite, or on the servers given."""
    with ExitStack() as stack:

        def install(name, postgres=None, redis=None):
            servers = stack.enter_context(services.fresh_databases(postgres and postgres.url, redis and redis.url))
            return stack.enter_context(Installation(tmp_path / name, servers))

        yield install


@pytest.fixture
def site(environment, tmp_path):
    """A fresh installation on whatever the suite runs on."""
    with Installation(tmp_path, environment) as installation:
        yield installation
