"""What some tests need from outside the project. They skip without it, except in CI, where nothing may skip."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("BLINDCHECK_TEST_DATA", ROOT.parent / "shared" / "data"))


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("BLINDCHECK_TEST_NO_SKIPS") else pytest.skip)(reason)
