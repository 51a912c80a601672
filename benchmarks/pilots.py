"""How long the pages of a finished pilot take on the server.

Run `python -m benchmarks.pilots`, or `python -m tests.services python -m benchmarks.pilots` for PostgreSQL. Three
people answer six questions on a scale, and write a note on a third of the items. Items and labels are simulated.
"""

import argparse
import json
import random
import statistics
import time
from typing import Any

from benchmarks import in_process
from benchmarks.importing import items

QUESTIONS, GRADES = 6, 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5000)
    count = parser.parse_args().items
    with in_process.installation():
        report(count)


def finished_pilot(cast: Any, count: int) -> Any:
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.utils import timezone

    from blindcheck.judges import Fields
    from labelling import importing
    from labelling.models import Assignment
    from validation.pilots import notes, starting
    from validation.rounds import jobs, reconciler

    upload = SimpleUploadedFile("items.jsonl", "\n".join(map(json.dumps, items(count))).encode())
    dataset = importing.start_import(actor=cast.lead, project=cast.project, upload=upload)
    importing.run_import(dataset.pk)
    dataset.refresh_from_db()
    fields, scale = (
        Fields(context=("question",), candidates=("answer",)),
        {"grades": list(range(GRADES)), "ordinal": True},
    )
    questions = [
        starting.question_from({"name": f"q{n}", "rubric": f"How {n}?"} | scale, fields) for n in range(QUESTIONS)
    ]
    people = [user.pk for user in cast.annotators]
    pilot = starting.start(
        actor=cast.lead, dataset=dataset, fields=fields, annotator_ids=people, questions=questions, size=count
    )
    while reconciler.advance(pilot) == jobs.NOW:
        pass

    rng, places, answers = random.Random(1), list(pilot.queue.annotators.all()), []
    for entry in pilot.queue.entries.all():
        truth = [rng.randrange(GRADES) for _ in questions]
        for place in places:
            values = [str(rng.randrange(GRADES) if rng.random() < 0.2 else grade) for grade in truth]
            note = rng.choice(["Far too long.", "It is curt, and wrong.", "", "", "", ""])
            given = {"state": "labelled", "values": values, "note": note, "shown": [0], "at": timezone.now()}
            answers.append(Assignment(entry=entry, annotator=place, token=f"{entry.pk}.{place.pk}", **given))
    Assignment.objects.bulk_create(answers, batch_size=1000)
    starting.end(actor=cast.lead, round=pilot)
    notes.tag_all(actor=cast.lead, round=pilot, notes=notes.search(pilot, "curt"), tags=["curt"])
    return pilot


def report(count: int) -> None:
    from blindcheck_server import store
    from tests.cast import Cast, client_of

    store.migrate()
    cast = Cast()
    pilot, client = finished_pilot(cast, count), client_of(cast.lead)

    def timed(address: str, sent: dict[str, Any] | None) -> tuple[float, float]:
        began, processor = time.perf_counter(), time.process_time()
        url = pilot.get_absolute_url() + address
        response = client.post(url, sent, headers={"HX-Request": "true"}) if sent else client.get(url, follow=True)
        assert response.status_code == 200
        return 1000 * (time.perf_counter() - began), 1000 * (time.process_time() - processor)

    def show(title: str, address: str = "", sent: dict[str, Any] | None = None, times: int = 5) -> None:
        wall, processor = zip(*(timed(address, sent) for _ in range(times)), strict=True)
        print(f"| {title} | {statistics.median(wall):.0f} | {statistics.median(processor):.0f} |")

    print(f"| A pilot of {count:,} items | ms | Processor ms |\n|---|--:|--:|")
    show("Its questions", "questions/")
    show("The summary, the first time in a process", times=1)
    show("The summary")
    show("With each pair of people", "?pairs")
    show("Splits", "splits/")
    show("Splits still to settle", "splits/?show=unsettled")
    show("All items", "splits/?show=all")
    show("Settling one", "settle/", {"rank": 1, "question": "q0", "value": "1", "reason": "It is so."})
    show("Notes", "notes/")
    show("A search of the notes", "notes/?q=LONG+far")
    show("The notes with a tag", "notes/?tag=curt")


if __name__ == "__main__":
    main()
