"""A walk's steps around validations and their records. Two leads act through the API, and readers open pages."""

import json

from blindcheck.errors import Refused
from judging.models import Judge, Run
from labelling import desk, importing
from tests.scene import CANDIDATES, JUDGE, upload_verdicts
from tests.validation.walks.books import items_in, number
from tests.validation.walks.means import ANSWERS, Means
from validation.models import Entrant, Record, Round, Scoring


class Validating(Means):
    def start_plainly(self):
        design = {"dataset_id": self.dataset(140).pk, "judge_ids": [self.new_judge().pk], "stop": "at each record"}
        self.ask("post", "validations", design | {"annotator_ids": [self.cast.annotator.pk], "seed": 1})
        self.work()

    def label_plainly(self):
        self.sit(self.validations.latest("pk"), self.cast.annotator, 140, slips=0)
        self.work()

    def open_and_measure(self):
        """A record's opening and a later version, since chance seldom lines those up in a short walk."""
        if record := Record.objects.first():
            self.read_items(record, self.leads[0])
            later, path = (
                self.new_judge("Reworded", after=record.entrant.judge),
                f"validations/{record.entrant.round_id}",
            )
            self.ask("post", f"{path}/measure", {"judge_id": later.pk}, user=self.leads[1])

    def register(self):
        dataset = self.pick(self.datasets.filter(state="ready")) if self.rng.random() < 0.4 else None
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
        record, validation = self.pick(Record.objects.all()), self.pick(self.validations)
        path = f"records/{record.pk}/confirm" if record else f"validations/{validation.pk}/copy"
        if draft := self.ask("post", path):
            self.ask("patch", f"validations/{draft['id']}", {"seed": self.rng.randrange(1000)})
            self.ask("post", f"validations/{draft['id']}/register")

    def press(self):
        validation = self.pick(self.validations)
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
        if self.rng.random() < 0.3 or self.task.several:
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
        judge = self.new_judge(f"Reworded {self.rng.randrange(10**6)}", after=record.entrant.judge)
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
            dataset = self.rng.choice([self.pick(self.datasets), self.dataset(40)])
            self.ask("post", "scorings", {"record_id": record.pk, "dataset_id": dataset.pk})
        self.ask("post", "/api/gate", {"config": record.entrant.judge.config})

    def spot_check(self):
        if scoring := self.pick(Scoring.objects.all()):
            people = [self.rng.choice(self.people).pk]
            self.ask("post", f"scorings/{scoring.pk}/spot-check", {"size": 20, "annotator_ids": people})

    def delete(self):
        kind, rows = self.rng.choice([("validations", self.validations), ("datasets", self.datasets)])
        with self.at_risk():
            self.ask("delete", f"{kind}/{self.pick(rows).pk}")
        self.books.forget_deleted()

    def export(self):
        lead, validation = self.lead, self.pick(self.validations)
        what = self.rng.choice(["labels", "verdicts"])
        text = self.open(validation, lead, f"export?what={what}") or ""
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
        found = list(map(self.pick, (self.validations, Record.objects.all(), Scoring.objects.all())))
        urls = [each.get_absolute_url() for each in found if each]
        if judge := self.pick(Judge.objects.exclude(project_id=None)):
            urls += [f"/projects/{judge.project_id}/{path}/" for path in ("validations", f"judges/{judge.pk}")]
        urls += [f"{each.get_absolute_url()}items/" for each in found[1:] if each and self.rng.random() < 0.3]
        if found[1] and any(url.endswith("/items/") for url in urls):
            self.open(found[1].entrant.round, user)
        for url in urls:
            response = self.pages[user].get(url, {"page": 1}, follow=True)
            assert response.status_code in ANSWERS, url
            if url.endswith("/items/"):
                shown = items_in(response.text)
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
        round = self.pick(Round.objects.all())
        for user in self.roster(round):
            with desk.visit(user, round.queue_id) as visit:
                for held in filter(None, [self.pick(visit.mine.all()), *visit.held]):
                    try:
                        self.answer(round, visit, held, self.any_answer(visit.queue))
                    except Refused:
                        continue

    def download(self, record, user):
        text = self.ask("post", f"records/{record.pk}/download", user=user)
        assert "hidden-id" not in (text or ""), "a record names its items, and its round is not opened for that"

    def read_items(self, record, user):
        self.open(record.entrant.round, user)
        page = self.pages[user].get(f"{record.get_absolute_url()}items/").text
        self.books.note_shown(user, items_in(page))

    def open(self, validation, user, how="open"):
        """It counts as opened unless that is refused, since a process may die once the opening is written."""
        before = set(self.books.open_rounds)
        self.books.open_rounds.add(validation.pk)
        if (answer := self.ask("post", f"validations/{validation.pk}/{how}", user=user)) is None:
            self.books.open_rounds = before
        return answer

    def judge(self, dataset):
        if self.rng.random() < 0.15 and not self.task.several:
            rows = [importing.fields(item, ["id", "truth"]) for item in dataset.items.order_by("position")]
            self.books.seen[self.scene.lead.pk] |= {number(row["id"]) for row in rows}
            said = [row | {"truth": "tie"} if number(row["id"]) % 12 == 0 else row for row in rows]
            return upload_verdicts(self.scene, dataset, said)
        return self.new_judge(model=self.rng.choice(["model-0", "model-0", "model-1", "model-2"]))
