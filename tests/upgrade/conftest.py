import os

import pytest

from tests.upgrade.released import Released


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Made once for a whole run. BLINDCHECK_TEST_RELEASED names a folder that keeps it from one run to the next."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    return Released(shared / os.environ.get("BLINDCHECK_TEST_RELEASED", "released"))
