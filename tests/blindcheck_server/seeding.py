"""Fills an installation with simulated validations: `python -m tests.blindcheck_server.seeding PLAN`, a plan in JSON.

It is a process of its own, because Django can be set up for one installation only.
"""

# ruff: noqa: E402
import json
import sys
from types import SimpleNamespace

import django
from django.conf import settings

settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
django.setup()

from accounts import links
from blindcheck.judges import load_judge_file
from blindcheck_server import store
from judging import actions as judging
from judging.code import offers
from tests.cast import Cast, client_of
from tests.scene import Scene, items
from tests.validation.pilots.piloting import start_pilot
from validation.rounds import reconciler, registration, versions


def seed(endpoints, validations, annotators=3, uploads=0):
    """Returns each person's session, and the lead's tokens. `endpoints` maps a URL to its concurrency.

    Each validation is a design, with its `items`, and an `endpoint` or the file of a `code` judge. One that gives the
    size of a `pilot` is that instead.
    """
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
        if "pilot" in design:
            start_pilot(scene, people, cast.dataset(rows), size=design["pilot"])
            continue
        judge = code_judge(cast, design.pop("code")) if "code" in design else scene.judge(model=f"model-{number}")
        draft = scene.draft(rows, judges=[judge], people=people, **design)
        registration.register(actor=cast.lead, draft=draft)
        reconciler.advance(draft)
    for _ in range(uploads):
        cast.dataset([{"id": number, "text": "simulated " * 50} for number in range(6000)], "large.jsonl")
    sessions = {user.username: client_of(user).cookies["sessionid"].value for user in [cast.lead, *people]}
    tokens = {
        "api": links.create_token(actor=cast.lead, name="Seeded"),
        "runner": links.create_runner_token(actor=cast.lead, project=cast.project),
    }
    return sessions, tokens


def code_judge(cast, path):
    config = load_judge_file(path).config
    endpoint = offers.endpoint_for(cast.project.pk, config)
    return versions.create(actor=cast.lead, name="Code", config=config, project_id=cast.project.pk, endpoint=endpoint)


print(json.dumps(seed(**json.loads(sys.argv[1]))))
