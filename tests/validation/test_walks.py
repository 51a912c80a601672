"""Seeded random walks over all that people can do to validations, with the promises checked after every step.

Leads act through the API, readers open pages, and annotators sit at the desk. The walk keeps its own books of who
answered what and who was shown which item. BLINDCHECK_TEST_WALKS=100-200 takes those seeds, and longer walks.
"""

import json
import os
import random
import re
from collections import defaultdict

import pytest

from accounts import actions as accounts
from blindcheck import gold
from blindcheck.errors import Refused
from blindcheck.records.verify import verify
from judging import queries as judging
from judging.models import Judge, Run
from labelling import desk, importing
from labelling.models import Annotator, Assignment, Dataset, Queue
from tests.cast import client_of
from tests.endpoint import error
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, fix_seed, items, judge_who_errs, upload_verdicts
from tests.validation.api.conftest import Caller
from validation.models import Entrant, Record, Round, Scoring
from validation.rounds import recording
from validation.rules.history import UNDER_WAY

pytestmark = BOTH_DATABASES
MORE = os.environ.get("BLINDCHECK_TEST_WALKS")
SEEDS, STEPS = (range(*map(int, MORE.split("-"))), 90) if MORE else ([4, 11], 25)
ANSWERS = (200, 201, 204, 302, 400, 403, 404, 409)
ROWS = items(600) + items(300, prevalence=0.35, start=600)
CLASSES = [*CANDIDATES, "tie"]
QUEUE_STATES = {"paused": {"paused"}, "recorded": {"closed"}, "cancelled": {"cancelled"}}


def number(item_id):
    """An item's content, which is the same in every file that has it."""
    return int(re.search(r"\d+", item_id)[0])


