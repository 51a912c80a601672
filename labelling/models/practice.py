from django.db import models

from accounts.models import User
from labelling.models.queues import Entry, Queue


class Practice(models.Model):
    """One person's practice on a finished pilot's queue. Its answers are no labels, so no record can read them."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="practices", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="practices")
    guidelines = models.TextField(blank=True)  # As last edited, which may be since the pilot was labelled.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "user"], name="one_practice_per_person")]


class Exercise(models.Model):
    """One settled item in one person's practice. Once it is answered, it never changes."""

    practice = models.ForeignKey(Practice, models.CASCADE, related_name="exercises", db_index=False)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="exercises")
    token = models.CharField(max_length=24, unique=True)  # The only name that the browser knows.
    shown = models.JSONField()  # The order in which this person sees the candidates.
    # One for each question. They are copied here, because the desk cannot read the judge database.
    agreed = models.JSONField()
    reasons = models.JSONField()  # A reason is empty where nobody had to settle the answer.

    values = models.JSONField(default=list)  # One for each question, or none for "cannot be labelled".
    note = models.TextField(blank=True)
    skips = models.PositiveIntegerField(default=0)
    turn = models.PositiveIntegerField(null=True)  # 1 for the first that they answered, and so on.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["practice", "entry"], name="one_exercise_per_entry")]

    @property
    def is_answered(self) -> bool:
        return self.turn is not None

    @property
    def matches(self) -> list[bool]:
        """For each question, whether they gave the agreed answer."""
        return [bool(self.values) and self.values[index] == agreed for index, agreed in enumerate(self.agreed)]
