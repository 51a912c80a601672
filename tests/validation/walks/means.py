"""A walk's people, and the means that all its steps share: asking the API, sitting at the desk, and crashing."""

import random
from contextlib import ExitStack, contextmanager, suppress

from django.db import connections

from accounts import actions as accounts
from labelling import claims, desk, importing
from labelling.models import Annotator
from tests.cast import client_of
from tests.scene import CANDIDATES, items
from tests.validation.api.conftest import Caller
from tests.validation.walks.books import Books, note_of, number
from validation import tasks
from validation.models import Round
from validation.rules.history import UNDER_WAY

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


class Means:
    def __init__(self, scene, seed, task):
        self.scene, self.cast, self.rng, self.task = scene, scene.cast, random.Random(seed), task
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

    def ask(self, method, path, body=None, user=None, **form):
        """The answer, or None for a refusal, which must say why."""
        response = self.callers[user or self.lead].send(method, path, body, **form)
        print(" ", method, path, body, response.status_code)
        assert response.status_code in ANSWERS
        if response.status_code >= 400:
            assert response.json()["detail"]
            return None
        if response.streaming:
            return b"".join(response.streaming_content).decode()
        return response.content and response.json()

    def page(self, user, url, form=None):
        """Its text, after any redirect. A form is posted."""
        client = self.pages[user]
        response = client.get(url, follow=True) if form is None else client.post(url, form, follow=True)
        print(" ", url, form, response.status_code)
        assert response.status_code in ANSWERS, url
        return response.text

    def sit(self, round, user, count, slips):
        with desk.visit(user, round.queue_id) as visit:
            while count > 0 and (hand := visit.hand()):
                for held in hand:
                    count -= 1
                    row = importing.fields(held.entry.item, ["question", *CANDIDATES])
                    assert number(row["question"]) not in self.books.seen[user.pk], (
                        "an item was handed to someone who has seen it"
                    )
                    if self.rng.random() >= slips:
                        self.answer(round, visit, held, self.task.truths(row))
                    elif self.rng.random() < 0.2:
                        visit.held = claims.held(visit.place)  # As a new request would find them.
                        visit.skip(held.token)
                    else:
                        self.answer(round, visit, held, self.any_answer(visit.queue))

    def any_answer(self, queue):
        """One for each question, or now and then none, which is "cannot be labelled"."""
        return [self.rng.choice(CLASSES) for _ in queue.asked] if self.rng.random() < 0.75 else []

    def answer(self, round, visit, held, values):
        if values:
            visit.label(held.token, visit.queue.choices_for(held.shown, values), note_of(round))
        else:
            visit.cannot_label(held.token, note_of(round))
        blind = (
            number(importing.fields(held.entry.item, ["question"])["question"])
            not in self.books.seen[visit.place.user_id]
        )
        if held.token not in self.books.answers or self.books.answers[held.token][1] != values:
            self.books.answers[held.token] = visit.queue.pk, values, blind

    def new_judge(self, words="", **settings):
        return self.scene.judge(**self.task.settings(words) | settings)

    @property
    def validations(self):
        """With the spot checks of scorings and of watches."""
        return Round.objects.exclude(kind=Round.Kind.PILOT).filter(pair_check=None)

    @property
    def datasets(self):
        return self.cast.project.datasets.all()

    def go_home(self):
        Annotator.objects.update(lease_until=None)

    def work(self):
        self.scene.work()
        self.crashed = False
        self.books.check_ended_pilots()
        for validation in self.validations.filter(state__in=UNDER_WAY):
            self.check_waiting(validation)

    def check_waiting(self, validation):
        """The worker has done all that it can, so a person must be able to help, and the lead must be told how."""
        waiting = self.ask("get", f"validations/{validation.pk}/progress")["waiting_for"]
        assert waiting["text"] and waiting["reason"] not in ("worker", "judge"), waiting
        if waiting["reason"] == "labels":
            named = [user for user in self.roster(validation) if user.username in waiting["text"]]
            assert named and validation.queue.state == "open", waiting
        else:
            assert waiting["cure"], waiting

    def roster(self, round):
        places = Annotator.objects.filter(queue=round.queue_id, state="active")
        return [place.user for place in places.filter(user__memberships__role="annotator").order_by("pk")]

    def dataset(self, count=None):
        """Files overlap, and some have too few positives."""
        count = count or self.rng.choice([110, 140, 260])
        start = self.rng.randrange(0, len(ROWS) - count, 60)
        return self.cast.dataset(ROWS[start : start + count])

    def set_endpoint(self, every, down=False):
        self.scene.server.respond = self.task.model(every, down)

    def set_roles(self, user, annotator):
        roles = self.roles[user] + ["annotator"] * annotator
        accounts.set_roles(actor=self.scene.lead, project=self.cast.project, user=user, roles=roles)

    def any_open(self):
        return self.pick(self.validations.filter(state__in=UNDER_WAY)) or self.pick(self.validations)

    def pick(self, rows):
        found = list(rows.order_by("pk").values_list("pk", flat=True))
        return rows.get(pk=self.rng.choice(found)) if found else None
