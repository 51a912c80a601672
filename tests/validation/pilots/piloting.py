"""Small pilots on made-up items, with simulated labels."""

from blindcheck.judges import Fields
from blindcheck.questions import Question
from tests.scene import CANDIDATES, JUDGE, items, truth
from validation.models import Round
from validation.pilots import starting
from validation.rounds import jobs, reconciler

FIELDS = Fields(**JUDGE["fields"])
WHICH = Question(rubric=JUDGE["rubric"], classes=[*CANDIDATES, "tie"], compares=True, positive=CANDIDATES[:1])


def start_pilot(scene, people=None, dataset=None, **choices):
    people = [user.pk for user in people or [scene.cast.annotator]]
    choices = {"fields": FIELDS, "questions": [WHICH], "size": 4, "seed": 1} | choices
    dataset = dataset or scene.cast.dataset(items(12, start=8000))
    return advanced(starting.start(actor=scene.lead, dataset=dataset, annotator_ids=people, **choices))


def finished_pilot(scene, people=None, choose=truth, **choices):
    return finish(scene, start_pilot(scene, people, **choices), people, choose)


def finish(scene, pilot, people=None, choose=truth):
    for user in people or [scene.cast.annotator]:
        scene.label(pilot, user, choose=choose)
    return advanced(pilot)


def advanced(pilot):
    """Does what a worker would, for this pilot alone."""
    jobs.wake(pilot)
    while jobs.due(Round).filter(pk=pilot.pk).exists():
        jobs.take_step(Round, pilot.pk, reconciler.advance)
    pilot = Round.objects.get(pk=pilot.pk)
    assert not pilot.problem
    return pilot
