"""Fills an installation with simulated validations: `python -m tests.blindcheck.seeding PLAN`, with the plan as JSON.

It is a process of its own, because Django can be set up for one installation only.
"""

import json
import sys
from types import SimpleNamespace

import django
from django.conf import settings

settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
django.setup()

from blindcheck_server import store  # noqa: E402
from judging import actions as judging  # noqa: E402
from tests.cast import Cast, client_of  # noqa: E402
from tests.scene import Scene, items  # noqa: E402
from validation.rounds import reconciler, registration  # noqa: E402


def seed(endpoints, validations, annotators=3, uploads=0):
    """`endpoints` maps a URL to its concurrency. Each validation is a design, with its `endpoint` and `items`."""
    store.migrate()
    cast = Cast()
    people = [*cast.annotators, *(cast.person(f"annotator{n}", "annotator") for n in range(4, annotators + 1))]
    scene, start = Scene(cast, SimpleNamespace(url=next(iter(endpoints)))), 0
    saved = {
        url: judging.save_endpoint(name=url, base_url=url, key="sk-SECRET-KEY", concurrency=limit, simulated=True)
        for url, limit in endpoints.items()
    }
    for number, design in enumerate(validations):
        scene.endpoint = saved[design.pop("endpoint", next(iter(endpoints)))]
        rows = items(design.pop("items", 200), start=start)
        start += len(rows)
        draft = scene.draft(rows, judges=[scene.judge(model=f"model-{number}")], people=people, **design)
        registration.register(actor=cast.lead, draft=draft)
        reconciler.advance(draft)
    for _ in range(uploads):
        cast.dataset([{"id": number, "text": "simulated " * 50} for number in range(6000)], "large.jsonl")
    return {user.username: client_of(user).cookies["sessionid"].value for user in [cast.lead, *people]}


print(json.dumps(seed(**json.loads(sys.argv[1]))))
