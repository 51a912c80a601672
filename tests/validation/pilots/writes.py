"""What the tests of every route send to the routes of pilots."""

from labelling.models import Assignment
from tests.scene import CANDIDATES, JUDGE, items
from tests.validation.pilots.piloting import start_pilot
from validation.models import Round
from validation.pilots import notes


def stage_pilots(scene, finished_id):
    """Starts another pilot, and gives the finished one a tagged note. Returns the new id, and the noted item's."""
    finished, author = Round.objects.get(pk=finished_id), scene.cast.annotator
    Assignment.objects.filter(entry__queue=finished.queue_id, entry__rank=0).update(note="Curt.")
    notes.set_tags(actor=scene.lead, round=finished, key=(0, author.pk), tags=["curt"])
    running = start_pilot(scene, dataset=scene.cast.dataset(items(4, start=8500)))
    return running.pk, finished.sample.get(rank=0).key


def pilot_writes(at, send):
    running, people = {"pilot_id": at.running_pilot}, {"annotator_ids": at.people}
    gold = {"question": "main", "value": CANDIDATES[0], "reason": "It is the better one."}
    columns = {f"use:{column}": "candidates" for column in CANDIDATES}
    return {
        "new-pilot": [send({"dataset": at.fresh_dataset, "kind": "notes", "size": 3} | people | columns)],
        "pilot-act": [
            send({"do": "end"}, running),
            send({"do": "annotators"} | people, running),
            send({"do": "again", "size": 2} | people),
            *(send({"do": do}) for do in ("validate", "delete")),
        ],
        "pilot-settle": [send(gold | {"rank": 0})],
        "pilot-tag": [
            send({"rank": 0, "author": at.annotator_id, "tags": "rude"}),
            send({"do": "all", "tags": "rude"}),
        ],
        "pilot-questions": [send({"rubric": "Which is better?"})],
        "api:start-pilot": [send({"dataset_id": at.fresh_dataset, "fields": JUDGE["fields"]})],
        "api:delete-pilot": [send(method="DELETE")],
        "api:set-pilot-annotators": [send(people, running, "PUT")],
        "api:end-pilot": [send(on=running)],
        "api:settle-gold": [send(gold | {"item_id": at.noted_item})],
        "api:tag-note": [
            send({"item_id": at.noted_item, "author_id": at.annotator_id, "tags": ["rude"]}, method="PUT")
        ],
        "api:revise-pilot": [send({"guidelines": "Read both."})],
        "api:ask-about-tag": [send({"tag": "curt"})],
        "api:repeat-pilot": [send()],
        "api:validate-after-pilot": [send()],
    }


def every_pilot_call(scene, project):
    """Calls of the client that reach each route."""
    author = scene.cast.annotator
    pilot = project.start_pilot(
        items(4, start=8500), JUDGE["fields"], [{"rubric": "Which?"}], size=1, annotator_ids=[author.pk]
    )
    round = scene.work(Round.objects.get(pk=pilot.id))
    scene.label(round)
    Assignment.objects.filter(entry__queue=round.queue_id).update(note="Curt.")
    key = round.sample.get().key
    return [
        lambda: pilot.set_annotators([author.pk]),
        *(pilot.end, pilot.wait, project.pilots, pilot.agreement, pilot.labels, pilot.notes, pilot.tags),
        lambda: pilot.settle(key, CANDIDATES[0], "It is right.").tag(key, author.pk, "curt").ask_about("curt"),
        lambda: pilot.revise(guidelines="Read both."),
        *(pilot.again, pilot.validate, pilot.delete),
    ]
