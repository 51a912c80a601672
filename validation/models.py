"""Validations and what comes of them. Fields ending in `_id` with no foreign key point into the main database."""

import secrets
import uuid
from functools import cached_property

from django.db import models
from django.urls import reverse

from blindcheck.judges import JudgeConfig
from judging.models import Judge, Run
from labelling.models import Dataset, Queue

MOST_DROPPED = 0.02  # The share of the smallest sample that may go because all had seen it: too few to move a figure.


def random_seed() -> int:
    return secrets.randbelow(10**9)


class Job(models.Model):
    """Something that a worker moves on a step at a time: when it is due, and by one worker at once."""

    due_at = models.DateTimeField(null=True, db_index=True)
    leased_until = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Validation(Job):
    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"
        PAUSED = "paused"
        EXHAUSTED = "exhausted", "Out of items"
        RECORDED = "recorded"
        CANCELLED = "cancelled"

    project_id = models.BigIntegerField(db_index=True)
    name = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    simulated = models.BooleanField(default=False)
    # A spot check is a validation of fixed size with no judges of its own. It ends in its scoring's result.
    scoring = models.ForeignKey("Scoring", models.CASCADE, null=True, related_name="spot_checks")

    # The design, which registration locks.
    dataset_id = models.BigIntegerField()
    mode = models.CharField(max_length=10, blank=True)
    fields = models.JSONField(default=dict)
    guidelines = models.TextField(blank=True)
    annotator_ids = models.JSONField(default=list)  # From registration on, the queue has the roster.
    labels_per_item = models.PositiveSmallIntegerField(default=1)
    seed = models.BigIntegerField(default=random_seed)
    min_per_class = models.PositiveIntegerField(default=50)
    size = models.PositiveIntegerField(null=True, blank=True)
    growth = models.FloatField(default=2)
    stratified = models.BooleanField(default=False)
    whole_dataset = models.BooleanField(default=False)
    group_by = models.TextField(blank=True)
    guess = models.JSONField(default=dict)
    criteria = models.JSONField(default=dict)
    caps = models.JSONField(default=dict)
    avoids = models.JSONField(default=list)  # The spent samples that this one passes over.
    registered_at = models.DateTimeField(null=True)

    queue_id = models.UUIDField(default=uuid.uuid4, unique=True)
    more_dataset_ids = models.JSONField(default=list)
    drawn = models.PositiveIntegerField(default=0)  # How far into the seeded order of its datasets.
    pool_size = models.PositiveIntegerField(default=0)
    strata = models.JSONField(default=list)  # The stratum of each kind of call.
    least_run = models.PositiveIntegerField(default=0)  # The ranks that it takes for every stratum to have labels.
    look = models.PositiveSmallIntegerField(default=1)
    covered = models.PositiveIntegerField(default=0)  # The ranks below this are in its latest records.

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(min_per_class__gte=50) | models.Q(scoring__isnull=False), name="fifty_a_class"
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("validation", args=[self.project_id, self.pk])

    @property
    def is_open(self) -> bool:
        """Labelling may still go on, so verdicts and labels are sealed."""
        return self.state in OPEN

    @property
    def dataset_ids(self) -> list[int]:
        return [self.dataset_id, *self.more_dataset_ids]

    @property
    def target(self) -> tuple[int, int | None]:
        """The minimum per class and the fixed size, at the present look."""
        factor = self.growth ** (self.look - 1)
        return round(self.min_per_class * factor), round(self.size * factor) if self.size else None

    @property
    def least_items(self) -> int:
        """The smallest sample that could meet the target."""
        minimum, size = self.target
        return max(2 * minimum, size or 0)

    @property
    def takes_more_items(self) -> bool:
        """A spot check's verdicts, and uploaded ones, cover one dataset."""
        return not (self.scoring_id or self.entrants.filter(judge__endpoint=None).exists())

    @property
    def may_drop(self) -> int:
        return int(MOST_DROPPED * self.least_items)

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.objects.get(pk=self.dataset_id)

    @cached_property
    def queue(self) -> Queue:
        return Queue.objects.get(pk=self.queue_id)

    @cached_property
    def question(self) -> JudgeConfig:
        """The first judge's settings. All of its judges share the fields and the classes; people get this rubric."""
        if self.scoring:
            return self.scoring.record.entrant.judge.settings
        return self.entrants.select_related("judge")[0].judge.settings


