import pytest


@pytest.fixture(autouse=True)
def own_keys(tmp_path, monkeypatch):
    """Records are signed with the key of the test's own installation, in this process and in the commands it runs."""
    monkeypatch.setenv("BLINDCHECK_DATA_DIR", str(tmp_path / "state"))
    monkeypatch.delenv("BLINDCHECK_MASTER_KEY", raising=False)
