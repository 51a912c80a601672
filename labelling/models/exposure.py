from django.db import models
from django.db.models import Q

from accounts.models import User


class Exposure(models.Model):
    """A person has seen a verdict on an item, known by its content. With no user, the command line printed one."""

    user = models.ForeignKey(User, models.CASCADE, null=True, db_index=False)
    candidates = models.CharField(max_length=32)
    context = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "candidates", "context"], name="one_exposure_per_person"),
            models.UniqueConstraint(fields=["candidates", "context"], condition=Q(user=None), name="one_printing"),
        ]
