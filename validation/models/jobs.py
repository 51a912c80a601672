from django.db import models

from accounts.leases import Leased


class Job(Leased):
    """Something that a worker moves on, a step at a time."""

    due_at = models.DateTimeField(null=True, db_index=True)
    watched = models.BooleanField(default=False, db_index=True)  # It becomes due when a label or a verdict arrives.
    problem = models.TextField(blank=True)  # What stopped its last step.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
