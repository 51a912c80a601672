from datetime import timedelta

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from accounts.leases import Leased


class User(AbstractUser):
    is_admin = models.BooleanField(default=False)
    # Raised on deactivation, so that sessions stay ended if the person is let back in.
    session_epoch = models.PositiveIntegerField(default=0)
    sso_subject = models.CharField(max_length=255, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="one_user_per_name")]

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        return f"{super()._get_session_auth_hash(secret)}:{self.session_epoch}"  # type: ignore[misc]

    @property
    def is_invited(self) -> bool:
        """Has an account, but has not yet used it."""
        return self.last_login is None and not self.has_usable_password()


class Project(models.Model):
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)


class Role(models.TextChoices):
    LEAD = "lead"
    ANNOTATOR = "annotator"
    REVIEWER = "reviewer"


class Membership(models.Model):
    """One role of one person in one project. A person may hold several."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project", "role"], name="one_membership_per_role")]


class Link(models.Model):
    """A secret address that stands in for a mail server. Only its hash is kept."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first admin"
        PASSWORD = "password"
        DEMO = "demo"

    digest = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=12, choices=Purpose)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    leads_to = models.CharField(max_length=200, default="/")
    expires_at = models.DateTimeField()
    # Nobody, for a link that a command printed.
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="links_made", db_index=False)
    # Why it stopped working before its time, in words for whoever opens it.
    ended = models.CharField(max_length=200, blank=True)


class Token(models.Model):
    """An API token, which acts with its owner's roles. Only its hash is kept.

    With a project it is a runner's token instead, and can only answer the calls of that project's code judges.
    """

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="runner_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class AuditEvent(models.Model):
    """Who did what. Holds names, never item text, labels or verdicts. Events with no project are the admins'."""

    # An event outlives its project, and keeps the project's id and the name that it had at the time.
    project = models.ForeignKey(Project, models.DO_NOTHING, null=True, related_name="events", db_constraint=False)
    project_name = models.CharField(max_length=100, blank=True)
    actor = models.CharField(max_length=150)
    action = models.TextField()
    subject = models.TextField()
    at = models.DateTimeField(auto_now_add=True)


class Submission(Leased):
    """A write that was sent, and its reply, so that sending it again does not repeat it."""

    digest = models.CharField(max_length=64, unique=True)
    # A hash of the sender and the form's address. Empty for the API.
    target = models.CharField(max_length=64, blank=True, db_index=True)
    reply = models.TextField(blank=True)  # Encrypted. Empty while the first request is still running.
    at = models.DateTimeField(default=timezone.now, db_index=True)


class UnsentForm(models.Model):
    """What someone typed into a page whose sign-in had ended. It waits for them to sign in again."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="unsent_forms")
    content = models.TextField()  # Encrypted.
    at = models.DateTimeField(default=timezone.now)


class Heartbeat(models.Model):
    """One row, which every running worker keeps fresh."""

    SECONDS = 3

    at = models.DateTimeField()

    @classmethod
    def beat(cls) -> None:
        if not cls.objects.update(at=timezone.now()):
            cls.objects.create(at=timezone.now())

    @classmethod
    def is_alive(cls) -> bool:
        return cls.objects.filter(at__gt=timezone.now() - timedelta(seconds=5 * cls.SECONDS)).exists()


class KeyCheck(models.Model):
    """The fingerprint of one of the installation's keys, by which a process finds out that it has another."""

    name = models.CharField(max_length=10, primary_key=True)
    fingerprint = models.CharField(max_length=16)
