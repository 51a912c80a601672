"""Each of a lead's actions, at the same moment as people labelling and two workers.

It is PostgreSQL that lets them truly overlap. BLINDCHECK_TEST_RACES=20 runs each race that many times.
"""

import logging
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connections

from judging import batch, ledger
from judging.models import Run
from labelling.models import Assignment, Dataset, Entry, Label, Queue
from tests import services
from tests.cast import client_of
from tests.scene import body, items
from tests.server import until
from tests.validation.api.conftest import Caller
from tests.validation.walks.books import Books
from validation import tasks
from validation.models import Record, Round, Sampled
from validation.rounds import jobs

pytestmark = [
    pytest.mark.django_db(databases="__all__", transaction=True),
    pytest.mark.skipif(not services.POSTGRES_URL, reason="SQLite lets one writer in at a time"),
    pytest.mark.parametrize("turn", range(int(os.environ.get("BLINDCHECK_TEST_RACES", "1")))),
]


class Race:
    def __init__(self, scene, turn):
        self.scene, self.people, self.rng = scene, scene.cast.annotators, random.Random(turn)
        self.leads = [Caller(user, scene.cast.project) for user in (scene.lead, scene.cast.person("second", "lead"))]
        design = {"criteria": {"min_sensitivity": 0.97}, "stop": "at each record", "growth": 2}
        self.round = scene.start(items(300), people=self.people, **design)
        self.path = f"validations/{self.round.pk}"
        self.acknowledged, self.over = set(), threading.Event()

    @contextmanager
    def crowd(self):
        """Everyone is at work from a little before the block until a little after it."""
        before = Label.objects.count()
        with ThreadPoolExecutor(5) as pool:
            busy = [pool.submit(self.repeat, self.desk_of(user)) for user in self.people]
            busy += [pool.submit(self.repeat, self.work) for _ in range(2)]
            try:
                wanted = self.rng.randint(3, 12)
                until(lambda: len(self.acknowledged) >= wanted or any(each.done() for each in busy))
                yield
            finally:
                self.over.set()
            for each in busy:
                each.result()
        self.new_labels = Label.objects.count() - before

    def repeat(self, turn):
        try:
            while not self.over.is_set():
                turn()
            turn()
        finally:
            connections.close_all()

    def desk_of(self, user):
        client, url, hand = client_of(user), f"/label/{self.round.queue_id}/", []

        def turn():
            answer = {}
            if hand:
                right = int(hand[0]["html"].index("wrong") < hand[0]["html"].index("right"))
                answer = {"token": hand[0]["token"], "answer": right}
            response = client.post(url, answer, headers={"Accept": "application/json"})
            assert response.status_code in (200, 403, 404, 409), response.content
            hand[:] = response.json()["hand"] if response.status_code == 200 else []
            if answer and response.status_code == 200:
                self.acknowledged.add(answer["token"])
            time.sleep(0 if hand else 0.02)

        return turn

    def work(self):
        jobs.wake(self.round)
        for model, step in tasks.STEPS.values():
            for pk in list(jobs.due(model).values_list("pk", flat=True)):
                jobs.take_step(model, pk, step)
        for endpoint_id in set(ledger.due_runs().values_list("judge__endpoint", flat=True)):
            batch.work(endpoint_id)
        time.sleep(0.01)

    def at_once(self, *requests):
        """Each from a lead of its own. It may be refused, but must not fail."""

        def send(lead, request):
            try:
                response = lead.send(*request)
                assert response.status_code < 500, response.content
                if response.streaming:
                    list(response.streaming_content)
                return response.status_code < 400
            finally:
                connections.close_all()

        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(send, self.leads, requests))

    def twice(self, *request):
        assert any(self.at_once(request, request))

    def check_labels(self):
        assert self.new_labels == len(self.acknowledged)
        stored = Assignment.objects.filter(token__in=self.acknowledged, state__in=["labelled", "late", "barred"])
        assert stored.count() == len(self.acknowledged)
        self.scene.work()
        Books().check_queues()

    def check_it_ends(self):
        self.check_labels()
        self.leads[0]("put", f"{self.path}/annotators", {"annotator_ids": [user.pk for user in self.people]})
        assert self.scene.finish(self.round, self.people).state == "recorded"
        self.check_records()

    def check_records(self):
        for record in Record.objects.all():
            assert len(body(record)["rows"]["labels"]["item"]) == record.covered
            Books().check_record(record)


