from typing import Any

from celery import Celery, signals
from django.db import connections

# Celery's fix-up for Django would put the user's current folder first on the import path.
app = Celery("blindcheck", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@signals.task_postrun.connect
def close_connections(**kwargs: Any) -> None:
    """No thread keeps a connection between tasks, so none goes stale, and idle workers use up no database slots."""
    connections.close_all()
