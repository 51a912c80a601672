"""A project with 50 annotators, five judges and one of everything. Django must be set up before this is imported.

The items are made up, and the labels and verdicts are simulated.
"""

import json
import time
from pathlib import Path

from django.core.files import File

from labelling import importing
from tests.cast import Cast
from tests.scene import Scene, items
from validation.models import Record
from validation.rounds import actions, drafts, reconciler, snapshots
from validation.scoring import scorings

ANNOTATORS, JUDGES = 50, 5
TURN = "We looked into the **order** and found that it left the warehouse on Tuesday, as `tracking` shows. " * 4


def build(endpoint, folder: Path, size: int, labelled: int, characters: int) -> tuple[dict, float]:
    """A recorded validation with a tuned record and a scoring, a running one and a draft, all on the same dataset.

    Returns their ids, and the seconds that a worker takes to read both databases and store one record.
    """
    scene = Scene(Cast(), endpoint)
    people = [scene.cast.person(f"simulated-{number}", "annotator") for number in range(ANNOTATORS)]
    dataset = _dataset(scene, folder, size, characters)

    def label(validation, count):
        for user in people:
            scene.label(validation, user, count=count)
        return scene.work(validation)

    snapshots.GRACE *= 0
    judges = [scene.judge(f"Judge {number}", model=f"model-{number}") for number in range(JUDGES)]
    design = {"dataset": dataset, "judges": judges, "people": people, "labels_per_item": 2, "group_by": "topic"}
    recorded = scene.start(size=labelled, **design)
    while recorded.state != "recorded":
        recorded = label(recorded, min(max(labelled // 50, 4), 40))
    improved = scene.judge("Judge 0", after=judges[0], model="improved")
    actions.measure(actor=scene.lead, round=recorded, judge=improved)
    scene.work()
    Record.objects.filter(entrant__judge=improved).delete()
    recorded.reload()
    began = time.perf_counter()
    reconciler.advance(recorded)
    seconds = time.perf_counter() - began
    first, record = (Record.objects.get(entrant__judge=judge) for judge in (judges[0], improved))
    new_items = scene.cast.dataset(items(500, start=10**7))
    scored = scorings.start(actor=scene.lead, record=record, dataset=new_items)
    running = scene.start(size=labelled, **design)
    for _ in range(max(labelled // 2000, 1)):
        label(running, min(labelled // 50, 40))
    draft = drafts.copy(running)
    drafts.change(draft, guess={"seconds": 30})
    ids = {"project_id": dataset.project_id, "dataset_id": dataset.pk, "validation_id": recorded.pk, "kind": "fixed"}
    ids |= {"queue_id": running.queue_id, "judge_id": improved.pk, "record_id": record.pk, "other_id": first.pk}
    ids |= {"scoring_id": scored.pk, "endpoint_id": scene.endpoint.pk, "user_id": people[-1].pk, "secret": "none"}
    ids |= {"run_id": running.entrants.all()[0].run_id, "running": running.pk, "draft": draft.pk}
    return ids | {"new_items": new_items.pk, "people": [user.pk for user in people]}, seconds


def _dataset(scene: Scene, folder: Path, size: int, characters: int):
    turns = [{"role": ("user", "assistant")[n % 2], "content": TURN} for n in range(characters // len(TURN))]
    with (folder / "items.jsonl").open("w+b") as file:
        for start in range(0, size, 1000):
            for row in items(min(1000, size - start), start=start):
                question = [*turns, {"role": "user", "content": row["question"]}] if turns else row["question"]
                file.write(json.dumps(row | {"question": question}).encode() + b"\n")
        made = importing.start_import(actor=scene.lead, project=scene.cast.project, upload=File(file, "items.jsonl"))
    importing.run_import(made.pk)
    made.refresh_from_db()
    return made
