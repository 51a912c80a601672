"""Endpoints, judges, runs and calls. Times that the run loop compares are seconds since the epoch."""

from functools import cached_property

from django.db import models

from accounts.leases import Leased
from blindcheck.judges import JudgeConfig, from_canonical
from blindcheck.judges.presets import PRESETS
from judging import credentials
from judging.caps import Caps, Usage

DATABASE = "judge"
CODE = "code"  # The provider of an endpoint that stands for a team's code. Runners serve it, and no page lists it.


class EndpointQuerySet(models.QuerySet["Endpoint"]):
    def defined(self) -> "EndpointQuerySet":
        """Those that an admin defined and has not deleted."""
        listed = self.filter(command_line=False).exclude(provider=CODE)
        return listed.exclude(state=Endpoint.State.DELETED).order_by("name")

    def offered(self) -> "EndpointQuerySet":
        """Those that a lead may choose."""
        return self.defined().filter(state=Endpoint.State.ON)


class Endpoint(Leased):
    """One batch at a time holds the lease and makes all of the endpoint's calls, so its limits bind every worker."""

    class State(models.TextChoices):
        ON = "on"
        OFF = "off"
        KEY_REMOVED = "key_removed"  # Off until it gets a key, or is switched on without one.
        DELETED = "deleted"  # The row stays for the judges that used it.

    name = models.CharField(max_length=100)
    state = models.CharField(max_length=12, choices=State, default=State.ON)
    provider = models.CharField(max_length=20)
    base_url = models.CharField(max_length=2000)
    encrypted_key = models.TextField(blank=True, editable=False)
    api_key_env = models.CharField(max_length=100, blank=True)
    encrypted_headers = models.TextField(blank=True, editable=False)
    headers_env = models.CharField(max_length=100, blank=True)
    concurrency = models.PositiveIntegerField(default=16)
    per_minute = models.PositiveIntegerField(null=True, blank=True)
    timeout = models.FloatField(default=300)
    simulated = models.BooleanField(default=False)
    command_line = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0, editable=False)
    not_before = models.FloatField(default=0, editable=False)  # The earliest time for the next call.

    objects = EndpointQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=~models.Q(state="deleted"), name="one_endpoint_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def why_closed(self) -> str:
        """Why nothing may be sent to it, and the cure. Empty if calls may go."""
        if self.provider == CODE:
            return ""
        if self.state == self.State.DELETED:
            return f"The endpoint {self.name} has been deleted. Make a new version of the judge on another endpoint."
        if self.state == self.State.OFF:
            return f"The endpoint {self.name} is switched off. An admin can switch it on under Model endpoints."
        preset = PRESETS[self.provider]
        needs_key = bool(preset.key_env) and self.base_url == preset.base_url
        has_key = self.encrypted_key or self.api_key_env or self.encrypted_headers or self.headers_env
        if self.state == self.State.KEY_REMOVED or (needs_key and not has_key):
            return f"The endpoint {self.name} has no key. An admin can enter one under Model endpoints."
        return ""

    def read_key(self) -> str:
        """The key in clear, for the request alone. Empty when the endpoint takes none."""
        return credentials.checked_key(credentials.read(self.encrypted_key, self.api_key_env, "key"))

    def read_headers(self) -> dict[str, str]:
        return credentials.parse_headers(credentials.read(self.encrypted_headers, self.headers_env, "headers"))


class JudgeQuerySet(models.QuerySet["Judge"]):
    def uploaded(self) -> "JudgeQuerySet":
        """Those whose verdicts come from a file. A team's code has an endpoint, like any judge that we call."""
        return self.filter(endpoint=None)


