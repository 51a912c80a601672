from django.db import models
from django.db.models import Q

from accounts.models import User


class Exposure(models.Model):
    """A person has seen a verdict on an item, known by its content. With no user, the command line printed one."""

    user = models.ForeignKey(User, models.CASCADE, null=True, db_index=False)
    candidates = models.CharField(max_length=32)
    context = models.TextField(blank=True)
    question = models.TextField(blank=True)  # Empty for every question.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "candidates", "context", "question"], name="one_exposure_per_person"
            ),
            models.UniqueConstraint(
                fields=["candidates", "context", "question"], condition=Q(user=None), name="one_printing"
            ),
        ]


class ExposurePart(models.Model):
    """An index into the exposures whose context has several parts, for finding one that has more or fewer of them."""

    exposure = models.ForeignKey(Exposure, models.CASCADE, db_index=False)
    digest = models.BigIntegerField()  # Of the person, the candidates and one part of the context.
    # True for one part of each exposure: the one that was least common among those stored with it.
    rarest = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["digest", "rarest"], name="exposures_by_part")]
