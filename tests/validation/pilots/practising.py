"""Practice that has been begun."""

from labelling.practice import desk
from validation.pilots import practice


def begun_practice(scene, pilot, user):
    """Its id. `user` has answered one item of it."""
    practice.offer(actor=scene.lead, pilot=pilot, annotator_ids=[user.pk])
    with desk.visit(user, user.practices.get(queue=pilot.queue_id).pk) as visit:
        visit.label(visit.up_next().token, [0] * len(visit.queue.asked))
    return visit.practice.pk
