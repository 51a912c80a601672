import uuid
from functools import cached_property

from django.db import models
from django.urls import reverse

from blindcheck.design import Design
from blindcheck.judges import Fields
from blindcheck.questions import Question
from judging.models import Judge, Run
from labelling.models import Dataset
from validation.models.jobs import Job
from validation.models.rounds import Round
from validation.rules.comparing import Choices


class Comparison(Job):
    """Two systems' outputs on the same items, judged by one judge and corrected by blind labels."""

    class State(models.TextChoices):
        MATCHING = "matching"
        JUDGING = "judging"
        LABELLING = "labelling"
        DONE = "done"  # An unclear one can go back to labelling.
        CANCELLED = "cancelled"
        FAILED = "failed"
        DELETING = "deleting"

    project_id = models.BigIntegerField(db_index=True)
    user_id = models.BigIntegerField()  # Who started it.
    key = models.UUIDField(default=uuid.uuid4)  # The datasets that its spot checks label are `made_for` this.
    state = models.CharField(max_length=10, choices=State, default=State.MATCHING)
    simulated = models.BooleanField(default=False)

    # These never change. The two datasets are one and the same if the systems are two columns of it.
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="comparisons")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")  # It is deleted only to delete the comparison.
    baseline_dataset_id = models.BigIntegerField()
    other_dataset_id = models.BigIntegerField()
    settings = models.JSONField()  # Its `choices`, with the names and the columns written out.
    asked = models.JSONField()  # Its `design`: what people are shown and asked.

    matching = models.JSONField(default=dict)  # Counts of the pairs, and of the items that found none.
    given = models.PositiveIntegerField(default=0)  # How many pairs the run has been handed.
    next_check = models.PositiveIntegerField(default=0)  # The labelled pairs at which the answer is worked out again.
    result = models.TextField(blank=True)  # JSON, as text because PostgreSQL would sort its questions.
    error = models.TextField(blank=True)  # Why it failed, or why its spot check could not start.

    def get_absolute_url(self) -> str:
        return reverse("comparison", args=[self.project_id, self.pk])

    @cached_property
    def choices(self) -> Choices:
        return Choices.model_validate(self.settings)

    @cached_property
    def design(self) -> Design:
        return Design.model_validate(self.asked)

    @cached_property
    def datasets(self) -> tuple[Dataset, Dataset]:
        found = Dataset.objects.in_bulk([self.baseline_dataset_id, self.other_dataset_id])
        return found[self.baseline_dataset_id], found[self.other_dataset_id]

    @property
    def name(self) -> str:
        return self.choices.name

    @property
    def systems(self) -> tuple[str, str]:
        return self.choices.baseline_name, self.choices.other_name

    @property
    def columns(self) -> tuple[str, str]:
        return self.choices.baseline_column, self.choices.other_column

    @property
    def fields(self) -> Fields:
        return self.judge.settings.fields

    @property
    def pairwise(self) -> bool:
        return self.judge.settings.compares

    @property
    def questions(self) -> dict[int, Question]:
        """By their places among the judge's. A grade for two outputs together says nothing about which is better."""
        chosen = self.choices.questions
        return {
            place: question
            for place, question in enumerate(self.design.questions)
            if question.compares == self.pairwise and (not chosen or question.name in chosen)
        }


class Pair(models.Model):
    """An item on which both systems have an output. The ranks are a random order, which spot checks follow."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="pairs", db_index=False)
    rank = models.PositiveIntegerField()
    key = models.TextField()
    baseline_position = models.PositiveIntegerField()
    other_position = models.PositiveIntegerField()
    identical = models.BooleanField()  # Then nobody need read it to know that neither is better.
    cluster = models.BigIntegerField(null=True)  # A digest that the pairs of one cluster share.
    segments = models.TextField()  # JSON: its value in each column of `group_by`.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["comparison", "rank"], name="one_pair_per_rank")]


class Unmatched(models.Model):
    """An item that is in no pair, and so in no figure."""

    class Why(models.TextChoices):
        ONLY_BASELINE = "only in baseline"
        ONLY_OTHER = "only in other"
        NO_OUTPUT = "no output"
        OTHER_CONTEXT = "other context"

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="unmatched")
    key = models.TextField()
    why = models.CharField(max_length=20, choices=Why)


class PairVerdicts(models.Model):
    """The judge's verdicts on one question, in a form that is quick to read whole. `comparing.verdicts` spells it."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="verdicts", db_index=False)
    question = models.PositiveSmallIntegerField()
    letters = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["comparison", "question"], name="one_row_per_question")]


class PairCheck(models.Model):
    """A blind spot check of the pairs with ranks from `start` up to `stop`. It may end before it has reached them all.

    Its round labels a dataset of its own, which does not say who wrote what. Only `turns` does, and the desk cannot
    reach this database.
    """

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="spot_checks")
    round = models.OneToOneField(Round, models.CASCADE, null=True, related_name="pair_check")  # Null if none differ.
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    turns = models.JSONField()  # Each `rules.comparing.Turn`, in the order in which the round draws its items.

    class Meta:
        ordering = ["pk"]
