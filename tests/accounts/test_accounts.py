import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts import actions, links
from accounts.models import Link, User
from blindcheck.errors import Refused
from tests.cast import PASSWORD, client_of

NEW_PASSWORD = {"new_password1": "another long password", "new_password2": "another long password"}


def signed_in(client):
    return client.get("/").status_code == 200


def invite(cast, name, actor=None, project=None):
    return actions.invite(actor=actor or cast.lead, project=project or cast.project, name=name, roles=["annotator"])


def test_the_first_admin_link_works_once(db, client):
    link = links.first_admin_link()
    form = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
    assert b"too short" in client.post(link, form | {"password1": "x", "password2": "x"}).content
    client.post(link, form)
    assert signed_in(client)
    assert User.objects.get().is_admin
    assert Client().post(link, form | {"username": "second"}).status_code == 410
    assert links.first_admin_link() is None


def test_an_invitation_survives_a_preview_and_works_once(cast, client):
    page = client_of(cast.lead).post(f"/projects/{cast.project.pk}/people/", {"name": "new", "roles": "reviewer"})
    link = re.search(r"/link/[\w-]+/", page.text)[0]
    assert client.get(link).status_code == 200
    assert not signed_in(client)
    client.post(link, NEW_PASSWORD)
    assert client.get(f"/projects/{cast.project.pk}/audit/").status_code == 200
    assert Client().post(link, NEW_PASSWORD).status_code == 410


def test_a_full_width_name_is_the_same_name(cast):
    for name in ("ｎｅｗ", "new"):
        client_of(cast.lead).post(f"/projects/{cast.project.pk}/people/", {"name": name, "roles": "reviewer"})
    assert User.objects.filter(username="new").count() == 1


def test_an_invitation_expires(cast, client):
    link = invite(cast, "new")
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 410


def test_a_lead_gets_no_link_to_an_account_with_powers_elsewhere(cast, client):
    assert invite(cast, "ADMIN") is None
    assert invite(cast, "outsider") is None
    held = invite(cast, "new")
    assert invite(cast, "new", actor=cast.outsider, project=cast.other_project) is None
    assert client.get(held).status_code == 410


def test_a_project_keeps_a_lead(cast):
    with pytest.raises(Refused, match="needs a lead"):
        actions.set_roles(actor=cast.lead, project=cast.project, user=cast.lead, roles=["reviewer"])
    assert cast.lead.memberships.get().role == "lead"


def test_sign_in_ignores_letter_case_and_is_throttled_under_any(cast, client):
    client.post("/sign-in/", {"username": "Lead", "password": PASSWORD})
    assert signed_in(client)
    guesser = Client()
    for attempt in range(10):
        guesser.post("/sign-in/", {"username": ("lead", "LEAD")[attempt % 2], "password": "a guess"})
    assert guesser.post("/sign-in/", {"username": "lead", "password": PASSWORD}).status_code == 429
    assert guesser.post("/sign-in/", {"username": "reviewer", "password": PASSWORD}).status_code == 302


def test_a_password_change_ends_the_other_sessions(cast):
    here, there = client_of(cast.lead), client_of(cast.lead)
    here.post("/account/", {"old_password": PASSWORD, **NEW_PASSWORD})
    assert (signed_in(here), signed_in(there)) == (True, False)


def test_deactivation_ends_sessions_and_tokens_for_good(cast):
    session, token = client_of(cast.lead), links.create_token(actor=cast.lead, name="ci")
    assert links.token_owner(token) == cast.lead
    for step in ("deactivate", "activate"):
        client_of(cast.admin).post(f"/admin/people/{cast.lead.pk}/", {"do": step})
    assert not signed_in(session)
    assert links.token_owner(token) is None


def test_an_admins_link_resets_a_password(cast, client):
    page = client_of(cast.admin).post(f"/admin/people/{cast.lead.pk}/", {"do": "reset"})
    client.post(re.search(r"/link/[\w-]+/", page.text)[0], NEW_PASSWORD)
    assert User.objects.get(username="lead").check_password(NEW_PASSWORD["new_password1"])


def test_pages_carry_a_policy_with_no_inline_script(db, client):
    policy = client.get("/sign-in/")["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';")
    assert "script-src" not in policy
