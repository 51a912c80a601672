"""Makes a backup to keep with the tests: a finished validation, one under way, and an upload that waits."""

# ruff: noqa: E402
import os
import sys
from datetime import timedelta
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from blindcheck_server import store
from blindcheck_server.backups import writing
from tests.cast import Cast
from tests.endpoint import serve
from tests.scene import Scene, items, mostly_right
from validation.rounds import lifecycle

store.migrate()
lifecycle.GRACE = timedelta(0)
with serve(mostly_right) as endpoint:
    scene = Scene(Cast(), endpoint)
    scene.record(items(130), simulated=True)
    scene.label(scene.start(items(130, start=130), simulated=True), count=95)
    scene.cast.dataset([{"id": number, "text": "simulated"} for number in range(6000)], "large.jsonl")
print(writing.write(Path(sys.argv[1])))
