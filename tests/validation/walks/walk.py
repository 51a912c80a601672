"""A whole walk: its steps in a seeded order, what is checked after each, and seeing all the work out at the end."""

from judging.models import Run
from tests.scene import items
from tests.validation.walks.improving import Improving
from tests.validation.walks.piloting import Piloting
from tests.validation.walks.using import Using
from tests.validation.walks.validating import Validating
from validation import tasks
from validation.models import Entrant, Measure, Period, Record, Round, Scoring, Suggestion
from validation.rounds import jobs
from validation.rules.history import UNDER_WAY

# Steps are dealt from a shuffled deck, so that even a short walk takes each of them.
DECK = {"press": 5, "work": 3, "see_through": 3, "label": 2, "read": 2, "tune": 2, "lose_worker": 2}
DECK |= dict.fromkeys(["register", "copy", "change_label", "improve", "use_record", "spot_check", "staff"], 1)
DECK |= dict.fromkeys(["add_items", "export", "go_home", "steer", "change_role", "upset_endpoint", "delete"], 1)
DECK |= {"start_pilot": 1, "label_pilot": 2, "end_pilot": 1, "read_pilot": 1, "practise": 2, "correct": 2}
DECK |= {"use_workbench": 2, "suggest": 1, "validate_from_workbench": 1}
DECK |= {"compare": 1, "label_comparison": 2, "push_period": 2, "drop_one": 1, "browse": 1}


class Walk(Validating, Piloting, Improving, Using):
    def wander(self, decks):
        # A closed record, an opened one and a pilot's labels, so that each promise has something to be about.
        self.take("start_plainly", "label_plainly", "open_and_measure", "work", "pilot_plainly")
        self.take("start_plainly", "label_plainly", "register")
        for _ in range(decks):
            for step in self.rng.sample([*DECK], sum(DECK.values()), counts=DECK.values()):
                has_one = self.validations.exclude(state__in=["draft", "cancelled", "deleting"]).exists()
                self.take(step if has_one else "register")
        self.take("finish")

    def take(self, *steps):
        for step in steps:
            self.lead = self.rng.choice(self.leads)
            print(step, self.lead.username)
            getattr(self, step)()
            self.check()

    def check(self):
        assert not Round.objects.exclude(problem="").exists()
        if not self.crashed:
            self.books.check_queues()
        self.books.check_labels()
        self.books.check_pilots()
        self.books.check_new_records()
        self.books.check_requests(self.scene.server.requests)

    def lose_worker(self):
        for _ in range(3):
            for model, step in tasks.STEPS.values():
                for job in model.objects.all():
                    jobs.wake(job)
                    with self.at_risk(chance=1):
                        jobs.take_step(model, job.pk, step)

    def finish(self):
        """With a sound endpoint, new people and enough items, all that is under way must end."""
        self.set_endpoint(every=12)
        self.go_home()
        self.work()
        for dataset in self.datasets.filter(state="failed"):  # Its page says to delete it again.
            self.ask("delete", f"datasets/{dataset.pk}")
        self.books.forget_deleted()
        people = [self.cast.person(f"newcomer{n}", "annotator") for n in range(2)]
        for suggestion in Suggestion.objects.filter(dismissed=False, failure="", answers__isnull=True):
            assert self.ask("post", f"suggestions/{suggestion.pk}", {"step": "resume", "caps": {}}) is not None
        runs = Run.objects.exclude(judge__project_id=None)
        for run in runs.filter(state="paused") | runs.filter(state="running").exclude(max_calls=None):
            assert self.ask("post", f"runs/{run.pk}", {"step": "resume", "caps": {}}) is not None
        self.work()  # A comparison or a period whose judge was paused now starts its spot check.
        self.finish_comparisons(people)
        while self.pilots.filter(state__in=UNDER_WAY).exists():
            self.end_pilot(risk=0)
        for validation in self.validations.filter(state__in=UNDER_WAY):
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
        self.work()
        for job in (*Measure.objects.all(), *Suggestion.objects.all()):
            assert not job.is_under_way, f"{job} does not end: {vars(job) | {'answers': bool(job.answers)}}"
        assert not Period.objects.exclude(state__in=["closed", "failed"]).exists()
        for entrant in Entrant.objects.filter(round__state="recorded"):
            at_look = {} if entrant.round.goal.until_clear else {"look": entrant.round.history.look}
            assert entrant.records.filter(**at_look).exists()
        assert not Scoring.objects.filter(result__isnull=True).exclude(run__state="cancelled").exists()
        assert not Record.objects.filter(rechecks__isnull=False, rechecks__moved=None).exists()
        for record in Record.objects.all():
            self.books.check_record(record)
