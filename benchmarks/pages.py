"""Server time of every page and API route that answers a GET, in a project with 50 annotators and five judges.

python -m benchmarks.pages [--items N] [--labelled N] [--characters N]. Under `python -m tests.services`, on PostgreSQL.
The items are made up, and the labels and verdicts are simulated.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

import django

from tests.endpoint import serve
from tests.journeys.installed import fresh_environment

ANNOTATORS, JUDGES, REPEATS = 50, 5, 5
TURN = "We looked into the **order** and found that it left the warehouse on Tuesday, as `tracking` shows. " * 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--labelled", type=int, default=200, help="items in the record, with two labels each")
    parser.add_argument("--characters", type=int, default=0, help="gives each item a transcript of this length")
    parser.add_argument("--show", type=int, default=8, help="how many of the slowest routes to list")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, fresh_environment(Path(folder)) as environment:
        os.environ.update(
            environment, DJANGO_SETTINGS_MODULE="blindcheck.settings", BLINDCHECK_ALLOWED_HOSTS="testserver"
        )
        django.setup()
        times = sorted(measure(args, Path(folder)), reverse=True)
    print(f"{len(times)} routes; the median one takes {statistics.median(ms for ms, *_ in times):.0f} ms.\n")
    print("| Route | Median of five, ms | First, ms |\n|---|---|---|")
    for ms, first, name in times[: args.show]:
        print(f"| {name} | {ms:.0f} | {first:.0f} |")


def measure(args: argparse.Namespace, folder: Path) -> list[tuple[float, float, str]]:
    from blindcheck import store
    from tests.cast import Cast
    from tests.routes import Visitor, World, routes
    from tests.scene import Scene, mostly_right

    store.migrate()
    with serve(mostly_right, keep=False) as endpoint:
        scene = Scene(Cast(), endpoint)
        people = [scene.cast.person(f"simulated-{number}", "annotator") for number in range(ANNOTATORS)]
        values, states = build(scene, people, dataset(scene, args, folder), args.labelled)
    world = World(None, None, values)
    lead, admin, annotator = (Visitor(world, user) for user in (scene.lead, scene.cast.admin, people[0]))
    asks = [(name, pattern, {}) for name, pattern in routes() if name != "setup"]
    asks += [
        (f"{name}, running", pattern, states["running"]) for name, pattern, _ in asks if "validation_id" in pattern
    ]
    steps = ("items", "judge", "people", "plan", "start")
    asks += [(f"setup, {step}", dict(routes())["setup"], states["draft"] | {"step": step}) for step in steps]
    times = []
    for name, pattern, instead in asks:
        visitor = annotator if pattern.startswith("/label/") else admin if pattern.startswith("/admin/") else lead
        url, taken = world.url(pattern, **visitor.own | instead), []
        for _ in range(REPEATS):
            start = time.perf_counter()
            status = visitor.client.get(url, headers=visitor.headers).status_code
            taken.append(1000 * (time.perf_counter() - start))
        if status == 200:
            times.append((statistics.median(taken), taken[0], name))
    return times


def dataset(scene, args: argparse.Namespace, folder: Path):
    from django.core.files import File

    from labelling import importing
    from tests.scene import items

    turns = [{"role": ("user", "assistant")[n % 2], "content": TURN} for n in range(args.characters // len(TURN))]
    with (folder / "items.jsonl").open("w+b") as file:
        for start in range(0, args.items, 1000):
            for row in items(min(1000, args.items - start), start=start):
                question = [*turns, {"role": "user", "content": row["question"]}] if turns else row["question"]
                file.write(json.dumps(row | {"question": question}).encode() + b"\n")
        made = importing.start_import(actor=scene.lead, project=scene.cast.project, upload=File(file, "items.jsonl"))
    importing.run_import(made.pk)
    made.refresh_from_db()
    return made


def build(scene, people, items, labelled: int):
    """A recorded validation with a tuned record and a scoring, a running one and a draft, all on the same dataset."""
    from tests.scene import items as made_up
    from validation import actions, drafts, lifecycle, scoring
    from validation.models import Record

    def label(validation, rounds):
        for _ in range(rounds):
            for user in people:
                scene.label(validation, user, count=4)
            scene.work()

    lifecycle.GRACE *= 0
    judges = [scene.judge(f"Judge {number}", model=f"model-{number}") for number in range(JUDGES)]
    design = {"dataset": items, "judges": judges, "people": people, "labels_per_item": 2, "group_by": "topic"}
    recorded = scene.start(size=labelled, **design)
    while scene.work(recorded).state != "recorded":
        label(recorded, 1)
    improved = scene.judge("Judge 0", after=judges[0], model="improved")
    actions.measure(actor=scene.lead, validation=recorded, judge=improved)
    scene.work()
    first, record = (Record.objects.get(entrant__judge=judge) for judge in (judges[0], improved))
    scored = scoring.start(actor=scene.lead, record=record, dataset=scene.cast.dataset(made_up(500, start=10**7)))
    running = scene.start(size=min(4 * labelled, items.size), **design)
    label(running, max(labelled // 100, 1))
    draft = drafts.copy(running)
    drafts.change(draft, guess={"seconds": 30})
    values = {"project_id": items.project_id, "dataset_id": items.pk, "validation_id": recorded.pk, "kind": "fixed"}
    values |= {"queue_id": running.queue_id, "judge_id": improved.pk, "record_id": record.pk, "other_id": first.pk}
    values |= {"scoring_id": scored.pk, "endpoint_id": scene.endpoint.pk, "user_id": 0, "run_id": 0, "secret": "none"}
    return values, {"running": {"validation_id": running.pk}, "draft": {"validation_id": draft.pk}}


if __name__ == "__main__":
    main()
