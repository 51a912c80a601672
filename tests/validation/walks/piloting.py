"""A walk's steps around pilots: labelling and ending them, practice, and settling or correcting gold labels."""

import re
from contextlib import suppress

from blindcheck.errors import BadInput, Refused
from labelling.models import Assignment, Practice
from tests.cast import client_of
from tests.scene import items
from tests.validation.pilots.piloting import FIELDS
from tests.validation.walks.books import items_in, number, rounds_in
from tests.validation.walks.means import CLASSES, Means
from validation.models import Round
from validation.pilots import starting
from validation.rounds import decisions, drafts
from validation.rules.history import UNDER_WAY

SIZE = 24


class Piloting(Means):
    @property
    def pilots(self):
        return Round.objects.pilots(self.cast.project.pk)

    def pilot_plainly(self):
        """From its start to its end, on the data of a validation that is under way or else on items of its own."""
        pilot = None
        if running := self.pick(self.validations.filter(state__in=UNDER_WAY)):
            with suppress(BadInput):  # Other rounds may have used all of its items.
                pilot = self._start_pilot(running.dataset, self.leads[:1])
        if not pilot:
            unused = items(SIZE, start=2000 + SIZE * self.pilots.count())
            pilot = self._start_pilot(self.cast.dataset(unused), self.leads[:1])
        pilot = self.scene.work(pilot)
        self.sit(pilot, self.leads[0], SIZE, slips=0)
        self.work()

    def start_pilot(self):
        """Often on a dataset that a validation draws on too."""
        dataset = self.pick(self.datasets.filter(state="ready")) if self.rng.random() < 0.7 else None
        dataset, able = dataset or self.dataset(), list(drafts.annotators(self.cast.project.pk))
        if people := self.rng.sample(able, min(len(able), self.rng.randint(1, 3))):
            with self.at_risk(), suppress(BadInput):  # Other rounds may have used all of its items.
                self._start_pilot(dataset, people)

    def _start_pilot(self, dataset, people):
        design = {"fields": FIELDS, "questions": self.task.questions, "size": SIZE, "seed": self.rng.randrange(1000)}
        return starting.start(actor=self.lead, dataset=dataset, annotator_ids=[each.pk for each in people], **design)

    def label_pilot(self):
        self.work()
        if pilot := self.pick(self.pilots.filter(state__in=UNDER_WAY)):
            for user in self.roster(pilot):
                self.sit(pilot, user, self.rng.choice([10, 40, 40, 40]), slips=0.15)
        if self.rng.random() < 0.7:
            self.work()

    def end_pilot(self, risk=0.5):
        if pilot := self.pick(self.pilots.filter(state__in=UNDER_WAY)):
            with self.at_risk(risk):
                starting.end(actor=self.lead, round=pilot)

    def read_pilot(self, user=None):
        """Its page, and every page of its own that that links to."""
        if not (pilot := self.pick(self.pilots)):
            return
        user, url = user or self.rng.choice([*self.pages]), pilot.get_absolute_url()
        front = self.page(user, url)
        linked = sorted(set(re.findall(rf'href="({url}[^"#]+)', front)))
        text = front + "".join(self.page(user, each.replace("&amp;", "&")) for each in linked)
        if pilot.state == "finished":
            given = Assignment.objects.filter(entry__queue=pilot.queue_id, state="labelled")
            by_others = given.exclude(annotator__user=user).values_list("entry__item__key", flat=True)
            self.books.note_shown(user, items_in(text) & set(map(number, by_others)))
        else:
            assert not rounds_in(text), "a pilot's notes were shown before it ended"

    def practise_plainly(self):
        self.practise(self.cast.annotator)

    def practise(self, user=None):
        """A lead offers it, someone answers some of it, and the lead reads how they did."""
        if not (pilot := self.pick(self.pilots.filter(state="finished")) or self.pick(self.pilots)):
            return
        user, url = user or self.rng.choice(self.people), f"{pilot.get_absolute_url()}practice/"
        if self.crashed:  # The offer would first bring the pilot's queue up to date.
            self.work()
        with self.books.changing_no_record():
            self.page(self.lead, url, {"annotator_ids": [user.pk], "size": self.rng.choice([12, SIZE])})
            if practice := Practice.objects.filter(queue=pilot.queue_id, user=user).first():
                assert pilot.state == "finished", "practice was offered on a pilot that has not ended"
                self._answer_some(user, f"/practice/{practice.pk}/")
                self.books.note_shown(self.lead, items_in(self.page(self.lead, f"{url}{user.pk}/")))

    def _answer_some(self, user, url):
        client, form = client_of(user), {}
        for _ in range(self.rng.choice([6, 25])):
            response = client.post(url, form, headers={"Accept": "application/json"})
            assert response.status_code in (200, 403)  # They may have lost their role.
            state = response.json()
            if "revisit" in state:
                self.books.note_shown(user, items_in(state["revisit"]["html"]))
                self.books.reached["practice"] += 1
            if not state.get("hand"):
                return
            answer = ",".join(self.rng.choice("012") for _ in self.task.questions)
            form = {"token": state["hand"][0]["token"], "answer": self.rng.choice([answer] * 9 + ["skip"])}

    def correct(self):
        """Gives some items of a round another gold label. Only an open round may take it."""
        if self.crashed:
            self.work()
        rounds = Round.objects.exclude(state__in=["draft", "deleting"])
        opened = self.pick(rounds.filter(events__act="opened").distinct())
        for round in filter(None, [opened, self.pick(rounds)]):
            for rank in self.rng.sample(range(20), 3):
                question, value = self.rng.choice(round.design.questions).name, self.rng.choice(CLASSES)
                try:
                    with self.books.changing_no_record():
                        decisions.decide(
                            actor=self.lead, round=round, rank=rank, question=question, value=value, reason="Surely."
                        )
                except Refused:
                    continue
                assert round.pk in self.books.open_rounds, "a closed round's label was corrected"
                self.books.reached["corrections"] += 1
