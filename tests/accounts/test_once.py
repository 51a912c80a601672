"""A write happens once. tests/test_writes_twice.py tries every route, and tests/journeys/test_forms.py a browser."""

import re
import time
from datetime import timedelta

import pytest
import time_machine
from django.core import serializers
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from accounts import actions, links, submissions
from accounts.models import Project, Submission, Token, UnsentForm, User
from tests.accounts.forms import browser_of, fresh_form, hidden_fields
from tests.cast import PASSWORD
from tests.scene import BOTH_DATABASES

pytestmark = BOTH_DATABASES


def token_on(page):
    return re.search(r"bc_[\w-]{43}", page.text)[0]


def stored():
    return serializers.serialize("json", [*Submission.objects.all(), *UnsentForm.objects.all()])


def sign_in(client, name):
    client.post("/sign-in/", hidden_fields(client.get("/sign-in/")) | {"username": name, "password": PASSWORD})


def expire(client):
    del client.cookies["sessionid"]


def test_a_secret_is_shown_to_the_second_click_and_is_not_stored_in_clear(cast):
    client = browser_of(cast.lead)
    form = fresh_form(client, name="ci")
    first, second = (token_on(client.post("/account/", form)) for _ in range(2))
    assert (second, Token.objects.count()) == (first, 1)
    assert Submission.objects.get().reply
    assert first not in stored()
    assert form["csrfmiddlewaretoken"] not in stored()


def test_a_reply_is_not_given_to_the_next_person_or_to_nobody(cast):
    client = browser_of(cast.lead)
    form = fresh_form(client, name="ci")
    secret = token_on(client.post("/account/", form))
    expire(client)
    assert secret not in client.post("/account/", form, follow=True).text
    sign_in(client, "reviewer")
    page = client.post("/account/", form)
    assert (page.status_code, Token.objects.count()) == (403, 1)
    assert secret not in page.text


def test_the_same_words_from_a_new_page_are_a_new_write(cast):
    client = browser_of(cast.lead)
    for _ in range(2):
        client.post("/account/", fresh_form(client, name="ci"))
    assert Token.objects.count() == 2


def test_another_file_under_the_same_name_is_a_new_write(cast):
    client = browser_of(cast.lead)
    form = fresh_form(client)
    for text in (b"a\none\n", b"a\none\n", b"a\ntwo\n"):
        client.post(f"/projects/{cast.project.pk}/datasets/", form | {"file": SimpleUploadedFile("a.csv", text)})
    assert [dataset.size for dataset in cast.project.datasets.all()] == [1, 1]


def test_going_back_to_undo_an_undoing_is_a_new_write(cast):
    client, url = browser_of(cast.admin), f"/admin/people/{cast.lead.pk}/"
    deactivate = fresh_form(client, do="deactivate")
    for form in (deactivate, fresh_form(client, do="activate"), deactivate):
        client.post(url, form)
    assert not User.objects.get(username="lead").is_active


def test_a_late_repeat_says_that_nothing_was_done(cast):
    client = browser_of(cast.admin)
    form = fresh_form(client, name="New")
    client.post("/projects/new/", form)
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        client.post("/projects/new/", form)
        assert "not done again" in client.get("/").text
    assert Project.objects.filter(name="New").count() == 1


def test_a_refused_form_can_be_sent_again(cast):
    client, url = browser_of(cast.lead), f"/projects/{cast.project.pk}/people/"
    actions.set_active(actor=cast.admin, user=cast.outsider, active=False)
    form = fresh_form(client, name="outsider", roles="reviewer")
    assert "has been deactivated" in client.post(url, form, follow=True).text
    actions.set_active(actor=cast.admin, user=cast.outsider, active=True)
    client.post(url, form)
    assert cast.project.memberships.filter(user=cast.outsider).exists()


def test_a_form_that_met_an_outage_can_be_sent_again(cast, monkeypatch):
    def down(*args):
        raise OperationalError

    client = browser_of(cast.admin)
    form = fresh_form(client, name="New")
    with monkeypatch.context() as patch:
        patch.setattr("accounts.audit.log", down)
        assert client.post("/projects/new/", form).status_code == 503
    assert client.post("/projects/new/", form).status_code == 302
    assert Project.objects.filter(name="New").count() == 1


def test_a_repeat_of_a_request_that_was_killed_says_so_and_can_then_be_sent(cast, monkeypatch):
    client = browser_of(cast.admin)
    form = fresh_form(client, name="New")
    client.post("/projects/new/", form)
    Submission.objects.update(reply="", held_until=time.time() - 1)
    monkeypatch.setattr(submissions, "RENEWAL_SECONDS", 0)
    assert "was interrupted" in client.post("/projects/new/", form).text
    assert Project.objects.filter(name="New").count() == 1
    assert client.post("/projects/new/", form).status_code == 302


def test_a_repeat_does_not_wait_for_ever(cast, monkeypatch):
    client = browser_of(cast.admin)
    form = fresh_form(client, name="New")
    client.post("/projects/new/", form)
    Submission.objects.update(reply="", held_until=time.time() + 100)
    monkeypatch.setattr(submissions, "WAIT_SECONDS", 0.1)
    assert "still working on it" in client.post("/projects/new/", form).text


def test_a_kept_form_is_not_stored_in_clear_and_is_sent_once(cast):
    client = browser_of(cast.admin)
    form = fresh_form(client, name="TYPED")
    expire(client)
    kept = client.post("/projects/new/", form)["Location"].partition("next=")[2]
    assert UnsentForm.objects.exists()
    assert "TYPED" not in stored()
    sign_in(client, "admin")
    for _ in range(2):
        client.post("/projects/new/", hidden_fields(client.get(kept)))
    assert Project.objects.filter(name="TYPED").count() == 1


@pytest.mark.parametrize("typed", [{"old_password": PASSWORD}, {"name": "ci", "shown_to": "1:made-up"}])
def test_a_password_or_a_strangers_form_is_not_kept(cast, typed):
    client = browser_of(cast.lead)
    form = fresh_form(client, **typed)
    expire(client)
    assert client.post("/account/", form)["Location"] == "/sign-in/?next=/account/"
    assert not UnsentForm.objects.exists()


def test_opening_a_buttons_address_explains_itself(cast):
    page = browser_of(cast.admin).get("/projects/new/")
    assert (page.status_code, page["Allow"]) == (405, "POST")
    assert "Nothing was done" in page.text


def invite(cast, secret, name, key="one"):
    headers = {"Authorization": f"Bearer {secret}", "Idempotency-Key": key}
    body = {"name": name, "roles": ["reviewer"]}
    return Client().post(f"/api/projects/{cast.project.pk}/invitations", body, "application/json", headers=headers)


def test_an_idempotency_key_names_one_request(cast):
    secret = links.create_token(actor=cast.lead, name="ci")
    assert invite(cast, secret, "no spaces").status_code == 400
    assert invite(cast, secret, "ada").json() == invite(cast, secret, "ada").json()
    assert invite(cast, secret, "bob").status_code == 422
    assert invite(cast, secret, "bob", key="two").status_code == 201


def test_an_idempotency_key_belongs_to_one_live_token(cast):
    mine, theirs = (links.create_token(actor=user, name="ci") for user in (cast.lead, cast.reviewer))
    assert invite(cast, mine, "ada").status_code == 201
    assert invite(cast, theirs, "ada").status_code == 403
    cast.lead.tokens.all().delete()
    assert invite(cast, mine, "ada").status_code == 401
