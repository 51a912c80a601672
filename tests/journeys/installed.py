"""Fills a fresh installation with a running validation, and prints what a test needs to use it over HTTP."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

from tests import services
from tests.needs import ROOT


@contextmanager
def fresh_environment(folder):
    """The environment of a fresh installation, for processes that a test starts."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")}
    with services.fresh_databases(services.POSTGRES_URL, services.REDIS_URL) as servers:
        yield inherited | servers | {"BLINDCHECK_DATA_DIR": str(folder / "state"), "PYTHONPATH": str(ROOT)}


def install(environment, endpoint_url, rows, people=1, **design):
    order = json.dumps({"url": endpoint_url, "rows": rows, "people": people, "design": design})
    command = [sys.executable, "-m", __name__]
    printed = subprocess.run(command, env=environment, input=order, text=True, stdout=subprocess.PIPE, check=True)
    return SimpleNamespace(**json.loads(printed.stdout))


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "blindcheck_server.settings"
    import django

    django.setup()
    from django.test import override_settings

    from accounts import links
    from blindcheck_server import store
    from tests.cast import Cast
    from tests.scene import Scene
    from validation.rounds import reconciler, registration

    store.migrate()
    order = json.load(sys.stdin)
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        cast = Cast()
    scene, people = Scene(cast, SimpleNamespace(url=order["url"])), cast.annotators[: order["people"]]
    draft = scene.draft(order["rows"], people=people, **order["design"])
    registration.register(actor=cast.lead, draft=draft)
    reconciler.advance(draft)
    desk, page = f"/label/{draft.queue_id}/", draft.get_absolute_url()
    annotators = [links.issue("demo", user, desk) for user in people]
    print(
        json.dumps({"desk": desk, "page": page, "annotators": annotators, "lead": links.issue("demo", cast.lead, page)})
    )


if __name__ == "__main__":
    main()
