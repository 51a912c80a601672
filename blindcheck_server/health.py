from collections.abc import Callable
from functools import partial
from importlib import import_module

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connections
from django.http import HttpRequest, JsonResponse

from accounts.models import Heartbeat


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    """200 when every part that this process relies on answers, else 503."""
    checks: dict[str, Callable[[], bool]] = {"main_database": partial(_database, "default")}
    if not settings.ANNOTATORS_ONLY:
        checks |= {"judge_database": partial(_database, "judge"), "broker": _broker, "worker": Heartbeat.is_alive}
    parts = {name: "ok" if _passes(check) else "down" for name, check in checks.items()}
    return JsonResponse(parts, status=503 if "down" in parts.values() else 200)


def _passes(check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Exception:
        return False


def _database(alias: str) -> bool:
    with connections[alias].cursor() as cursor:
        cursor.execute("SELECT 1 FROM django_migrations")
        return cursor.fetchone() is not None


def _broker() -> bool:
    app = import_module("blindcheck_server.celery").app  # Nothing else in a web process needs Celery.
    with app.connection_for_write(connect_timeout=2) as connection:
        return bool(connection.ensure_connection(max_retries=0))
