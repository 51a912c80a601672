import pytest

from judging import batch, policy


@pytest.fixture(autouse=True)
def no_certificates(monkeypatch):
    """Every client would load them, which takes longer than most of these tests, and loopback needs none."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)


@pytest.fixture
def quick(monkeypatch):
    """The real policy with its waits cut to about a twentieth."""
    for name, seconds in {"FIRST_WAIT": 0.01, "LONGEST_WAIT": 0.1, "PATIENCE_WHEN_NEVER_REACHED": 0.1}.items():
        monkeypatch.setattr(policy, name, seconds)
    monkeypatch.setattr(batch, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(batch, "IDLE_SECONDS", 0)
