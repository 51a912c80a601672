from django.db import models

from validation.models.rounds import Event, Round


class Pilot(models.Model):
    """What a pilot's registration holds beyond its design."""

    round = models.OneToOneField(Round, models.CASCADE, related_name="pilot")
    follows = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="+")  # It is compared with that pilot.
    version = models.PositiveIntegerField(default=1)  # Of the questions and guidelines that its people were given.


class Revision(models.Model):
    """A new version of a finished pilot's questions and guidelines, for the rounds that follow it. Never changed."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="revisions")
    event = models.OneToOneField(Event, models.CASCADE, related_name="+")
    version = models.PositiveIntegerField()
    questions = models.JSONField()  # Dumps of `blindcheck.questions.Question`.
    guidelines = models.TextField(blank=True)

    class Meta:
        ordering = ["event_id"]


class NoteTag(models.Model):
    """A tag on the note that one person wrote on one item of a pilot."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="note_tags", db_index=False)
    rank = models.PositiveIntegerField()
    author_id = models.BigIntegerField()
    tag = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "rank", "author_id", "tag"], name="tagged_once")]
