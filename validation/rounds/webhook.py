"""Telling the admin's webhook that a judge's records no longer hold. A message has names and ids, and no item's text.

Messages are signed as https://www.standardwebhooks.com describes, so its libraries can check them.
"""

import asyncio
import base64
import hmac
import html
import json
import secrets
import time
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts import audit
from accounts.models import Project, User
from blindcheck.errors import BadInput, Refused
from judging import credentials, transport
from judging.models import DATABASE, Judge
from validation.models import Delivery, Webhook
from validation.rounds import jobs

RETRY_SECONDS = (5, 30, 300, 1800, 7200, 18000, 36000, 36000)  # About 28 hours in all.
TIMEOUT_SECONDS = 10
SECRET_PREFIX = "whsec_"


def save(*, actor: User, address: str) -> str:
    """Returns the new signing secret. Messages that are still waiting go to the new address at once."""
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    values = {
        "host": urlsplit(address).hostname,
        "encrypted_address": credentials.encrypt(address),
        "encrypted_secret": credentials.encrypt(secret),
    }
    with transaction.atomic(DATABASE):
        Webhook.objects.update_or_create(pk=1, defaults=values)
        Delivery.objects.filter(state=Delivery.State.WAITING).update(due_at=timezone.now(), tries=0)
    audit.log(actor, None, "set the webhook to", str(values["host"]))
    return secret


def remove(*, actor: User) -> None:
    if webhook := Webhook.objects.first():
        webhook.delete()
        audit.log(actor, None, "removed the webhook to", webhook.host)


def send_test() -> None:
    if not (webhook := Webhook.objects.first()):
        raise Refused("There is no webhook to try. Save its address first.")
    _enqueue(webhook, None, "test", "This is a test message from Blindcheck.", {})


def report_ended(judge: Judge, reason: str) -> None:
    """Call it in the transaction that stores the evidence."""
    if not (webhook := Webhook.objects.first()):
        return
    project = Project.objects.filter(pk=judge.project_id or 0).first()
    data = {
        "reason": reason,
        "judge": {"id": judge.pk, "name": judge.name, "hash": judge.hash},
        "project": project and {"id": project.pk, "name": project.name},
        "url": project and settings.URL + reverse("judge", args=[project.pk, judge.pk]),
    }
    text = f"The records of the judge “{judge.name}” no longer hold. {reason}"
    _enqueue(webhook, judge.project_id, "record.ended", text, data)


def advance(delivery: Delivery) -> jobs.Next:
    if delivery.state != Delivery.State.WAITING:
        return jobs.Rest.FINISHED
    failure = _post(delivery)
    tries_again = failure and delivery.tries < len(RETRY_SECONDS)
    ended_as = Delivery.State.GIVEN_UP if failure else Delivery.State.DELIVERED
    state = Delivery.State.WAITING if tries_again else ended_as
    Delivery.objects.filter(pk=delivery.pk).update(state=state, tries=delivery.tries + 1, failure=failure)
    return RETRY_SECONDS[delivery.tries] if tries_again else jobs.Rest.FINISHED


def _enqueue(webhook: Webhook, project_id: int | None, kind: str, text: str, data: dict[str, Any]) -> None:
    now = timezone.now()
    # Chat services post `text` as it is, and read <…> in it as a link or a mention.
    message = {"type": kind, "timestamp": now.isoformat(), "text": html.escape(text, quote=False), "data": data}
    webhook.deliveries.create(project_id=project_id, message=message, due_at=now)


def _post(delivery: Delivery) -> str:
    """Why the message did not get through. Empty if it did."""
    try:
        address = credentials.read(delivery.webhook.encrypted_address, "", "address")
        secret = credentials.read(delivery.webhook.encrypted_secret, "", "address")
    except BadInput:
        return "The master key has changed since the webhook was saved. Enter its address again."
    body = json.dumps(delivery.message).encode()
    try:
        status = asyncio.run(_status(address, _signed_headers(secret, str(delivery.message_id), body), body))
    except TimeoutError:
        return f"It did not answer within {TIMEOUT_SECONDS} seconds."
    except transport.Unreachable:  # The errors' own words can hold the whole address.
        return "No connection could be made. Check the address and its certificate."
    except (transport.ConnectionFailed, transport.ResponseTooLarge):
        return "Its answer could not be read."
    return "" if 200 <= status < 300 else f"It answered with the status {status}."


def _signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    sent_at = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")).decode()
    return {"webhook-id": message_id, "webhook-timestamp": sent_at, "webhook-signature": f"v1,{signature}"}


async def _status(address: str, headers: dict[str, str], body: bytes) -> int:
    connection = transport.Transport(address, headers)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            return (await connection.send(address, body)).status
    finally:
        await connection.close()
