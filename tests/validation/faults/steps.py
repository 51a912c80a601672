"""What these tests do again and again, through the API and the pages."""

import html
import json
import re

from tests.scene import JUDGE, judge_who_errs
from validation.models import Record, Round

EASY = {"criteria": {"min_kappa": 0.6}, "stop": "at each record"}
UNDECIDED = {"criteria": {"min_sensitivity": 0.97}, "stop": "at each record"}


def gate(caller, judge):
    return caller("post", "/api/gate", {"config": judge.config})["result"]


def export(caller, round, what="labels"):
    return [json.loads(line) for line in caller("post", f"validations/{round.pk}/export?what={what}").splitlines()]


def new_judge(scene, caller, **settings):
    return caller("post", "judges", {"config": JUDGE | settings, "endpoint_id": scene.endpoint.pk})["id"]


def register(scene, caller, dataset, judge_id, **design):
    """With the seed of the scene's own rounds, so that it would draw the very same items."""
    people = {"annotator_ids": [scene.cast.annotator.pk], "seed": 1}
    made = caller("post", "validations", {"dataset_id": dataset.pk, "judge_ids": [judge_id]} | people | EASY | design)
    return scene.work(Round.objects.get(pk=made["id"]))


def validate(scene, caller, dataset, judge_id, **design):
    return Record.objects.get(entrant__round=scene.finish(register(scene, caller, dataset, judge_id, **design)))


def fail_a_recheck(scene, caller, record):
    sound, scene.server.respond = scene.server.respond, judge_who_errs(every=2)
    caller("post", f"records/{record.pk}/recheck")
    scene.work()
    scene.server.respond = sound


def words(response):
    """A page as it is read."""
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())
