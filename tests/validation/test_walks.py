"""Seeded random walks over all that people can do to validations, with the promises checked after every step.

Two leads act through the API, readers open pages, and annotators sit at the desk. Now and then a process dies between
two writes. `walk_books` has the promises. BLINDCHECK_TEST_WALKS=100-200 takes those seeds, and longer walks.
"""

import json
import os
import random
import re
from contextlib import ExitStack, contextmanager, suppress

import pytest
from django.db import connections

from accounts import actions as accounts
from blindcheck.errors import Refused
from judging.models import Judge, Run
from labelling import claims, desk, importing
from labelling.models import Annotator, Dataset
from tests.cast import client_of
from tests.endpoint import error
from tests.scene import CANDIDATES, JUDGE, fix_seed, items, judge_who_errs, upload_verdicts
from tests.validation.api.conftest import Caller
from tests.validation.walk_books import Books, number
from validation import tasks
from validation.models import Entrant, Record, Round, Scoring
from validation.rounds import jobs
from validation.rules.history import UNDER_WAY

pytestmark = pytest.mark.django_db(databases="__all__", transaction=True)  # So that a crash keeps what it would.
MORE = os.environ.get("BLINDCHECK_TEST_WALKS")
SEEDS, DECKS = (range(*map(int, MORE.split("-"))), 3) if MORE else ([1, 2], 1)
ANSWERS = (200, 201, 204, 302, 400, 403, 404, 409)
ROWS = items(600) + items(300, prevalence=0.35, start=600)
CLASSES = [*CANDIDATES, "tie"]


class Killed(BaseException):
    """Nothing catches it, as nothing would catch kill -9."""


@contextmanager
def killed(*, after_writes, between_databases):
    """Dies at the write after that many or, if asked, at the first from then on that goes to the other database."""
    written, dead = [], []

    def write(run, sql, params, many, context):
        alias = context["connection"].alias
        if sql.split()[0] in ("INSERT", "UPDATE", "DELETE"):
            if dead or (len(written) >= after_writes and (alias != written[-1] or not between_databases)):
                dead.append(alias)
                raise Killed
            written.append(alias)
        return run(sql, params, many, context)

    with suppress(Killed), ExitStack() as stack:
        for connection in connections.all():
            stack.enter_context(connection.execute_wrapper(write))
        yield
    print("  killed" * bool(dead))


