from django.db import models

from validation.models.rounds import Event


class Opening(models.Model):
    """Items whose labels on a question have come out. It holds no text, and outlives its round.

    A round that gets more labels after it was opened has a further opening for those.
    """

    event = models.ForeignKey(Event, models.CASCADE, related_name="openings")
    question = models.CharField(max_length=200)  # Its identity.
    data_hash = models.CharField(max_length=64)  # Of the round's first file, to say how many of its items are left.


class OpenedItem(models.Model):
    event = models.ForeignKey(Event, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()  # In the round's sample.
    candidates = models.CharField(max_length=32, db_index=True)
    context = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["event", "position"], name="opened_once")]
