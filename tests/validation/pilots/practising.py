"""Practice for the tests that go through every route."""

from labelling.practice import desk
from tests.scene import items
from tests.validation.pilots.piloting import finished_pilot
from validation.pilots import practice


def begun_practice(scene, pilot, user):
    """Its id. `user` has answered one item of it."""
    practice.offer(actor=scene.lead, pilot=pilot, annotator_ids=[user.pk])
    with desk.visit(user, user.practices.get(queue=pilot.queue_id).pk) as visit:
        visit.label(visit.up_next().token, [0] * len(visit.queue.asked))
    return visit.practice.pk


def every_practice_call(scene, project):
    """Calls of the client that reach each route."""
    round = finished_pilot(scene, dataset=scene.cast.dataset(items(1, start=8600)), size=1)
    pilot, newcomer = project.pilot(round.pk), scene.cast.annotators[1].pk

    def offer():
        (offered,) = pilot.offer_practice([newcomer])
        assert (offered.id, offered.size, offered.answered, offered.matched) == (newcomer, 1, 0, {"main": 0})

    return [offer, lambda: pilot.withdraw_practice(newcomer)]