class Walk:
    def __init__(self, scene, seed):
        self.scene, self.cast, self.rng = scene, scene.cast, random.Random(seed)
        self.leads, self.lead = [scene.lead, self.cast.person("second", "lead")], scene.lead
        self.roles = {lead: ["lead"] for lead in self.leads}
        self.roles |= {self.cast.reviewer: ["reviewer"], self.cast.annotator: []}
        self.people = [*self.roles]
        for user in self.people:
            self.set_roles(user, annotator=True)
        self.callers = {user: Caller(user, self.cast.project) for user in self.people[:3]}
        self.pages = {user: client_of(user) for user in self.people[:3]}
        self.books = Books()
        self.crashed = False  # And no worker has had its turn since.
        self.set_endpoint(every=12)

    # What people do.

    def begin(self):
        """A record, its opening and a later version, since chance seldom lines those up in a short walk."""
        design = {"dataset_id": self.dataset(140).pk, "judge_ids": [self.scene.judge().pk], "stop": "at each record"}
        made = self.ask("post", "validations", design | {"annotator_ids": [self.cast.annotator.pk], "seed": 1})
        self.sit(self.scene.work(Round.objects.get()), self.cast.annotator, 140, slips=0)
        self.work()
        self.check()
        if record := Record.objects.first():
            self.read_items(record, self.leads[0])
            later = self.scene.judge(after=record.entrant.judge, rubric="Reworded")
            self.ask("post", f"validations/{made['id']}/measure", {"judge_id": later.pk}, user=self.leads[1])

    def register(self):
        dataset = self.pick(Dataset.objects.filter(state="ready")) if self.rng.random() < 0.4 else None
        dataset = dataset or self.dataset()
        self.start(dataset, [self.judge(dataset) for _ in range(self.rng.choice([1, 1, 1, 2]))])

    def start(self, dataset, judges):
        rng = self.rng
        people = rng.sample(self.people, rng.randint(1, 3))
        design = {
            "dataset_id": dataset.pk,
            "judge_ids": [judge.pk for judge in judges],
            "annotator_ids": [user.pk for user in people],
            "labels_per_item": rng.randint(1, min(len(people), 2)),
            "criteria": rng.choice([{"min_sensitivity": 0.9}, {"min_sensitivity": 0.9}, {"min_kappa": 0.3}]),
            "stratified": rng.random() < 0.3,
            "whole_dataset": rng.random() < 0.2,
            "group_by": rng.choice(["", "", "topic"]),
            "caps": rng.choice([{}, {}, {}, {"calls": 100}]),
            **rng.choice([{"stop": "at each record"}, {"stop": "when clear", "budget": 170}]),
            "growth": 1.2,
            "seed": rng.randrange(1000),
        }
        with self.at_risk():
            self.ask("post", "validations", design)

    def copy(self):
        record, validation = self.pick(Record.objects.all()), self.pick(Round.objects.all())
        path = f"records/{record.pk}/confirm" if record else f"validations/{validation.pk}/copy"
        if draft := self.ask("post", path):
            self.ask("patch", f"validations/{draft['id']}", {"seed": self.rng.randrange(1000)})
            self.ask("post", f"validations/{draft['id']}/register")

    def press(self):
        validation = self.pick(Round.objects.all())
        likely = {"paused": ["resume"], "recorded": ["extend"]}.get(validation.state, ["carry-on"])
        button = self.rng.choice(["pause", "resume", "cancel", "extend", "unseal", "carry-on", *likely * 6])
        with self.at_risk():
            self.ask("post", f"validations/{validation.pk}/{button}")

    def add_items(self):
        dataset = self.dataset()
        with self.at_risk():
            self.ask("post", f"validations/{self.any_open().pk}/items", {"dataset_id": dataset.pk})

    def staff(self):
        people = [user.pk for user in self.rng.sample(self.people, self.rng.randint(0, 3))]
        with self.at_risk():
            self.ask("put", f"validations/{self.any_open().pk}/annotators", {"annotator_ids": people})

    def change_role(self):
        self.set_roles(self.rng.choice(self.people), annotator=self.rng.random() < 0.7)

    def improve(self):
        """Measures another judge, or mends one."""
        entrant = self.pick(Entrant.objects.exclude(round__state="draft"))
        if not entrant:
            return
        validation = entrant.round
        if self.rng.random() < 0.3:
            self.ask("post", f"validations/{validation.pk}/measure", {"judge_id": self.judge(validation.dataset).pk})
            return
        form = {"rubric": JUDGE["rubric"], "model": f"model-{self.rng.randrange(3)}", "positive": CANDIDATES[0]}
        url = f"/projects/{validation.project_id}/judges/{entrant.judge_id}/edit/?validation={validation.pk}"
        assert self.pages[self.lead].post(url, form | {"endpoint": self.scene.endpoint.pk}).status_code in ANSWERS

    def tune(self):
        """Someone reads a record's items, and then either lead tries a new version on the same data."""
        if not (record := self.pick(Record.objects.exclude(entrant__round__state="deleting"))):
            return
        validation = record.entrant.round
        if self.rng.random() < 0.8:
            with self.at_risk():
                self.read_items(record, self.rng.choice([*self.pages]))
        judge = self.scene.judge(after=record.entrant.judge, rubric=f"Reworded {self.rng.randrange(10**6)}")
        if self.rng.random() < 0.6:
            self.ask("post", f"validations/{validation.pk}/measure", {"judge_id": judge.pk})
        else:
            self.start(validation.dataset, [judge])

    def steer(self):
        if run := self.pick(Run.objects.all()):
            self.ask("post", f"runs/{run.pk}", self.rng.choice([{"step": "pause"}, {"step": "resume", "caps": {}}]))

    def upset_endpoint(self):
        self.set_endpoint(every=self.rng.choice([2, 12, 12]), down=self.rng.random() < 0.4)

    def use_record(self):
        if not (record := self.pick(Record.objects.all())):
            return
        if self.rng.random() < 0.3:
            self.ask("post", f"records/{record.pk}/recheck")
        else:
            dataset = self.rng.choice([self.pick(Dataset.objects.all()), self.dataset(40)])
            self.ask("post", "scorings", {"record_id": record.pk, "dataset_id": dataset.pk})
        self.ask("post", "/api/gate", {"config": record.entrant.judge.config})

    def spot_check(self):
        if scoring := self.pick(Scoring.objects.all()):
            people = [self.rng.choice(self.people).pk]
            if check := self.ask("post", f"scorings/{scoring.pk}/spot-check", {"size": 20, "annotator_ids": people}):
                fix_seed(check["id"])  # So that the walk can be repeated.

    def delete(self):
        kind, model = self.rng.choice([("validations", Round), ("datasets", Dataset)])
        with self.at_risk():
            self.ask("delete", f"{kind}/{self.pick(model.objects.all()).pk}")
        self.books.forget_deleted()

    def export(self):
        lead, validation = self.lead, self.pick(Round.objects.all())
        what = self.rng.choice(["labels", "verdicts"])
        text = self.ask("post", f"validations/{validation.pk}/export?what={what}") or ""
        rows = list(map(json.loads, text.splitlines()))
        self.books.opened |= {number(row["item_id"]) for row in rows if row.get("label")}
        rows = [row for row in rows if row.get("rater") != lead.username]
        shown = {number(row["item_id"]) for row in rows if row.get("verdict") or row.get("label")}
        assert not (shown and validation.is_under_way) or validation.events.filter(act="unsealed").exists(), (
            "the seal did not hold"
        )
        self.books.seen[lead.pk] |= shown

    def read(self):
        """Opens a page of each kind, and now and then one that shows items."""
        user = self.rng.choice([*self.pages])
        found = [self.pick(model.objects.all()) for model in (Round, Record, Scoring)]
        urls = [each.get_absolute_url() for each in found if each]
        if judge := self.pick(Judge.objects.all()):
            urls += [f"/projects/{judge.project_id}/{path}/" for path in ("validations", f"judges/{judge.pk}")]
        urls += [f"{each.get_absolute_url()}items/" for each in found[1:] if each and self.rng.random() < 0.3]
        if found[1] and any(url.endswith("/items/") for url in urls):
            self.ask("post", f"validations/{found[1].entrant.round_id}/open", user=user)
        for url in urls:
            response = self.pages[user].get(url, {"page": 1}, follow=True)
            assert response.status_code in ANSWERS, url
            if url.endswith("/items/"):
                shown = set(map(int, re.findall(r"Question (\d+)\?", response.text)))
                self.books.seen[user.pk] |= shown
                self.books.opened |= shown if "/records/" in url else set()
        self.ask("get", f"validations/{found[0].pk}/progress", user=user)
        if found[1] and self.rng.random() < 0.2:
            self.download(found[1], user)

    def label(self):
        validation = self.any_open()
        for user in self.roster(validation):
            if self.rng.random() < 0.8:
                self.sit(validation, user, self.rng.choice([3, 60, 130]), slips=0.1)

    def see_through(self):
        """Gives a validation a good chance of its record, so that much of the walk is spent on what follows one."""
        validation = self.any_open()
        self.go_home()
        for _ in range(3):
            self.work()
            for user in self.roster(validation):
                self.sit(validation, user, 70, slips=0.05)
        self.work()

    def change_label(self):
        """Also answers items that have lapsed, were skipped, or were held while the queue closed."""
        validation = self.pick(Round.objects.all())
        for user in self.roster(validation):
            with desk.visit(user, validation.queue_id) as visit:
                for held in filter(None, [self.pick(visit.mine.all()), *visit.held]):
                    try:
                        self.answer(visit, held, self.rng.choice([*CLASSES, ""]))
                    except Refused:
                        continue

    def go_home(self):
        Annotator.objects.update(lease_until=None)

    def work(self):
        self.scene.work()
        self.crashed = False
        for validation in Round.objects.filter(state__in=UNDER_WAY):
            self.check_waiting(validation)

    def lose_worker(self):
        for _ in range(3):
            for model, step in tasks.STEPS.values():
                for job in model.objects.all():
                    jobs.wake(job)
                    with self.at_risk(chance=1):
                        jobs.take_step(model, job.pk, step)

    # Steps are dealt from a shuffled deck, so that even a short walk takes each of them.
    DECK = {press: 5, work: 3, see_through: 3, label: 2, read: 2, tune: 2, lose_worker: 2, register: 1, copy: 1}
    DECK |= dict.fromkeys([change_label, improve, use_record, spot_check, staff, add_items, export, go_home], 1)
    DECK |= dict.fromkeys([steer, change_role, upset_endpoint, delete], 1)

    def steps(self, decks):
        yield from (Walk.begin, Walk.work, Walk.register)
        for _ in range(decks):
            yield from self.rng.sample([*self.DECK], sum(self.DECK.values()), counts=self.DECK.values())

    def take(self, step):
        if not Round.objects.exclude(state__in=["draft", "cancelled", "deleting"]).exists():
            step = Walk.register
        self.lead = self.rng.choice(self.leads)
        print(step.__name__, self.lead.username)
        step(self)

    def finish(self):
        """With a sound endpoint, new people and enough items, all that is under way must end."""
        self.set_endpoint(every=12)
        self.go_home()
        self.work()
        for dataset in Dataset.objects.filter(state="failed"):  # Its page says to delete it again.
            self.ask("delete", f"datasets/{dataset.pk}")
        self.books.forget_deleted()
        people = [self.cast.person(f"newcomer{n}", "annotator") for n in range(2)]
        for run in Run.objects.filter(state="paused") | Run.objects.filter(state="running").exclude(max_calls=None):
            assert self.ask("post", f"runs/{run.pk}", {"step": "resume", "caps": {}}) is not None
        for validation in Round.objects.filter(state__in=UNDER_WAY):
            path = f"validations/{validation.pk}"
            self.ask("post", f"{path}/resume")
            self.ask("put", f"{path}/annotators", {"annotator_ids": [user.pk for user in people]})
            for start in range(10_000, 20_000, 1000):
                validation = self.scene.work(validation)
                if not validation.is_under_way:
                    break
                if validation.state == "exhausted":
                    more = self.cast.dataset(items(100, start=start))
                    if self.ask("post", f"{path}/items", {"dataset_id": more.pk}) is None:
                        assert validation.entrants.filter(judge__endpoint=None).exists()
                        self.ask("post", f"{path}/cancel")
                for user in people:
                    self.sit(validation, user, 100, slips=0)
            assert not validation.is_under_way, f"{validation.pk} is still {validation.state}"
        self.scene.work()
        for entrant in Entrant.objects.filter(round__state="recorded"):
            at_look = {} if entrant.round.goal.until_clear else {"look": entrant.round.history.look}
            assert entrant.records.filter(**at_look).exists()
        assert not Scoring.objects.filter(result=None).exists()
        assert not Record.objects.filter(rechecks__isnull=False, rechecks__moved=None).exists()
        for record in Record.objects.all():
            assert record.body == self.books.bodies.get(record.pk, record.body)
            self.books.check_record(record)

    # What must hold.

    def check(self):
        assert not Round.objects.exclude(problem="").exists()
        if not self.crashed:
            self.books.check_queues()
        self.books.check_labels()
        self.books.check_new_records()

    def check_waiting(self, validation):
        """The worker has done all that it can, so a person must be able to help, and the lead must be told how."""
        waiting = self.ask("get", f"validations/{validation.pk}/progress")["waiting_for"]
        assert waiting["text"] and waiting["reason"] not in ("worker", "judge"), waiting
        if waiting["reason"] == "labels":
            named = [user for user in self.roster(validation) if user.username in waiting["text"]]
            assert named and validation.queue.state == "open", waiting
        else:
            assert waiting["cure"], waiting

    # The means.

    @contextmanager
    def at_risk(self, chance=0.3):
        if self.rng.random() >= chance:
            yield
            return
        with killed(after_writes=self.rng.choice([1, 1, 2, 3, 5, 8]), between_databases=self.rng.random() < 0.6):
            yield
        self.crashed = True
        for model, _ in tasks.STEPS.values():
            model.objects.update(held_until=0)  # The dead one's leases run out.

    def download(self, record, user):
        text = self.ask("post", f"records/{record.pk}/download", user=user)
        assert "hidden-id" not in (text or ""), "a record names its items, and its round is not opened for that"

    def read_items(self, record, user):
        self.ask("post", f"validations/{record.entrant.round_id}/open", user=user)
        page = self.pages[user].get(f"{record.get_absolute_url()}items/").text
        shown = set(map(int, re.findall(r"Question (\d+)\?", page)))
        self.books.seen[user.pk] |= shown
        self.books.opened |= shown

    def ask(self, method, path, body=None, user=None):
        """The answer, or None for a refusal, which must say why."""
        response = self.callers[user or self.lead].send(method, path, body)
        print(" ", method, path, body, response.status_code)
        assert response.status_code in ANSWERS
        if response.status_code >= 400:
            assert response.json()["detail"]
            return None
        if response.streaming:
            return b"".join(response.streaming_content).decode()
        return response.content and response.json()

    def sit(self, validation, user, count, slips):
        with desk.visit(user, validation.queue_id) as visit:
            while count > 0 and (hand := visit.hand()):
                for held in hand:
                    count -= 1
                    row = importing.fields(held.entry.item, ["id", "truth"])
                    assert number(row["id"]) not in self.books.seen[user.pk], (
                        "an item was handed to someone who has seen it"
                    )
                    slip = self.rng.choice([*CLASSES, "", "skip"]) if self.rng.random() < slips else row["truth"]
                    if slip == "skip":
                        visit.held = claims.held(visit.place)  # As a new request would find them.
                        visit.skip(held.token)
                    else:
                        self.answer(visit, held, slip)

    def answer(self, visit, held, value):
        if value:
            visit.label(held.token, visit.queue.choices_for(held.shown, [value]))
        else:
            visit.cannot_label(held.token, "cut off")
        blind = number(importing.fields(held.entry.item, ["id"])["id"]) not in self.books.seen[visit.place.user_id]
        if held.token not in self.books.answers or self.books.answers[held.token][1] != value:
            self.books.answers[held.token] = visit.queue.pk, value, blind

    def roster(self, validation):
        places = Annotator.objects.filter(queue=validation.queue_id, state="active")
        return [place.user for place in places.filter(user__memberships__role="annotator").order_by("pk")]

    def dataset(self, count=None):
        """Files overlap, and some have too few positives."""
        count = count or self.rng.choice([110, 140, 260])
        start = self.rng.randrange(0, len(ROWS) - count, 60)
        return self.cast.dataset(ROWS[start : start + count])

    def judge(self, dataset):
        if self.rng.random() < 0.15:
            rows = [importing.fields(item, ["id", "truth"]) for item in dataset.items.order_by("position")]
            self.books.seen[self.scene.lead.pk] |= {number(row["id"]) for row in rows}
            said = [row | {"truth": "tie"} if number(row["id"]) % 12 == 0 else row for row in rows]
            return upload_verdicts(self.scene, dataset, said)
        return self.scene.judge(model=self.rng.choice(["model-0", "model-0", "model-1", "model-2"]))

    def set_endpoint(self, every, down=False):
        respond = judge_who_errs(every)
        self.scene.server.respond = lambda body: error(401) if down else respond(body)

    def set_roles(self, user, annotator):
        roles = self.roles[user] + ["annotator"] * annotator
        accounts.set_roles(actor=self.scene.lead, project=self.cast.project, user=user, roles=roles)

    def any_open(self):
        return self.pick(Round.objects.filter(state__in=UNDER_WAY)) or self.pick(Round.objects.all())

    def pick(self, rows):
        found = list(rows.order_by("pk").values_list("pk", flat=True))
        return rows.get(pk=self.rng.choice(found)) if found else None


@pytest.mark.parametrize("seed", SEEDS)
def test_whatever_people_do_the_promises_hold_and_the_work_ends(scene, seed):
    walk = Walk(scene, seed)
    for step in walk.steps(DECKS):
        walk.take(step)
        walk.check()
    walk.finish()
    walk.check()
