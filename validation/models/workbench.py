from django.db import models

from judging.models import Judge, Run
from validation.models.jobs import Job
from validation.models.rounds import Round


class OnOpenLabels(Job):
    """A judge's calls on open items. They make no record, and go when any of their rounds is deleted."""

    rounds = models.ManyToManyField(Round, related_name="%(class)ss")
    # A dump of `workbench.answers.Answers`, so that a page need not read thousands of calls. Null until they are made.
    answers = models.JSONField(null=True)

    class Meta:
        abstract = True

    @property
    def is_under_way(self) -> bool:
        return bool(self.due_at or self.watched or self.holder)


class Measure(OnOpenLabels):
    """One version of a judge on its project's open labels. Measuring it again adds the items opened since."""

    judge = models.OneToOneField(Judge, models.CASCADE, related_name="measure")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")  # It is deleted only to delete the measure.
    movements = models.PositiveIntegerField(default=0)  # How often its model had been found to move when it began.


class Suggestion(OnOpenLabels):
    """New wording for one of a judge's questions, which a model wrote from the judge's mistakes."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="suggestions")
    question = models.CharField(max_length=200)
    # These two belong to no project, so no list shows them. Each has one run.
    writer = models.ForeignKey(Judge, models.CASCADE, related_name="+")
    proposed = models.ForeignKey(Judge, models.CASCADE, null=True, related_name="+")
    caps = models.JSONField()  # For both runs together.
    read = models.JSONField()  # The ids of the items that the writer was shown.
    held_out = models.JSONField()  # The ids of those on which its wording is measured.
    explanation = models.TextField(blank=True)  # The writer's own.
    failure = models.TextField(blank=True)  # Why there is no wording to measure.
    dismissed = models.BooleanField(default=False)
    applied = models.ForeignKey(Judge, models.SET_NULL, null=True, related_name="+")  # The version that it became.
