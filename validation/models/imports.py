import uuid

from django.db import models
from django.urls import reverse

from validation.models.jobs import Job
from validation.models.rounds import Round


class LabelImport(Job):
    """Uploaded labels that exist already, on their way to a record. Only whoever uploaded them sees it."""

    class State(models.TextChoices):
        READING = "reading"
        CONFIRMING = "confirming"  # It waits for the lead to confirm the columns.
        MEASURING = "measuring"
        # In the rest, its files are gone.
        RECORDED = "recorded"
        PROVISIONAL = "provisional"
        FAILED = "failed"

    project_id = models.BigIntegerField(db_index=True)
    user_id = models.BigIntegerField()
    state = models.CharField(max_length=12, choices=State, default=State.READING)
    folder = models.UUIDField(default=uuid.uuid4)  # Where its files wait.
    files = models.JSONField()  # The kind and the name of each.
    config = models.JSONField(null=True)  # The canonical form of the judge file, if there is one.
    choices = models.JSONField(default=dict)  # How to read the files.

    preview = models.JSONField(null=True)  # The files' columns, with some of their values.
    error = models.TextField(blank=True)
    likely = models.JSONField(default=list)  # Choices that would probably cure the error.
    notes = models.JSONField(default=list)
    figures = models.JSONField(null=True)  # Provisional ones.
    fingerprints = models.TextField(default="[]")  # JSON: of the items whose text the files held.
    round = models.OneToOneField(Round, models.CASCADE, null=True, related_name="label_import")

    def get_absolute_url(self) -> str:
        return reverse("label-import", args=[self.project_id, self.pk])

    @property
    def name(self) -> str:
        return ", ".join(file["name"] for file in self.files)
