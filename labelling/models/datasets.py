from django.db import models

from accounts.leases import Leased
from accounts.models import Project


class Uploaded(models.Manager["Dataset"]):
    def get_queryset(self) -> models.QuerySet["Dataset"]:
        return super().get_queryset().filter(made_for=None)


class Dataset(Leased):
    """An imported file. Its items may be read only once it is ready, which makes an import all or nothing."""

    class State(models.TextChoices):
        IMPORTING = "importing"
        READY = "ready"
        FAILED = "failed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=255)
    file_name = models.CharField(max_length=255)
    file_hash = models.CharField(max_length=64, blank=True)  # Of the uploaded bytes.
    upload = models.TextField(blank=True)  # The file's name in the uploads folder, while it waits there.
    state = models.CharField(max_length=10, choices=State, default=State.IMPORTING)
    error = models.TextField(blank=True)
    size = models.PositiveIntegerField(default=0)
    columns = models.JSONField(default=list)
    percent = models.PositiveSmallIntegerField(default=0)
    # SHA-256 of the items' `row`s in order, each followed by a line feed. The choice of ids has no part in it.
    content_hash = models.CharField(max_length=64, blank=True)
    # Empty if the rows are numbered from 1, and null while an import has yet to find out.
    id_column = models.TextField(blank=True, null=True)  # noqa: DJ001
    # Why the rows were numbered although the file has an id column. It is cleared once a lead has chosen.
    id_note = models.TextField(blank=True)
    uploaded_for = models.UUIDField(null=True)  # The queue's id of the draft that it came with, if it came with one.
    pushed_at = models.DateTimeField(null=True)  # Set on a watch's file, which is deleted once nothing uses it.
    created_at = models.DateTimeField(auto_now_add=True)
    made_for = models.UUIDField(null=True)  # Set on one that the product has made: see `labelling.derived`.

    uploaded = Uploaded()  # It comes first, so `project.datasets` has only these.
    objects = models.Manager()

    class Meta:
        base_manager_name = "objects"  # Migrations keep only the default manager and this one.


class Item(models.Model):
    """One row of a dataset. `key` is the user's own id, and `row` is the whole row as JSON, which is never edited."""

    dataset = models.ForeignKey(Dataset, models.DO_NOTHING, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    key = models.TextField()
    row = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "position"], name="one_item_per_position")]
