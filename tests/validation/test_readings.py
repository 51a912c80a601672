"""A record's figures give away no item, and a later look names who had read them."""

from tests.scene import BOTH_DATABASES, JUDGE, body, items
from tests.validation.api.conftest import Caller
from validation.models import Record
from validation.rounds import actions

pytestmark = BOTH_DATABASES
OPEN_QUESTION = {"criteria": {"min_sensitivity": 0.97}, "growth": 1.2}


def test_a_group_of_one_item_has_no_figures_since_they_would_be_its_verdict(scene):
    record = scene.record(group_by="question")
    assert [(group["name"], group["n"]) for group in body(record)["groups"]] == [(None, body(record)["n"])]


def test_an_annotator_who_read_the_figures_at_the_gate_is_named_in_the_next_look(scene):
    reader = scene.cast.person("both", "annotator", "reviewer")
    validation = scene.record(items(300), people=[reader], **OPEN_QUESTION).entrant.round
    assert "%" in Caller(reader, scene.cast.project)("post", "/api/gate", {"config": JUDGE})["checks"][0]["measured"]
    actions.extend(actor=scene.lead, round=validation)
    scene.finish(scene.work(validation), [reader])
    assert body(Record.objects.get(look=2))["history"]["read_by"] == ["Annotator 1"]
