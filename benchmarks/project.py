"""A project with 50 annotators, five judges and one of everything. Django must be set up before this is imported.

The items are made up, and the labels and verdicts are simulated.
"""

import json
import time
from pathlib import Path
from typing import Any

from django.core.files import File

from accounts import actions as accounts
from labelling import importing
from labelling.models import Assignment
from tests.cast import Cast, Tab
from tests.scene import CANDIDATES, Scene, items, truth
from tests.test_writes_twice import Stage
from tests.validation.pilots.piloting import finished_pilot
from tests.validation.pilots.practising import begun_practice
from tests.validation.watches import watching
from tests.validation.workbench.bench import suggestion_for
from validation.comparing import starting as comparisons
from validation.models import Record, Watch
from validation.pilots import notes
from validation.rounds import actions, drafts, reconciler, snapshots
from validation.rules.comparing import Choices
from validation.scoring import scorings

ANNOTATORS, JUDGES = 50, 5
FIRST_NUMBER = 10**6  # The Stage's own items are below it.
ITEMS_A_PERIOD = 50  # The watch has a period for each so many labelled items, up to a year of weeks.
TURN = "We looked into the **order** and found that it left the warehouse on Tuesday, as `tracking` shows. " * 4


def build(endpoint, folder: Path, size: int, labelled: int, characters: int) -> tuple[Stage, float]:
    """The Stage of the tests of every route, whose main ids are changed to those of large things.

    Those are a recorded validation with a tuned record and a scoring, a running one, a draft, a pilot, a comparison and
    a watch. It also returns the seconds that a worker takes to read both databases and store one record.
    """
    snapshots.GRACE *= 0
    scene = Scene(Cast(), endpoint)
    cast = scene.cast
    accounts.set_roles(actor=cast.admin, project=cast.project, user=cast.admin, roles=["lead", "annotator"])
    people = [cast.person(f"simulated-{number}", "annotator") for number in range(ANNOTATORS)]
    dataset = _dataset(scene, folder, "items.jsonl", size, characters)

    def label(validation, count):
        for user in people:
            scene.label(validation, user, count=count)
        return scene.work(validation)

    judges = [scene.judge(f"Judge {number}", model=f"model-{number}") for number in range(JUDGES)]
    design = {"dataset": dataset, "judges": judges, "labels_per_item": 2, "group_by": "topic", "size": labelled}
    recorded = scene.start(people=people, **design)
    while recorded.state != "recorded":
        recorded = label(recorded, min(max(labelled // 50, 4), 40))
    actions.open_round(actor=scene.lead, round=recorded)
    improved = scene.judge("Judge 0", after=judges[0], model="improved")
    actions.measure(actor=scene.lead, round=recorded, judge=improved)
    scene.work()
    Record.objects.filter(entrant__judge=improved).delete()
    recorded.reload()
    began = time.perf_counter()
    reconciler.advance(recorded)
    seconds = time.perf_counter() - began
    first, record = (Record.objects.get(entrant__judge=judge) for judge in (judges[0], improved))
    scored = scorings.start(actor=scene.lead, record=record, dataset=cast.dataset(items(500, start=10**7)))
    ids = {"dataset_id": dataset.pk, "recorded": recorded.pk, "judge_id": improved.pk, "scoring_id": scored.pk}
    ids |= {"record_id": record.pk, "other_id": first.pk} | _pilot(scene, dataset, labelled)
    ids |= {"suggestion_id": suggestion_for(scene, improved).pk} | _watch(scene, first, labelled)
    ids |= _comparison(scene, improved, _dataset(scene, folder, "pairs.jsonl", labelled, characters, start=size))

    running = scene.start(people=[*people, cast.admin], **design)
    for _ in range(max(labelled // 2000, 1)):
        label(running, min(labelled // 100, 40))
    draft = drafts.copy(running)
    drafts.change(draft, guess={"seconds": 30})
    ids |= {"validation_id": running.pk, "queue_id": running.queue_id, "draft": draft.pk}
    ids |= {"run_id": running.entrants.all()[0].run_id}

    stage = Stage(scene)  # It leaves jobs half done on purpose, so no worker's step may follow.
    stage.api("POST", f"records/{first.pk}/recheck")
    ids["period_id"] = watching.push(scene, Watch.objects.get(pk=ids["watch_id"]), 99).pk
    ids["held"] = Tab(stage.user, running.queue_id).hand[0]["token"]
    stage.world.values |= ids
    vars(stage.at).update(ids)
    return stage, seconds


def _pilot(scene: Scene, dataset, size: int) -> dict[str, Any]:
    """Three people split on a tenth of its items, and one writes a note on each."""
    author = scene.cast.annotator

    def choose(user, row):
        slips = user == author and row["id"].endswith("3")
        return CANDIDATES[row["truth"] == CANDIDATES[0]] if slips else truth(user, row)

    pilot = finished_pilot(scene, scene.cast.annotators, choose, dataset=dataset, size=min(size, 5000))
    Assignment.objects.filter(entry__queue=pilot.queue_id, annotator__user=author).update(note="Curt.")
    notes.tag_all(actor=scene.lead, round=pilot, notes=notes.search(pilot, "curt"), tags=["curt"])
    practice_id = begun_practice(scene, pilot, author)
    return {"pilot_id": pilot.pk, "practice_id": practice_id, "noted_item": pilot.sample.get(rank=0).key}


def _watch(scene: Scene, record: Record, labelled: int) -> dict[str, Any]:
    watch = watching.start(scene, record, annotator_ids=[scene.cast.annotator.pk], labels_per_item=1)
    weeks = range(10, 10 + min(max(labelled // ITEMS_A_PERIOD, 1), 52))
    periods = [watching.labelled(scene, watch, week) for week in weeks]
    return {"watch_id": watch.pk, "spot_check_id": watching.check_of(periods[-1]).pk}


def _comparison(scene: Scene, judge, dataset) -> dict[str, Any]:
    choices = Choices(annotator_ids=[])
    comparison = scene.work(
        comparisons.start(actor=scene.lead, judge=judge, choices=choices, baseline=dataset, other=None)
    )
    return {"comparison_id": comparison.pk}


def _dataset(scene: Scene, folder: Path, name: str, size: int, characters: int, start: int = 0):
    turns = [{"role": ("user", "assistant")[n % 2], "content": TURN} for n in range(characters // len(TURN))]
    with (folder / name).open("w+b") as file:
        for done in range(0, size, 1000):
            for row in items(min(1000, size - done), start=FIRST_NUMBER + start + done):
                question = [*turns, {"role": "user", "content": row["question"]}] if turns else row["question"]
                file.write(json.dumps(row | {"question": question}).encode() + b"\n")
        made = importing.start_import(actor=scene.lead, project=scene.cast.project, upload=File(file, name))
    importing.run_import(made.pk)
    made.refresh_from_db()
    return made