OPEN = (Validation.State.RUNNING, Validation.State.PAUSED, Validation.State.EXHAUSTED)


class Entrant(models.Model):
    """One judge in one validation. The first one's calls make the strata."""

    validation = models.ForeignKey(Validation, models.CASCADE, related_name="entrants")
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="entrants")
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    tuned = models.BooleanField(default=False)
    fed = models.PositiveIntegerField(default=0)  # Sampled items handed to the run,
    swept = models.PositiveIntegerField(default=0)  # and items of the dataset, if all of it is to be judged.

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["validation", "judge"], name="one_entrant_per_judge")]


class Sampled(models.Model):
    """An item as drawn. `rank` is its place in the queue; a stratified sample has ranks once its pool is judged."""

    validation = models.ForeignKey(Validation, models.CASCADE, related_name="sample", db_index=False)
    position = models.PositiveIntegerField()
    passed_over = models.PositiveIntegerField(default=0)  # Items before it in the seeded order that were not fresh.
    rank = models.PositiveIntegerField(null=True)
    stratum = models.CharField(max_length=100, blank=True)
    item_id = models.BigIntegerField()
    key = models.TextField()
    candidates = models.CharField(max_length=32, db_index=True)  # With `context`, its fingerprint.
    context = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["validation", "position"], name="one_item_per_draw"),
            models.UniqueConstraint(fields=["validation", "rank"], name="one_item_per_rank"),
            models.UniqueConstraint(fields=["validation", "key"], name="one_item_per_key"),
        ]


class SpentSample(models.Model):
    """A sample whose labels have come out. It has its validation's id, holds no text, and outlives the validation."""

    id = models.BigIntegerField(primary_key=True)
    project_id = models.BigIntegerField(db_index=True)
    dataset_id = models.BigIntegerField()
    judges = models.JSONField()  # Of each entrant: `judge`, `hash` and `tuned`.
    since = models.DateTimeField(auto_now_add=True)


class SpentItem(models.Model):
    sample = models.ForeignKey(SpentSample, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    item_id = models.BigIntegerField()
    candidates = models.CharField(max_length=32)
    context = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "position"], name="spent_once")]


class Record(models.Model):
    """Never edited. `body` is the signed JSON, and `page` what a report needs of it. `stamp` signs both."""

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="records")
    look = models.PositiveSmallIntegerField()
    covered = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)
    headline = models.JSONField()  # For lists.
    stamp = models.CharField(max_length=128)
    created_at = models.DateTimeField(auto_now_add=True)
    page = models.TextField()
    body = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entrant", "look"], name="one_record_per_look")]

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.entrant.validation.project_id, self.pk])

    @property
    def file_name(self) -> str:
        return f"{self.entrant.validation.name} record {self.hash[:8]}"


class Unsealing(models.Model):
    validation = models.ForeignKey(Validation, models.CASCADE, related_name="unsealings")
    user_id = models.BigIntegerField()
    name = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["validation", "user_id"], name="one_unsealing_per_person")]


class Reading(models.Model):
    """A person has read a record. If they label for a later look, that look's record says so."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="readings")
    user_id = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record", "user_id"], name="one_reading_per_person")]


class Recheck(Job):
    """The judge is asked again about a record's items. `moved` is null until it has answered."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="rechecks")
    runs = models.ManyToManyField(Run, related_name="+")
    moved = models.BooleanField(null=True)
    result = models.JSONField(null=True)


class Drift(models.Model):
    """A re-check that began `at` found that this judge had moved. It outlives the record and the judge."""

    project_id = models.BigIntegerField()
    judge_hash = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField()


class Scoring(Job):
    """A whole dataset, judged by a judge whose record holds."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="scorings")
    dataset_id = models.BigIntegerField()
    model_column = models.TextField(blank=True)
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    swept = models.PositiveIntegerField(default=0)
    tally = models.JSONField(default=dict)
    result = models.JSONField(null=True)
    spot_result = models.JSONField(null=True)

    def get_absolute_url(self) -> str:
        return reverse("scoring", args=[self.record.entrant.validation.project_id, self.pk])

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.objects.get(pk=self.dataset_id)
