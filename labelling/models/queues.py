import uuid
from collections.abc import Sequence
from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.text import Truncator

from accounts.models import Project, User
from labelling.asking import Asked
from labelling.models.datasets import Item


class Queue(models.Model):
    """Questions, and items to answer them on in a fixed order. Every write to a queue first locks this row."""

    class State(models.TextChoices):
        WAITING = "waiting"  # for items, which a stratified sample gets only once the judge has seen its pool
        OPEN = "open"
        PAUSED = "paused"
        FULL = "full"  # needs no more labels, but labels can still be changed
        CLOSED = "closed"
        CANCELLED = "cancelled"  # the lead stopped it, and no record will be built

    EVERYONE = 32767  # As `labels_per_item`: all who are on the roster label each item, and there is no tie-break.

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="queues")
    # Annotators see it, so it is only ever what a lead typed. A file's name may give away who wrote the candidates.
    name = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    questions = models.JSONField(default=list)  # Dumps of `blindcheck.questions.Question`. Read them through `asked`.
    guidelines = models.TextField(blank=True)
    context = models.JSONField(default=list)
    reference = models.TextField(blank=True)
    candidates = models.JSONField()
    labels_per_item = models.PositiveSmallIntegerField(default=1)
    short_handed = models.BooleanField(default=False)  # The lead accepts fewer, for want of annotators.
    seed = models.BigIntegerField()
    simulated = models.BooleanField(default=False)
    # Entries are handed out below `horizon`. Those below `frozen` are in a record, and their labels are final.
    horizon = models.PositiveIntegerField(default=0)
    frozen = models.PositiveIntegerField(default=0)
    applied = models.BigIntegerField(default=0)  # The last of its round's events that it has been brought in line with.
    # What its questions are known by. A verdict on another question bars nobody.
    question_ids = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    @cached_property
    def asked(self) -> list[Asked]:
        return list(map(Asked.of, self.questions))

    def choices_for(self, shown: Sequence[int], values: Sequence[str]) -> list[int]:
        """The place of each value's button, for someone who sees the candidates in the order `shown`."""
        return [question.answers(shown).index(value) for question, value in zip(self.asked, values, strict=True)]

    @property
    def title(self) -> str:
        """What annotators know the queue by. With no name, the start of its rubric, or its questions' names."""
        about = ", ".join(question.name for question in self.asked) if len(self.asked) > 1 else self.asked[0].rubric
        return self.name or Truncator(" ".join(about.split())).chars(60) or "Labelling"

    @property
    def is_for_everyone(self) -> bool:
        """As a pilot's is."""
        return self.labels_per_item == self.EVERYONE

    @property
    def has_ended(self) -> bool:
        return self.state in (self.State.CLOSED, self.State.CANCELLED)

    @property
    def columns(self) -> list[str]:
        return [*self.context, *([self.reference] if self.reference else []), *self.candidates]


class Annotator(models.Model):
    """One person's place on one queue. Their claims stand until `lease_until`, which an open desk keeps renewing."""

    class State(models.TextChoices):
        ACTIVE = "active"
        REMOVED = "removed"
        UNSEALED = "unsealed"

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="annotators")
    user = models.ForeignKey(User, models.PROTECT, related_name="places")
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE)
    lease_until = models.DateTimeField(null=True)
    answered = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "user"], name="one_place_per_queue")]


class Entry(models.Model):
    """An item's place in a queue, and what its labels come to so far."""

    class State(models.TextChoices):
        OPEN = "open"
        AGREED = "agreed"
        DRAWN = "drawn"  # on at least one question
        DROPPED = "dropped"

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="entries", db_index=False)
    rank = models.PositiveIntegerField()
    item = models.ForeignKey(Item, models.DO_NOTHING, related_name="entries")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    wanted = models.PositiveSmallIntegerField()
    # One for each question, or none before its first label. While the entry is open they are guesses, which only serve
    # to tell how far to hand out.
    golds = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "rank"], name="one_entry_per_rank")]
        indexes = [models.Index(fields=["queue", "state", "rank"], name="entries_by_state")]


class Assignment(models.Model):
    """One entry in one annotator's hands, and their current answer."""

    class State(models.TextChoices):
        CLAIMED = "claimed"
        LAPSED = "lapsed"
        SKIPPED = "skipped"
        LABELLED = "labelled"
        LATE = "late"  # given on an entry that a record already holds: kept, never counted
        CANNOT = "cannot"
        BARRED = "barred"  # the annotator has seen a verdict on this item

    ANSWERED = (State.LABELLED, State.LATE, State.CANNOT)

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="assignments", db_index=False)
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="assignments", db_index=False)
    # The only name that the browser knows. Row ids would give away other people's work, and with it the tie-breaks.
    token = models.CharField(max_length=24, unique=True)
    shown = models.JSONField()  # The order in which this person sees the candidates.
    state = models.CharField(max_length=10, choices=State, default=State.CLAIMED)
    values = models.JSONField(default=list)  # One for each question, or none.
    note = models.TextField(blank=True)
    skips = models.PositiveIntegerField(default=0)
    # When it was claimed or skipped or, from then on, first answered.
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["entry", "annotator"], name="one_assignment_per_person"),
            models.CheckConstraint(condition=~Q(state="labelled", values=[]), name="labels_have_values"),
        ]
        indexes = [models.Index(fields=["annotator", "state", "at"], name="assignments_by_state")]

    @property
    def is_answered(self) -> bool:
        return self.state in self.ANSWERED

    @property
    def version(self) -> str:
        """Changes with each answer, note or skip. A tab sends back the one it saw, so a stale tab can be told apart."""
        if not (self.values or self.note or self.skips):
            return ""
        content = repr((self.token, self.is_answered, self.values, self.note, self.skips))
        return salted_hmac("version", content, algorithm="sha256").hexdigest()[:12]


class Label(models.Model):
    """Every answer as it was given. A change adds a row; one with no values means "cannot be labelled"."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="history")
    values = models.JSONField(default=list)
    note = models.TextField(blank=True)
    at = models.DateTimeField()
