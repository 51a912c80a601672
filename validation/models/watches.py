from functools import cached_property

from django.db import models
from django.urls import reverse

from judging.models import Judge
from validation.models.jobs import Job
from validation.models.records import Record, Scoring
from validation.rules.watching import WatchSettings


class Watch(Job):
    """A standing job on a validated judge. Its one step moves all of its periods on."""

    project_id = models.BigIntegerField(db_index=True)
    record = models.ForeignKey(Record, models.CASCADE, related_name="watches")
    choices = models.JSONField()  # Its `settings`.
    deleting = models.BooleanField(default=False)

    # What its periods add up to.
    levels = models.JSONField(default=dict)  # By each period's id: how near the evidence was to an alarm, 0 to 1.
    confirmed_on = models.DateField(null=True)  # The date of the latest clean period.
    alarm = models.JSONField(null=True)  # Its `reason`, and the ids of the periods `since` and `raised_in`. It stays.

    def get_absolute_url(self) -> str:
        return reverse("watch", args=[self.project_id, self.pk])

    @cached_property
    def settings(self) -> WatchSettings:
        return WatchSettings.model_validate(self.choices)

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def judge(self) -> Judge:
        return self.record.entrant.judge

    @property
    def labels_per_item(self) -> int:
        """Its labels count towards an alarm, so by default they are made as the record's were."""
        return self.settings.labels_per_item or self.record.entrant.round.design.labels


class Period(models.Model):
    """One push of traffic. It holds no item's text, and outlives its dataset, its scoring and its spot check."""

    class State(models.TextChoices):
        IMPORTING = "importing"
        SCORING = "scoring"
        LABELLING = "labelling"
        CLOSED = "closed"  # With all of its labels, with some or with none.
        FAILED = "failed"  # It was never scored, and can be pushed again.

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="periods", db_index=False)
    name = models.CharField(max_length=100)
    date = models.DateField()
    pushed_by_id = models.BigIntegerField()
    pushed_at = models.DateTimeField(auto_now_add=True)
    # By these, the same items are known again after they were dropped.
    file_hash = models.CharField(max_length=64)
    content_hash = models.CharField(max_length=64, blank=True)
    dataset_id = models.BigIntegerField(null=True, db_index=True)  # Null once its text is dropped.
    scoring = models.OneToOneField(Scoring, models.SET_NULL, null=True, related_name="period")

    state = models.CharField(max_length=10, choices=State, default=State.IMPORTING)
    note = models.TextField(blank=True)  # Why it failed, or why its labels are missing.
    size = models.PositiveIntegerField(default=0)
    scored = models.PositiveIntegerField(default=0)
    wanted = models.PositiveIntegerField(default=0)
    labelled = models.PositiveIntegerField(default=0)
    counts = models.JSONField(default=dict)  # By question, what the alarm needs: a `stats.alarm.Period`.

    class Meta:
        ordering = ["date", "pk"]
        constraints = [models.UniqueConstraint(fields=["watch", "name"], name="one_period_per_name")]


class Point(models.Model):
    """A period's figures on one question, for all of its items or for one segment."""

    period = models.ForeignKey(Period, models.CASCADE, related_name="points")
    question = models.CharField(max_length=200)
    segment = models.TextField(blank=True)  # Such as "topic: returns". Empty for all of the items.
    figures = models.JSONField()  # By name: `raw` and, with labels, `corrected` and those of a spot check's agreement.
