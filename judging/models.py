"""Endpoints, judges, runs and calls. Times that the run loop compares are seconds since the epoch."""

import os
from functools import cached_property

from cryptography.fernet import InvalidToken
from django.db import models

from blindcheck import keys
from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig, from_canonical
from judging.caps import Caps, Usage

DATABASE = "judge"


class EndpointQuerySet(models.QuerySet["Endpoint"]):
    def offered(self) -> "EndpointQuerySet":
        """Those that an admin defined, and that pages may therefore list."""
        return self.filter(command_line=False).order_by("name")


class Endpoint(models.Model):
    name = models.CharField(max_length=100, unique=True)
    provider = models.CharField(max_length=20)
    base_url = models.CharField(max_length=2000)
    encrypted_key = models.TextField(blank=True, editable=False)
    api_key_env = models.CharField(max_length=100, blank=True)
    concurrency = models.PositiveIntegerField(default=16)
    per_minute = models.PositiveIntegerField(null=True, blank=True)
    timeout = models.FloatField(default=300)
    simulated = models.BooleanField(default=False)
    command_line = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0, editable=False)

    # One batch at a time holds the lease and makes all of the endpoint's calls, so its limits bind every worker.
    holder = models.CharField(max_length=32, blank=True, editable=False)
    held_until = models.FloatField(default=0, editable=False)
    not_before = models.FloatField(default=0, editable=False)

    objects = EndpointQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def read_key(self) -> str:
        """The key in clear, for the request alone. Empty when the endpoint takes none."""
        if self.api_key_env:
            key = os.environ.get(self.api_key_env, "").strip()
            if not key:
                raise BadInput(f"The environment variable {self.api_key_env} is not set. Set it to the endpoint's key.")
            return checked_key(key)
        try:
            return keys.cipher().decrypt(self.encrypted_key).decode() if self.encrypted_key else ""
        except InvalidToken:
            raise BadInput("The endpoint's key was saved under another master key. Enter it again.") from None


def checked_key(key: str) -> str:
    if not (key.isascii() and key.isprintable()) or " " in key or len(key) > 8000:
        raise BadInput("The key holds a space or another character that no key has. Copy it again.")
    return key


class Judge(models.Model):
    """Never edited: a change makes a new row whose parent is this one. With no endpoint, its verdicts are imported."""

    project_id = models.BigIntegerField(null=True, db_index=True)
    name = models.CharField(max_length=200)
    config = models.JSONField()  # The canonical form.
    hash = models.CharField(max_length=64, db_index=True)
    endpoint = models.ForeignKey(Endpoint, null=True, on_delete=models.PROTECT, related_name="judges")
    parent = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="children")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def settings(self) -> JudgeConfig:
        return from_canonical(self.config)

    @property
    def imported(self) -> bool:
        return self.endpoint_id is None


class Run(models.Model):
    """One judge over a growing set of items. It stays `running` when all are judged, since more may come."""

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        CANCELLED = "cancelled"

    class Pause(models.TextChoices):
        PERSON = "person"
        CAP = "cap"
        KEY = "key"
        MONEY = "money"
        REJECTED = "rejected"
        OUTAGE = "outage"
        STUCK = "stuck"
        MODEL = "model"
        VERSION = "version"

    key = models.CharField(max_length=200, unique=True)
    judge = models.ForeignKey(Judge, on_delete=models.PROTECT, related_name="runs")
    fresh = models.BooleanField(default=False)
    served_models = models.JSONField(default=list)  # When not empty, any other model pauses the run.
    orders = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    attended_until = models.FloatField(default=0)  # A command's run goes on only while the command does.

    state = models.CharField(max_length=10, choices=State, default=State.RUNNING, db_index=True)
    pause_kind = models.CharField(max_length=10, choices=Pause, blank=True)
    pause_reason = models.TextField(blank=True)
    paused_at = models.FloatField(default=0)
    waiting = models.TextField(blank=True)  # Why a running run is slow just now.
    rate = models.FloatField(default=0)  # Calls a second, lately.

    items_total = models.IntegerField(default=0)
    items_done = models.IntegerField(default=0)
    calls_total = models.IntegerField(default=0)
    calls_done = models.IntegerField(default=0)
    calls_failed = models.IntegerField(default=0)

    max_calls = models.BigIntegerField(null=True)
    max_tokens = models.BigIntegerField(null=True)
    max_usd = models.FloatField(null=True)

    calls_paid = models.IntegerField(default=0)
    calls_unpriced = models.IntegerField(default=0)
    tokens_in = models.BigIntegerField(default=0)
    tokens_out = models.BigIntegerField(default=0)
    usd = models.FloatField(default=0)

    # Set aside for calls whose cost is not known: under way, timed out, lost in a crash, or answered with no usage.
    held_calls = models.IntegerField(default=0)
    held_tokens = models.BigIntegerField(default=0)
    held_usd = models.FloatField(default=0)
    # The most that a call has used so far, from which we reckon what to set aside for the next.
    most_tokens_out = models.IntegerField(default=0)
    most_tokens_in_ratio = models.FloatField(default=1)  # To the count that we guessed from the text.

    @property
    def caps(self) -> Caps:
        return Caps(self.max_calls, self.max_tokens, self.max_usd)

    @property
    def committed(self) -> Usage:
        """What counts against the caps."""
        spent = Usage(self.calls_paid, self.tokens_in + self.tokens_out, self.usd)
        return spent + Usage(self.held_calls, self.held_tokens, self.held_usd)


class RunItem(models.Model):
    """The run's own copy of the text to judge. Ids rise in the order in which items were given."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="items")
    name = models.TextField()  # The caller's id for the item.
    texts = models.TextField()  # A JSON object by column. Not a JSONField, which cannot hold NUL on PostgreSQL.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_item_per_name")]


class Call(models.Model):
    class State(models.IntegerChoices):
        DUE = 0
        LEASED = 1  # For as long as the lease on the run's endpoint lasts.
        STUCK = 2
        DONE = 3

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="calls", db_index=False)
    item = models.ForeignKey(RunItem, on_delete=models.CASCADE, related_name="calls", db_index=False)
    order = models.SmallIntegerField()
    draw = models.SmallIntegerField()
    state = models.SmallIntegerField(choices=State, db_default=State.DUE)
    strikes = models.SmallIntegerField(db_default=0)  # For errors on this call while the endpoint answered others.

    request_hash = models.CharField(max_length=64, db_default="")  # Set if the reply may be reused; never on a copy.
    verdict = models.TextField(db_default="")
    value = models.TextField(db_default="")
    reason = models.TextField(db_default="")
    failure = models.CharField(max_length=12, db_default="")
    error = models.TextField(db_default="")
    reply = models.TextField(db_default="")
    served_model = models.TextField(db_default="")
    tokens_in = models.IntegerField(db_default=0)
    tokens_out = models.IntegerField(db_default=0)
    usd = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "order", "draw"], name="one_call_per_draw")]
        indexes = [
            models.Index(fields=["run", "state", "id"], name="call_queue"),
            models.Index(fields=["request_hash"], name="call_cache"),
        ]