class Judge(models.Model):
    """Never edited: a change makes a new row whose parent is this one. With no endpoint, its verdicts are imported."""

    project_id = models.BigIntegerField(null=True, db_index=True)
    name = models.CharField(max_length=200)
    config = models.JSONField()  # The canonical form.
    hash = models.CharField(max_length=64, db_index=True)
    endpoint = models.ForeignKey(Endpoint, null=True, on_delete=models.PROTECT, related_name="judges")
    parent = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="children")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = JudgeQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @cached_property
    def settings(self) -> JudgeConfig:
        return from_canonical(self.config)

    @cached_property
    def reuse_scope(self) -> int | None:
        """The project whose replies it shares. A version that is only suggested has none, and takes its parent's."""
        return self.parent.project_id if self.project_id is None and self.parent else self.project_id

    @property
    def imported(self) -> bool:
        return self.endpoint_id is None

    @property
    def runs_code(self) -> bool:
        return not self.imported and "code" in self.config


class Run(Leased):
    """One judge over a growing set of items. It stays `running` when all are judged, since more may come.

    Its lease is for uploading verdicts. Calls are made under the lease on the endpoint.
    """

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
        FAILURES = "failures"
        ENDPOINT = "endpoint"
        CODE = "code"

    key = models.CharField(max_length=200, unique=True)  # The caller's own, so that starting a run can be repeated.
    judge = models.ForeignKey(Judge, on_delete=models.PROTECT, related_name="runs")
    fresh = models.BooleanField(default=False)
    served_models = models.JSONField(default=list)  # When not empty, any other model pauses the run.
    other_model = models.TextField(blank=True)  # The latest served model that was not among them.
    orders = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    foreground_until = models.FloatField(default=0)  # A command's run goes on only while the command does.
    largest_item = models.IntegerField(default=0)  # In characters.
    deleting = models.BooleanField(default=False)

    # For uploaded verdicts.
    dataset_id = models.BigIntegerField(null=True, db_index=True)
    uploads = models.IntegerField(default=0)  # How many are complete. Items and calls of a later one are hidden.
    uploading = models.BooleanField(default=False)  # There may be such hidden rows.

    # Shares of failed calls: the record's, and the one at which a person last chose to go on.
    usual_failures = models.FloatField(null=True)
    accepted_failures = models.FloatField(default=0)
    # With several questions, lists in their order: each one's failed calls, and its share that a person accepted.
    failed_by_question = models.JSONField(null=True)
    accepted_by_question = models.JSONField(null=True)
    failures_question = models.TextField(blank=True)  # Set while a person must choose. It outlasts any other pause.
    reuses_failures = models.BooleanField(default=True)  # If not, it neither takes failed replies nor offers its own.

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
    most_price_ratio = models.FloatField(default=1)  # To the list price, where the endpoint states what it charged.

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
    upload = models.IntegerField(null=True)  # The number of the upload that added it, if one did.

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
    draw = models.SmallIntegerField()  # It also tells the question: see slots.py.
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
    # See answers.py. It may be null so that adding it rewrote no stored call.
    answers = models.TextField(null=True)  # noqa: DJ001
    upload = models.IntegerField(null=True)  # The number of the upload that added it, if one did.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "order", "draw"], name="one_call_per_draw")]
        indexes = [
            models.Index(fields=["run", "state", "id"], name="call_queue"),
            models.Index(fields=["request_hash"], name="call_cache"),
        ]


class Runner(models.Model):
    """A `blindcheck run` that answers a code judge's calls. It counts as connected until `seen_until`."""

    endpoint = models.ForeignKey(Endpoint, on_delete=models.CASCADE, related_name="runners")
    name = models.CharField(max_length=32)  # Random, and new at each start.
    concurrency = models.PositiveIntegerField()
    seen_until = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["endpoint", "name"], name="one_runner_per_name")]


class Offer(models.Model):
    """A call on its way from a batch to a runner, and its answer on the way back."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="offers")
    key = models.CharField(max_length=64, unique=True)
    open = models.BooleanField(default=True)  # A batch is waiting for the answer.
    runner = models.CharField(max_length=32, blank=True)  # The name of the one that has taken it.
    size = models.IntegerField()
    answer = models.TextField(blank=True)  # JSON.
    item = models.TextField()  # JSON, as the code gets it.
