import uuid

from django.db import models

from validation.models.jobs import Job


class Webhook(models.Model):
    """Where the server reports that a judge's records no longer hold. An installation has at most one."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    host = models.CharField(max_length=300)  # For showing. The rest of the address is often a secret in itself.
    encrypted_address = models.TextField()
    encrypted_secret = models.TextField()


class Delivery(Job):
    """One message for the webhook. It is written with the fact that it reports, so a crash cannot lose it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        GIVEN_UP = "given up"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    message_id = models.UUIDField(default=uuid.uuid4)  # The same in each try, so a receiver can drop repeats.
    project_id = models.BigIntegerField(null=True)  # Null for a test message.
    message = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    tries = models.PositiveSmallIntegerField(default=0)
    failure = models.TextField(blank=True)  # Why the latest try did not get through.
