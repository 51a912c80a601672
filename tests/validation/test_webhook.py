"""The admin's webhook, against a receiver on loopback."""

import base64
import hmac
import json

import pytest

from tests.cast import client_of
from tests.endpoint import DROP, Raw, serve
from tests.scene import BOTH_DATABASES
from validation.models import Delivery, Webhook
from validation.rounds import jobs, movements, webhook

pytestmark = BOTH_DATABASES


@pytest.fixture
def receiver():
    with serve(lambda message: {}) as server:
        yield server


def try_once():
    for pk in Delivery.objects.values_list("pk", flat=True):
        Delivery.objects.filter(pk=pk).update(due_at="2000-01-01T00:00Z")
        jobs.take_step(Delivery, pk, webhook.advance)
    return Delivery.objects.first()


def test_a_message_is_signed_and_sent_once(scene, receiver):
    secret = webhook.save(actor=scene.cast.admin, address=receiver.url)
    judge = scene.judge()
    movements.note(judge, "It has moved.")
    try_once()
    assert try_once().state == "delivered"

    (message,), (headers,) = receiver.requests, receiver.headers
    assert message["type"] == "record.ended"
    assert message["data"]["judge"] == {"id": judge.pk, "name": "Judge", "hash": judge.hash}
    assert message["data"]["reason"] == "It has moved."
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{json.dumps(message)}".encode()
    expected = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == "v1," + base64.b64encode(expected).decode()


def test_a_judges_name_cannot_mention_a_whole_chat(scene, receiver):
    webhook.save(actor=scene.cast.admin, address=receiver.url)
    movements.note(scene.judge(name="<!channel>"), "It has moved.")
    try_once()
    assert "&lt;!channel&gt;" in receiver.requests[0]["text"]


@pytest.mark.parametrize("failure", [Raw(500), Raw(302, headers={"Location": "/elsewhere"}), DROP])
def test_a_failed_message_is_tried_again_under_the_same_id(cast, receiver, failure):
    webhook.save(actor=cast.admin, address=receiver.url)
    webhook.send_test()
    receiver.respond = lambda message: failure
    waiting = try_once()
    assert (waiting.state, bool(waiting.failure), bool(waiting.due_at)) == ("waiting", True, True)

    receiver.respond = lambda message: {}
    assert try_once().state == "delivered"
    assert len({headers["webhook-id"] for headers in receiver.headers}) == 1
    assert "/elsewhere" not in receiver.paths


def test_it_gives_up_after_the_last_try(cast, receiver):
    webhook.save(actor=cast.admin, address=receiver.url)
    webhook.send_test()
    receiver.respond = lambda message: Raw(503)
    for _ in range(len(webhook.RETRY_SECONDS) + 2):
        last = try_once()
    assert (last.state, last.due_at, receiver.calls) == ("given up", None, len(webhook.RETRY_SECONDS) + 1)


def test_with_no_webhook_nothing_waits(scene):
    movements.note(scene.judge(), "It has moved.")
    assert not Delivery.objects.exists()


def test_the_address_is_neither_stored_in_clear_nor_shown_again(cast):
    admin = client_of(cast.admin)
    saved = admin.post("/admin/webhook/", {"address": "http://127.0.0.1:9/hooks/SECRET-PART"}).text
    assert "whsec_" in saved
    later = admin.get("/admin/webhook/").text + admin.get("/admin/audit/").text
    assert "127.0.0.1" in later
    assert "SECRET-PART" not in saved + later + str(list(Webhook.objects.values()))
    assert "whsec_" not in later


@pytest.mark.parametrize("address", ["chat.example.com/hook", "ftp://example.com", "http://[::1", "http://a:b/"])
def test_an_address_that_cannot_be_called_is_refused(cast, address):
    assert "starts with http://" in client_of(cast.admin).post("/admin/webhook/", {"address": address}).text
    assert not Webhook.objects.exists()
