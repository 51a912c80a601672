from django.db import models

from validation.models.rounds import Event, Round


class GoldDecision(models.Model):
    """The answer that was settled on for one open item. Never changed: a later decision takes its place.

    Its event says who decided, and gives its place in the one sequence. No record reads it.
    """

    round = models.ForeignKey(Round, models.CASCADE, related_name="decisions")
    event = models.OneToOneField(Event, models.CASCADE, related_name="decision")
    rank = models.PositiveIntegerField()  # The item's, in the round's sample and queue.
    question = models.CharField(max_length=200)  # Its name in the round's design.
    value = models.TextField()
    reason = models.TextField()

    class Meta:
        ordering = ["event_id"]

    @property
    def who(self) -> str:
        return self.event.actor_name