class Walk:
    def __init__(self, scene, seed):
        self.scene, self.cast, self.rng = scene, scene.cast, random.Random(seed)
        self.roles = {scene.lead: ["lead"], self.cast.reviewer: ["reviewer"], self.cast.annotator: []}
        self.people = [*self.roles]
        for user in self.people:
            self.set_roles(user, annotator=True)
        self.callers = {user: Caller(user, self.cast.project) for user in self.people[:2]}
        self.pages = {user: client_of(user) for user in self.people[:2]}
        self.seen = defaultdict(set)  # By user id: the items on which they were given a verdict or another's label.
        self.answers = {}  # By token: the last answer that the desk took, and whether it was given blind.
        self.bodies = {}  # By record: its JSON when first seen.
        self.set_endpoint(every=12)

    # What people do.

    def register(self):
        rng = self.rng
        dataset = self.pick(Dataset.objects.all()) if rng.random() < 0.4 else None
        dataset = dataset or self.dataset()
        judges = [self.judge(dataset) for _ in range(rng.choice([1, 1, 1, 2]))]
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
            "growth": 1.2,
            "seed": rng.randrange(1000),
        }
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
        self.ask("post", f"validations/{validation.pk}/{button}")

    def add_items(self):
        self.ask("post", f"validations/{self.any_open().pk}/items", {"dataset_id": self.dataset().pk})

    def staff(self):
        people = self.rng.sample(self.people, self.rng.randint(0, 3))
        self.ask("put", f"validations/{self.any_open().pk}/annotators", {"annotator_ids": [each.pk for each in people]})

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
        assert self.pages[self.scene.lead].post(url, form | {"endpoint": self.scene.endpoint.pk}).status_code in ANSWERS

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
        self.ask("delete", f"{kind}/{self.pick(model.objects.all()).pk}")

    def export(self):
        lead, validation = self.scene.lead, self.pick(Round.objects.all())
        what = self.rng.choice(["labels", "verdicts"])
        text = self.ask("post", f"validations/{validation.pk}/export?what={what}") or ""
        rows = [row for row in map(json.loads, text.splitlines()) if row.get("rater") != lead.username]
        shown = {number(row["item_id"]) for row in rows if row.get("verdict") or row.get("label")}
        assert not (shown and validation.is_under_way) or validation.events.filter(act="unsealed").exists(), (
            "the seal did not hold"
        )
        self.seen[lead.pk] |= shown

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
                self.seen[user.pk] |= set(map(int, re.findall(r"Question (\d+)\?", response.text)))
        self.ask("get", f"validations/{found[0].pk}/progress", user=user)
        if found[1] and self.rng.random() < 0.2:
            record = self.ask("post", f"records/{found[1].pk}/download", user=user)
            self.seen[user.pk] |= set(map(number, json.loads(record)["rows"]["items"]["id"]))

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
            self.scene.work()
            for user in self.roster(validation):
                self.sit(validation, user, 70, slips=0.05)
        self.scene.work()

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

    WEIGHTS = {label: 7, work: 10, press: 9, read: 4, change_label: 3, improve: 3, use_record: 3, spot_check: 3}
    WEIGHTS |= {staff: 2, add_items: 2, export: 2, go_home: 2, steer: 2, change_role: 1, upset_endpoint: 1}
    WEIGHTS |= {see_through: 7, register: 1, copy: 1, delete: 0.5}

    def step(self):
        (step,) = self.rng.choices([*self.WEIGHTS], [*self.WEIGHTS.values()])
        if not Round.objects.exclude(state__in=["draft", "cancelled"]).exists():
            step = Walk.register
        print(step.__name__)
        step(self)

    def finish(self):
        """With a sound endpoint, new people and enough items, all that is under way must end."""
        self.set_endpoint(every=12)
        self.go_home()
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
            assert entrant.records.filter(look=entrant.round.look).exists()
        assert not Scoring.objects.filter(result=None).exists()
        assert not Record.objects.filter(rechecks__isnull=False, rechecks__moved=None).exists()
        for record in Record.objects.all():
            assert record.body == self.bodies.get(record.pk, record.body)
            self.check_record(record)

    # What must hold.

    def check(self):
        queues = dict(Queue.objects.values_list("pk", "state"))
        for validation in Round.objects.exclude(state="draft"):
            assert not validation.problem
            state = queues.pop(validation.queue_id)
            assert state in QUEUE_STATES.get(validation.state, set(Queue.State) - {"paused"})
        assert not queues, "a queue has outlived its validation"
        for token, state, values in Assignment.objects.values_list("token", "state", "values"):
            value = values[0] if values else ""
            given, blind = self.answers.get(token, ("", False))
            assert value == given or (state == "cannot" and not blind), "an answer was lost"
            assert blind or state != "labelled", "a label counts that was not given blind"
        for record in Record.objects.exclude(pk__in=self.bodies):
            self.bodies[record.pk] = record.body
            assert verify(json.loads(record.body), record.entrant.judge.config).holds
            self.check_record(record)

    def check_record(self, record):
        """Its rows are the unbroken start of the sample, with the labels and the judgements that are stored."""
        body, validation = json.loads(record.body), record.entrant.round
        rows, names = body["rows"], recording.pseudonyms(validation.queue)
        ids = rows["items"]["id"]
        assert ids == list(validation.sample.filter(rank__lt=len(ids)).order_by("rank").values_list("key", flat=True))
        assert len(set(map(number, ids))) == len(ids) == body["n"] + body["n_dropped"]
        assert min(body["n_pos"], body["n_neg"]) >= round(50 * validation.design.growth ** (record.look - 1))

        stored, written = defaultdict(list), defaultdict(list)
        labels = Assignment.objects.filter(entry__queue=validation.queue, state="labelled").order_by("at", "pk")
        for rank, user_id, [value] in labels.values_list("entry__rank", "annotator__user", "values"):
            stored[rank].append((names[user_id], value))
        for rank, *label in zip(*map(rows["labels"].get, ("item", "rater", "value")), strict=True):
            written[rank].append(tuple(label))
        for rank, settled in enumerate(rows["items"]["gold"]):
            first = stored[rank][: validation.design.labels_per_item]
            split = len(first) == validation.design.labels_per_item and not gold.agreed([value for _, value in first])
            assert written[rank] == stored[rank][: len(first) + split]
            values = [value for _, value in written[rank]]
            assert settled in ([gold.agreed(values)] if gold.agreed(values) else values or [None])

        own = rows["judgements"][[judge["name"] for judge in body["judges"]].index(body["judge"])]
        judgements = judging.judgements(record.entrant.run, ids)
        assert own["value"] == [judgements[item_id].value for item_id in ids]

    # The means.

    def ask(self, method, path, body=None, user=None):
        """The answer, or None for a refusal, which must say why."""
        response = self.callers[user or self.scene.lead].send(method, path, body)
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
                    assert number(row["id"]) not in self.seen[user.pk], "an item was handed to someone who has seen it"
                    slip = self.rng.choice([*CLASSES, "", "skip"]) if self.rng.random() < slips else row["truth"]
                    if slip == "skip":
                        visit.skip(held.token)
                    else:
                        self.answer(visit, held, slip)

    def answer(self, visit, held, value):
        if value:
            visit.label(held.token, visit.queue.choices_for(held.shown, [value]))
        else:
            visit.cannot_label(held.token, "cut off")
        blind = number(importing.fields(held.entry.item, ["id"])["id"]) not in self.seen[visit.place.user_id]
        if held.token not in self.answers or self.answers[held.token][0] != value:
            self.answers[held.token] = value, blind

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
            self.seen[self.scene.lead.pk] |= {number(row["id"]) for row in rows}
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
    for _ in range(STEPS):
        walk.step()
        walk.check()
    walk.finish()
    walk.check()
