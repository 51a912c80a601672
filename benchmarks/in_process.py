"""A throwaway Blindcheck inside the benchmark's own process, for Django's test client."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django

from tests.journeys.installed import fresh_environment


@contextmanager
def installation() -> Iterator[Path]:
    """Gives a folder that goes with it. Models can be imported only inside the block."""
    with tempfile.TemporaryDirectory() as folder, fresh_environment(Path(folder)) as environment:
        os.environ.update(
            environment, DJANGO_SETTINGS_MODULE="blindcheck_server.settings", BLINDCHECK_ALLOWED_HOSTS="testserver"
        )
        django.setup()
        yield Path(folder)
