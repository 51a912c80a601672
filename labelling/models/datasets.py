from django.db import models

from accounts.models import Project


class Dataset(models.Model):
    """An imported file. Its items may be read only once it is ready, which makes an import all or nothing."""

    class State(models.TextChoices):
        IMPORTING = "importing"
        READY = "ready"
        FAILED = "failed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=255)
    file_name = models.CharField(max_length=255)
    upload = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.IMPORTING)
    error = models.TextField(blank=True)
    size = models.PositiveIntegerField(default=0)
    columns = models.JSONField(default=list)
    percent = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Item(models.Model):
    """One row of a dataset, never edited. `key` is the user's own id, and `row` is the whole row as JSON."""

    dataset = models.ForeignKey(Dataset, models.DO_NOTHING, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    key = models.TextField()
    row = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "position"], name="one_item_per_position")]
