import re

import pytest

from accounts.models import AuditEvent
from blindcheck.errors import BadInput, Refused
from labelling.models import Queue
from tests.cast import client_of, queue_fields
from tests.scene import BOTH_DATABASES, CANDIDATES
from tests.validation.pilots.piloting import advanced, finished_pilot, start_pilot
from validation.models import OpenedItem, Record, Round
from validation.pilots import starting
from validation.rounds import decisions

pytestmark = BOTH_DATABASES


def decide(scene, round, rank=0, value=CANDIDATES[0], reason="It is right."):
    return decisions.decide(actor=scene.lead, round=round, rank=rank, question="main", value=value, reason=reason)


def test_it_opens_with_no_record_once_everyone_has_labelled_everything(scene):
    people = scene.cast.annotators
    pilot = start_pilot(scene, people)
    assert [scene.label(pilot, user) for user in people[:2]] == [4, 4]
    assert advanced(pilot).state == "running" and not OpenedItem.objects.exists()
    assert scene.label(pilot, people[2]) == 4
    assert advanced(pilot).state == "finished" and OpenedItem.objects.count() == 4
    assert not Record.objects.exists() and not Round.objects.with_imported(pilot.project_id).exists()


def test_it_is_logged_once_that_it_ended_and_opened_by_itself(scene):
    pilot = start_pilot(scene)
    scene.label(pilot)
    advanced(advanced(pilot))
    logged = AuditEvent.objects.filter(action__in=["ended", "opened"], subject=pilot.name).order_by("pk")
    assert list(logged.values_list("actor", "action")) == [("the server", "ended"), ("the server", "opened")]


def test_ending_it_early_opens_only_the_items_that_have_answers(scene):
    pilot = start_pilot(scene, scene.cast.annotators)
    scene.label(pilot, count=2)
    starting.end(actor=scene.lead, round=pilot)
    assert pilot.state == "finished" and OpenedItem.objects.count() == 2


def test_a_later_decision_stands_and_the_earlier_one_and_the_labels_stay(scene):
    pilot = finished_pilot(scene)
    golds = list(pilot.queue.entries.values_list("golds"))
    for value in (*CANDIDATES, CANDIDATES[1]):
        decide(scene, pilot, value=value)
    assert [(each.value, each.who) for each in decisions.latest(pilot).values()] == [(CANDIDATES[1], "lead")]
    assert pilot.decisions.count() == 2 and list(pilot.queue.entries.values_list("golds")) == golds
    for wrong in ({"value": "neither"}, {"reason": " "}):
        with pytest.raises(BadInput):
            decide(scene, pilot, **wrong)


def test_a_closed_item_takes_no_decision(scene):
    pilot = start_pilot(scene)
    scene.label(pilot, count=2)
    with pytest.raises(Refused):
        decide(scene, pilot)


def test_the_start_page_puts_work_first_and_folds_away_older_queues_that_have_ended(cast):
    for number, state in enumerate(["open", *["closed"] * 5]):
        queue = Queue.objects.create(project=cast.project, name=f"Week {number}", state=state, **queue_fields(seed=1))
        queue.annotators.create(user=cast.annotator)
    shown, _, folded = client_of(cast.annotator).get("/").text.partition("2 more that have ended")
    assert (re.findall(r"Week (\d)", shown), re.findall(r"Week (\d)", folded)) == (list("0543"), list("21"))
