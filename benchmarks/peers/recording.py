"""The server's own way to a record, from its two databases. These run where `Installation.call` has set Django up."""

import json
import random
import statistics
import time


def label_all(validation_id: int) -> None:
    """Two simulated annotators, who agree on most items, label until the record is built."""
    from labelling import desk
    from validation.models import Round

    validation, slips = Round.objects.get(pk=validation_id), random.Random(1)
    people = [place.user for place in validation.queue.annotators.all()]
    while validation.is_under_way:
        for user in people:
            with desk.visit(user, validation.queue_id) as visit:
                for _ in range(100):
                    for held in visit.hand():
                        visit.label(held.token, [(held.entry.rank + (slips.random() < 0.05)) % 2])
        time.sleep(0.01 if visit.held else 0.2)  # The worker needs the lock too.
        validation.reload()


def seconds_to_record(validation_id: int, runs: int) -> tuple[float, int]:
    """The median time of a worker's step that builds and stores the record, and the number of items in it."""
    from validation.models import Record, Round
    from validation.rounds import reconciler

    seconds = []
    for _ in range(1 + runs):
        Record.objects.all().delete()
        validation, began = Round.objects.get(pk=validation_id), time.perf_counter()
        reconciler.advance(validation)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[1:]), json.loads(Record.objects.get().body)["n"]
