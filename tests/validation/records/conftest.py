import pytest


@pytest.fixture(autouse=True)
def own_keys(environment, monkeypatch):
    """Records are signed with the key of the test's own installation, in this process and in the commands it runs."""
    monkeypatch.setenv("BLINDCHECK_DATA_DIR", environment["BLINDCHECK_DATA_DIR"])
    monkeypatch.delenv("BLINDCHECK_MASTER_KEY", raising=False)
