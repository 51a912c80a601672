"""Pushing made-up periods to a watch, and labelling them with simulated labels."""

import json
from datetime import date, timedelta

from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import User
from labelling.models import Queue
from tests.scene import Scene, items, truth
from tests.server import until
from validation.models import Period, Round
from validation.scoring import spot_checks
from validation.watches import actions


def file_of(rows, name="traffic.jsonl"):
    return SimpleUploadedFile(name, "\n".join(map(json.dumps, rows)).encode())


def traffic(week, count=20):
    return items(count, start=100_000 + 1000 * week)


def start(scene, record=None, **choices):
    return actions.create(actor=scene.lead, record=record or scene.record(), **{"size": 20} | choices)


def push(scene, watch, week, rows=None, **options):
    options = {"name": f"week {week}", "date": date(2024, 1, 7) + timedelta(weeks=week)} | options
    return actions.push(actor=scene.lead, watch=watch, items=file_of(rows or traffic(week)), **options)


def check_of(period):
    return spot_checks.current(Period.objects.get(pk=period.pk).scoring)


def labelled(scene, watch, week, rows=None, choose=truth, people=None, **options):
    period = scene.work(push(scene, watch, week, rows, **options))
    scene.finish(check_of(period), people, choose)
    watch.refresh_from_db()
    return Period.objects.get(pk=period.pk)


def watch_ids(scene, record):
    """For the tests of every route: a watch with a labelled period, and one that has only been pushed."""
    watch = start(scene, record)
    check = check_of(labelled(scene, watch, 1))
    return {"watch_id": watch.pk, "spot_check_id": check.pk, "period_id": push(scene, watch, 2).pk}


def label_beside_a_worker(round_ids, count):
    """For a process that shares a running server's databases. It gives each round up to `count` labels, in turn."""
    user = User.objects.get(username="annotator1")
    for round in map(Round.objects.in_bulk(round_ids).get, round_ids):
        until(Queue.objects.filter(pk=round.queue_id, horizon__gt=0).exists, 600)
        Scene.label(None, round, user, count)