@pytest.fixture
def race(scene, turn, caplog):
    yield Race(scene, turn)
    assert not [each.exc_text for each in caplog.get_records("call") if each.levelno >= logging.ERROR]


def test_pausing_and_resuming(race):
    with race.crowd():
        for _ in range(3):
            race.twice("post", f"{race.path}/pause")
            race.at_once(("post", f"{race.path}/resume"), ("post", f"{race.path}/pause"))
        race.at_once(("post", f"{race.path}/resume"))
    race.check_it_ends()


def test_changing_the_roster(race):
    rosters = [{"annotator_ids": [user.pk for user in race.rng.sample(race.people, 2)]} for _ in range(4)]
    with race.crowd():
        for roster in rosters:
            assert all(race.at_once(("put", f"{race.path}/annotators", roster), ("post", f"{race.path}/carry-on")))
    race.check_it_ends()


def test_adding_a_file(race):
    added = race.scene.cast.dataset(items(start=1000))
    with race.crowd():
        request = ("post", f"{race.path}/items", {"dataset_id": added.pk})
        assert sum(race.at_once(request, request)) == 1
    race.check_it_ends()


def test_unsealing_and_exporting(race):
    with race.crowd():
        race.twice("post", f"{race.path}/unseal")
        for what in ("labels", "verdicts"):
            race.twice("post", f"{race.path}/export?what={what}")
    race.check_it_ends()


def test_cancelling(race):
    with race.crowd():
        race.twice("post", f"{race.path}/cancel")
    race.check_labels()
    assert Queue.objects.get().state == "cancelled"


def test_pausing_as_the_last_labels_arrive(race):
    race.scene.label(race.round, count=95)
    with race.crowd():
        while race.at_once(("post", f"{race.path}/pause"))[0]:
            race.leads[0]("post", f"{race.path}/resume")
            time.sleep(race.rng.random() / 2)
    race.check_labels()
    race.check_records()
    assert Record.objects.count() == 1


def test_opening_during_an_extension_and_cancelling_it(race):
    race.scene.finish(race.round)
    race.twice("post", f"{race.path}/extend")
    with race.crowd():
        race.twice("post", f"{race.path}/open")
        race.at_once(("post", f"{race.path}/cancel"), ("post", f"{race.path}/cancel"))
    race.check_labels()
    race.check_records()
    assert Round.objects.get().state == "recorded"


@pytest.mark.parametrize("what", ["validation", "dataset"])
def test_deleting(race, what):
    with race.crowd():
        race.twice("delete", race.path if what == "validation" else f"datasets/{race.round.dataset_id}")
    race.scene.work()
    assert not any(model.objects.exists() for model in (Round, Sampled, Run, Queue, Entry, Label))


@pytest.mark.parametrize("how", ["added", "registered"])
def test_deleting_a_dataset_as_it_comes_into_use(race, how):
    dataset = race.scene.cast.dataset(items(start=1000))
    use = ("post", f"{race.path}/items", {"dataset_id": dataset.pk})
    if how == "registered":
        use = ("post", "validations", {"dataset_id": dataset.pk, "judge_ids": [race.round.entrants.get().judge_id]})
    with race.crowd():
        race.at_once(use, ("delete", f"datasets/{dataset.pk}"))
    assert Assignment.objects.filter(token__in=race.acknowledged).count() == len(race.acknowledged)
    used = {pk for round in Round.objects.all() for pk in round.dataset_ids}
    assert used <= set(Dataset.objects.filter(state="ready").values_list("pk", flat=True))
    race.scene.work()
