import json
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from blindcheck.records import whole
from judging.models import Run
from labelling.models import Dataset
from validation.models.jobs import Job
from validation.models.rounds import Entrant, Event


class Record(models.Model):
    """Never edited. `body` is the signed JSON, and `page` what a report needs of it. `stamp` signs both."""

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="records")
    look = models.PositiveSmallIntegerField()
    covered = models.PositiveIntegerField()
    tuned = models.BooleanField(default=False)
    hash = models.CharField(max_length=64, db_index=True)
    headline = models.JSONField()  # For lists.
    stamp = models.CharField(max_length=128)
    created_at = models.DateTimeField(auto_now_add=True)
    last_check = models.BigIntegerField(default=0)  # The judge's latest check when it was built.
    # For each question, the item in each of the record's rows. Null if the record itself names its items.
    row_ids = models.JSONField(null=True)
    page = models.TextField()
    body = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entrant", "look"], name="one_record_per_look")]

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.entrant.round.project_id, self.pk])

    def parts(self) -> dict[str, dict[str, Any]]:
        """Each question's part of the record, by name, as a record of its own with its items' ids."""
        parts = whole.parts(json.loads(self.body))
        for name, ids in (self.row_ids or {}).items():
            parts[name]["rows"]["items"]["id"] = ids
        return parts

    @property
    def file_name(self) -> str:
        return f"{self.entrant.round.name} record {self.hash[:8]}"


class Check(models.Model):
    """One question of one judge, held against its criteria while labelling goes on. Nobody is shown it."""

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="checks")
    question = models.PositiveSmallIntegerField()  # Its place in the design.
    number = models.PositiveSmallIntegerField()
    covered = models.PositiveIntegerField()
    digest = models.BigIntegerField()
    result = models.CharField(max_length=12, blank=True)  # Empty if the question has no criteria.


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
    cancelled = models.BooleanField(default=False)
    moved = models.BooleanField(null=True)
    result = models.JSONField(null=True)


class Movement(models.Model):
    """Evidence that a judge's model has moved. It counts in every project, and outlives all that found it."""

    event = models.OneToOneField(Event, models.PROTECT, related_name="+")
    judge_hash = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=2000, blank=True)  # Of the endpoint. Empty if it is not known.
    endpoint_id = models.BigIntegerField(null=True)  # So that it still counts if that address is spelt anew.
    reason = models.TextField()
    # An alarm may mean that the items have changed and the model has not. Only newer labels can then answer it.
    is_alarm = models.BooleanField(default=False)
    run = models.OneToOneField(Run, models.SET_NULL, null=True, related_name="+")  # That met another served model.


class Scoring(Job):
    """A dataset or a random sample of it, judged by a judge whose record holds."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="scorings")
    dataset_id = models.BigIntegerField()
    model_column = models.TextField(blank=True)
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")  # It is deleted only to delete the scoring.
    sample_size = models.PositiveIntegerField(null=True)  # Null if all of the dataset is scored.
    dataset_cursor = models.PositiveIntegerField(default=0)  # How many of those items the run has been handed.
    tally = models.JSONField(default=dict)
    result = models.JSONField(null=True)
    spot_result = models.JSONField(null=True)

    def get_absolute_url(self) -> str:
        return reverse("scoring", args=[self.record.entrant.round.project_id, self.pk])

    @property
    def name(self) -> str:
        return f"a scoring by {self.run.judge.name}"

    @property
    def size(self) -> int:
        return self.sample_size or self.dataset.size

    @property
    def seed(self) -> int:
        """Of its sample and its spot check. It is fixed, so that starting again cannot choose the items."""
        return (int(self.record.hash[:7], 16) + self.dataset_id) % 2**31

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.objects.get(pk=self.dataset_id)
