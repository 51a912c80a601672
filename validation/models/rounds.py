import uuid
from functools import cached_property

from django.db import models
from django.urls import reverse

from blindcheck.design import Design
from blindcheck.judges import Fields
from blindcheck.questions import Question
from judging.models import Judge, Run
from labelling.models import Dataset, Queue
from validation.models.jobs import Job
from validation.rules import history
from validation.rules.history import UNDER_WAY, State
from validation.rules.snapshot import Goal

MOST_DROPPED = 0.02  # The share of the smallest sample that may go because all had seen it: too few to move a figure.


class Wording(models.Model):
    """A name and a wording under which a question was registered. It holds no text, and outlives the round."""

    project_id = models.BigIntegerField(db_index=True)
    name = models.CharField(max_length=200)
    rubric_hash = models.CharField(max_length=64)
    judge_hash = models.CharField(max_length=64)  # Of a judge that was measured against it.
    question = models.CharField(max_length=200)  # What the question is known by: the first name that it had.


class RoundQuerySet(models.QuerySet["Round"]):
    def of_project(self, project_id: int) -> "RoundQuerySet":
        """Validations and spot checks. An imported round has no dataset, queue or run to show or to act on."""
        return self.with_imported(project_id).exclude(kind=Round.Kind.IMPORTED)

    def with_imported(self, project_id: int) -> "RoundQuerySet":
        """Pilots have pages of their own, and so have the comparisons whose spot checks are left out here."""
        return self.of_every_kind(project_id).exclude(kind=Round.Kind.PILOT).filter(pair_check=None)

    def pilots(self, project_id: int) -> "RoundQuerySet":
        return self.of_every_kind(project_id).filter(kind=Round.Kind.PILOT)

    def of_every_kind(self, project_id: int) -> "RoundQuerySet":
        return self.filter(project_id=project_id).exclude(state=State.DELETING)

    def with_events(self) -> "RoundQuerySet":
        """So that their histories take one query between them."""
        return self.prefetch_related("events")


class Round(Job):
    """One batch of labelling with its own sample. Once it is registered, all that happens to it is an event."""

    class Kind(models.TextChoices):
        VALIDATION = "validation"
        SPOT_CHECK = "spot check"  # Of fixed size, with no judges of its own. It ends in its scoring's result.
        IMPORTED = "imported"  # Labelled elsewhere, and recorded at once. Its judge belongs to no project.
        PILOT = "pilot"  # Everyone labels the same few items. It has no judge and no record, and opens when it ends.

    project_id = models.BigIntegerField(db_index=True)
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.VALIDATION)
    scoring = models.ForeignKey("Scoring", models.CASCADE, null=True, related_name="spot_checks")
    name = models.CharField(max_length=200)
    simulated = models.BooleanField(default=False)
    queue_id = models.UUIDField(default=uuid.uuid4, unique=True)
    # What its events add up to, so that lists can filter by it. Only `rounds.events.add` writes it.
    state = models.CharField(max_length=10, default=State.DRAFT.value)

    # The registration.
    dataset_id = models.BigIntegerField()  # Zero for an imported round.
    settings = models.JSONField(default=dict)  # Its `design`.
    passes_over = models.ManyToManyField("Opening", related_name="+")
    registered_at = models.DateTimeField(null=True)

    objects = RoundQuerySet.as_manager()

    def get_absolute_url(self) -> str:
        if self.kind == self.Kind.SPOT_CHECK and hasattr(self, "pair_check"):
            return self.pair_check.comparison.get_absolute_url()
        pages = {self.Kind.IMPORTED.value: "imported-record", self.Kind.PILOT.value: "pilot"}
        return reverse(pages.get(self.kind, "validation"), args=[self.project_id, self.pk])

    def reload(self) -> None:
        for name in ("design", "history", "dataset", "queue"):
            vars(self).pop(name, None)
        self.refresh_from_db()

    @cached_property
    def design(self) -> Design:
        return Design.model_validate(self.settings)

    @cached_property
    def history(self) -> history.History:
        return history.replay(self.events.all())

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.objects.get(pk=self.dataset_id)

    @cached_property
    def queue(self) -> Queue:
        return Queue.objects.get(pk=self.queue_id)

    @property
    def question(self) -> Question:
        return self.design.questions[0]

    @property
    def judge_questions(self) -> list[str | None]:
        """What its judges call each question. A judge of one question needs no name for it."""
        questions = self.design.questions
        return [question.name for question in questions] if len(questions) > 1 else [None]

    @property
    def fields(self) -> Fields:
        assert self.design.fields
        return self.design.fields

    @property
    def is_imported(self) -> bool:
        return self.kind == self.Kind.IMPORTED

    @property
    def is_pilot(self) -> bool:
        return self.kind == self.Kind.PILOT

    @property
    def state_label(self) -> str:
        return State(self.state).label

    @property
    def is_under_way(self) -> bool:
        """Labelling may still go on, so verdicts and labels are sealed."""
        return self.state in UNDER_WAY

    @property
    def dataset_ids(self) -> tuple[int, ...]:
        return self.history.dataset_ids or (self.dataset_id,)

    @property
    def goal(self) -> Goal:
        design = self.design
        if self.is_pilot:
            return Goal(0, design.size, is_pilot=True)
        if self.kind == self.Kind.SPOT_CHECK:
            return Goal(0, design.size, budget=design.size, half_will_do=True)
        if design.stop == "when clear":
            return Goal(design.min_per_class, design.size, design.budget, until_clear=True)
        factor = design.growth ** (self.history.look - 1)
        size, budget = (count and round(count * factor) for count in (design.size, design.budget))
        return Goal(round(design.min_per_class * factor), size, budget)

    @property
    def may_drop(self) -> int:
        return int(MOST_DROPPED * self.goal.least_items)


class Event(models.Model):
    """Something that happened. Never changed. Its id is the one order of things: clocks are only shown to people."""

    project_id = models.BigIntegerField()
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="events")
    act = models.CharField(max_length=20)  # An `Act`.
    actor_id = models.BigIntegerField(null=True)
    actor_name = models.CharField(max_length=150, blank=True)
    at = models.DateTimeField(auto_now_add=True)

    # What it was about, as far as its act needs it.
    dataset_id = models.BigIntegerField(null=True)
    user_ids = models.JSONField(null=True)
    covered = models.PositiveIntegerField(null=True)
    judge_hash = models.CharField(max_length=64, blank=True, db_index=True)
    judge_name = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["pk"]


class Entrant(models.Model):
    """One judge in one round. The first one's calls make the strata."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="entrants")
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="entrants")
    # A draft's judges have neither of these yet. The run is deleted only to delete the entrant.
    joined = models.ForeignKey(Event, models.PROTECT, null=True, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    attempt = models.PositiveSmallIntegerField(default=1)  # Above 1 for a judge that was added after a record.
    # How much of the sample, and of the whole dataset, the run has been handed.
    sample_cursor = models.PositiveIntegerField(default=0)
    dataset_cursor = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["round", "judge"], name="one_entrant_per_judge")]

    @property
    def started_run(self) -> Run:
        assert self.run
        return self.run
