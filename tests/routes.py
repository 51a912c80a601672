"""Walks the URL table, so that a new route is tested without anyone remembering to."""

import re
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts import actions as accounts
from accounts import links
from accounts.models import Token
from tests.cast import client_of
from tests.scene import items
from tests.validation.comparing.made import judged_comparison
from tests.validation.pilots.piloting import finished_pilot
from tests.validation.pilots.practising import begun_practice
from tests.validation.watches.watching import watch_ids
from tests.validation.workbench.bench import suggestion_for
from validation.imported import actions as imported
from validation.imported.choices import Choices
from validation.models import Record
from validation.rounds import actions
from validation.scoring import scorings

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def routes(resolver=None, prefix="/", namespace=""):
    """Pairs of a route's name and its pattern."""
    for each in (resolver or get_resolver()).url_patterns:
        if isinstance(each, URLResolver):
            yield from routes(each, prefix + str(each.pattern), f"{each.namespace}:" if each.namespace else namespace)
        else:
            yield namespace + str(each.name), prefix + str(each.pattern)


@contextmanager
def undone():
    with transaction.atomic("judge"), transaction.atomic():
        yield
        for alias in ("default", "judge"):
            transaction.set_rollback(True, alias)


def imported_labels(scene, user, confirmed=False):
    table = SimpleUploadedFile("labels.csv", b"human,judge\n" + b"1,1\n0,0\n" * 50)
    job = scene.work(imported.upload(actor=user, project_id=scene.cast.project.pk, labels=table))
    if confirmed:
        imported.confirm(job, Choices())
    return scene.work(job)


@dataclass
class World:
    """A project with one of everything. Its running validation has items 5000 to 5199."""

    running: object
    record: object
    values: dict

    @classmethod
    def build(cls, scene, people, labels_per_item=1):
        imports = [imported_labels(scene, scene.lead, confirmed) for confirmed in (True, False)]
        first = scene.record()
        actions.open_round(actor=scene.lead, round=first.entrant.round)
        improved = scene.judge(after=first.entrant.judge, rubric="Which one is right?")
        actions.measure(actor=scene.lead, round=first.entrant.round, judge=improved)
        scene.work()
        record = Record.objects.get(entrant__judge=improved)
        suggestion = suggestion_for(scene, improved)
        scored = scorings.start(actor=scene.lead, record=record, dataset=scene.cast.dataset(items(20, start=3000)))
        running = scene.start(items(start=5000), judges=[improved], people=people, labels_per_item=labels_per_item)
        pilot = finished_pilot(scene)
        link = accounts.invite(actor=scene.lead, project=scene.cast.project, name="invited", roles=["annotator"])
        values = {
            "project_id": scene.cast.project.pk,
            "dataset_id": running.dataset_id,
            "validation_id": running.pk,
            "queue_id": running.queue_id,
            "judge_id": improved.pk,
            "run_id": running.entrants.get().run_id,
            "record_id": record.pk,
            "suggestion_id": suggestion.pk,
            "other_id": first.pk,
            "scoring_id": scored.pk,
            "endpoint_id": scene.endpoint.pk,
            "user_id": scene.cast.annotators[2].pk,
            "secret": link.split("/")[2],
            "imported_id": Record.objects.get(entrant__round=imports[0].round).pk,
            "round_id": imports[0].round_id,
            "import_id": imports[1].pk,
            "pilot_id": pilot.pk,
            "practice_id": begun_practice(scene, pilot, scene.cast.annotator),
            "annotator_id": scene.cast.annotator.pk,
            "comparison_id": judged_comparison(scene, improved, start=4000).pk,
            "number": 1,
            **watch_ids(scene, record),
            "step": "items",
            "kind": "fixed",
        }
        return cls(running, record, values)

    def url(self, pattern, **instead):
        return re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str((self.values | instead)[found[1]]), pattern)


class Visitor:
    """Someone with a session and an API token or, with no user, a stranger."""

    def __init__(self, world, user):
        self.world, self.client, self.headers, self.own = world, Client(), {}, {"token_id": 0}
        if user:
            self.client = client_of(user)
            self.headers = {"Authorization": f"Bearer {links.create_token(actor=user, name='test')}"}
            self.own = {"token_id": Token.objects.filter(user=user).latest("pk").pk}

    def ask(self, method, pattern, query="", body="", headers=None, **instead):
        """The response, with its whole `body`. Whatever the request changed is undone."""
        url, cookies = self.world.url(pattern, **self.own | instead), deepcopy(self.client.cookies)
        kind = "application/json" if url.startswith("/api/") else "application/x-www-form-urlencoded"
        body = "{}" if kind == "application/json" else body
        with undone():
            response = self.client.generic(method, f"{url}?{query}", body, kind, headers=self.headers | (headers or {}))
            response.body = response.getvalue().decode()
        self.client.cookies = cookies
        return response
