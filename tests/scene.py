"""Whole validations inside the test's process: the real actions, desk, run loop and SDK, with `work()` as the worker.

Items are made up, and their labels are simulated. The hidden column `truth` names the better candidate.
"""

import json
import random
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.db.models import Q

from blindcheck.judges import parse_config
from judging import actions as judging
from judging import batch, ledger
from labelling import desk, importing
from tests.endpoint import parts, says
from validation import tasks
from validation.models import Record, Round
from validation.rounds import disclosure, drafts, jobs, registration, uploads, versions

BOTH_DATABASES = pytest.mark.django_db(databases="__all__")
CANDIDATES = ["alpha_model", "beta_model"]
JUDGE = {
    "model": "some-model",
    "mode": "pairwise",
    "rubric": "Which is right?",
    "fields": {"context": ["question"], "candidates": CANDIDATES},
}


def items(count=200, prevalence=0.5, start=0):
    rng, rows = random.Random(start), []
    for number in range(start, start + count):
        right, wrong = CANDIDATES if rng.random() < prevalence else CANDIDATES[::-1]
        texts = {"question": f"Question {number}?", right: f"right {number}", wrong: f"wrong {number}"}
        rows.append({"id": f"hidden-id-{number}", **texts, "truth": right, "topic": f"hidden-topic-{number % 2}"})
    return rows


def with_verdicts_as_questions(count):
    return [row | {"question": row["truth"]} for row in items(count, start=1000)]


def judge_who_errs(every, reason="SEALED-REASON"):
    """It picks the wrong candidate on one item in `every`, and follows position on one in fifty."""

    def respond(request):
        shown = dict(parts(request))
        found = re.search(r"\d+", shown["A"])
        number = int(found[0]) if found else 1
        picks_first = number % 50 == 7 or shown["A"].startswith("right") == (number % every != 0)
        return says("A" if picks_first else "B", reason)

    return respond


mostly_right = judge_who_errs(every=40)


def truth(user, row):
    return row["truth"]


def body(record):
    return json.loads(record.body)


def rows_of(record):
    """Those of its first question, with the ids that only the server knows."""
    return next(iter(record.parts().values()))["rows"]


def ids(record):
    return set(rows_of(record)["items"]["id"])


def upload_verdicts(scene, dataset, rows, **options):
    lines = [f"{row['id']},elsewhere,{order},0,{row['truth']}" for row in rows for order in (1, 2)]
    upload = SimpleUploadedFile("verdicts.csv", "\n".join(["item_id,judge,order,draw,verdict", *lines]).encode())
    return uploads.import_judge(
        actor=scene.lead, dataset=dataset, name="Ours", config=parse_config(JUDGE), upload=upload, **options
    )


def show_verdicts(user, record):
    """As if they had paged through all of its items."""
    disclosure.cases(user, [record], list(ids(record)))


def fix_seed(round_id):
    """A spot check's seed comes from its record's hash, which has the time in it."""
    Round.objects.filter(pk=round_id).update(settings=Round.objects.get(pk=round_id).settings | {"seed": 1})


class Scene:
    expects_problems = False

    def __init__(self, cast, server):
        self.cast, self.server, self.lead = cast, server, cast.lead
        self.endpoint = judging.save_endpoint(name="Loopback", base_url=server.url, key="sk-SECRET-KEY", concurrency=64)

    def judge(self, name="Judge", after=None, **settings):
        config = parse_config({name: value for name, value in (JUDGE | settings).items() if value is not None})
        where = {"project_id": self.cast.project.pk, "endpoint": self.endpoint}
        return versions.create(actor=self.lead, name=name, config=config, after=after, **where)

    def draft(self, rows=None, *, dataset=None, judges=None, people=None, **design):
        people = [user.pk for user in people or [self.cast.annotator]]
        dataset = dataset or self.cast.dataset(rows or items())
        draft = drafts.create(dataset=dataset, **{"seed": 1, "annotator_ids": people, "labels_per_item": 1} | design)
        for judge in judges or [self.judge()]:
            drafts.add_judge(draft, judge)
        return draft

    def start(self, rows=None, **design):
        validation = self.draft(rows, **design)
        registration.register(actor=self.lead, draft=validation)
        return self.work(validation)

    def work(self, job=None):
        """Does what a worker would, until nothing moves."""
        for _ in range(3):  # One job's step can give another one work.
            stepped = self._step_jobs()
            while endpoints := set(ledger.due_runs().values_list("judge__endpoint", flat=True)):
                for endpoint_id in endpoints:
                    batch.work(endpoint_id)
                stepped = self._step_jobs()
            is_due = (model.objects.exclude(due_at=None).exists() for model, _ in tasks.STEPS.values())
            if stepped <= 1 and not any(is_due):
                break
        return job and type(job).objects.get(pk=job.pk)

    def _step_jobs(self):
        """One step on each job that has not finished, whenever it is due. Says how many that was."""
        stepped = 0
        for model, step in tasks.STEPS.values():
            waiting = model.objects.filter(Q(watched=True) | Q(due_at__isnull=False))
            if waiting.update(due_at="2000-01-01T00:00Z"):
                for pk in list(waiting.values_list("pk", flat=True)):
                    jobs.take_step(model, pk, step)
                    stepped += 1
            assert self.expects_problems or not model.objects.exclude(problem="").exists()
        return stepped

    @transaction.atomic
    def label(self, validation, user=None, count=10**6, choose=truth):
        """Labels until `count` or an empty hand, and says how many that was."""
        user, done = user or self.cast.annotator, 0
        with desk.visit(user, validation.queue_id) as visit:
            while done < count and (hand := visit.hand()):
                for held in hand[: count - done]:
                    value = choose(user, importing.fields(held.entry.item, ["id", "truth"]))
                    visit.label(
                        held.token, visit.queue.choices_for(held.shown, [value] if isinstance(value, str) else value)
                    )
                    done += 1
        return done

    def finish(self, validation, people=None, choose=truth):
        """Labels in turns, with the worker between, until nobody has anything left."""
        people = people or [self.cast.annotator]
        while sum(self.label(validation, user, 56, choose) for user in people):
            self.work()
        return self.work(validation)

    def record(self, rows=None, **design):
        validation = self.finish(self.start(rows, **design), design.get("people"))
        return Record.objects.filter(entrant__round=validation).order_by("pk")[0]
