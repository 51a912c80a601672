"""Small pilots on made-up items, with simulated labels."""

from blindcheck.judges import Fields
from blindcheck.questions import Question
from tests.scene import CANDIDATES, JUDGE, items, truth
from validation.pilots import starting

FIELDS = Fields(**JUDGE["fields"])
WHICH = Question(rubric=JUDGE["rubric"], classes=[*CANDIDATES, "tie"], compares=True, positive=CANDIDATES[:1])


def start_pilot(scene, people=None, dataset=None, **choices):
    people = [user.pk for user in people or [scene.cast.annotator]]
    choices = {"fields": FIELDS, "questions": [WHICH], "size": 4, "seed": 1} | choices
    dataset = dataset or scene.cast.dataset(items(12, start=8000))
    return scene.work(starting.start(actor=scene.lead, dataset=dataset, annotator_ids=people, **choices))


def finished_pilot(scene, people=None, choose=truth, **choices):
    return scene.finish(start_pilot(scene, people, **choices), people, choose)
