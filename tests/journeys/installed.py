"""Fills a fresh installation with a running validation, and prints what a test needs to use it over HTTP."""

import atexit
import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from tests import services
from tests.needs import ROOT


@contextmanager
def fresh_environment(folder, migrated=True):
    """The environment of a fresh installation, for processes that a test starts. Unless `migrated`, it has nothing."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")}
    copied = _migrated_once() if migrated else None
    if copied:
        shutil.copytree(copied["BLINDCHECK_DATA_DIR"], folder / "state")
    with services.fresh_databases(services.POSTGRES_URL, services.REDIS_URL, copied) as servers:
        yield inherited | servers | {"BLINDCHECK_DATA_DIR": str(folder / "state"), "PYTHONPATH": str(ROOT)}


@cache
def _migrated_once():
    """Migrating takes seconds, and copying the result does not."""
    kept = ExitStack()
    atexit.register(kept.close)
    folder = Path(kept.enter_context(TemporaryDirectory(prefix="blindcheck-migrated-")))
    environment = kept.enter_context(fresh_environment(folder, migrated=False))
    subprocess.run([sys.executable, "-m", "blindcheck", "migrate"], env=environment, check=True)
    return environment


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
