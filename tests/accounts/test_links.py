"""A link works only while its maker could still make it, and never ends without a word."""

import random
import re
from contextlib import suppress
from importlib import import_module

import pytest
from django.apps import apps
from django.test import Client

from accounts import actions, links
from accounts.models import Link, User
from blindcheck.errors import Refused
from tests.cast import PASSWORD, client_of


def invite(actor, project, name="new"):
    """The page that answers, and the link on it."""
    page = client_of(actor).post(f"/projects/{project.pk}/people/", {"name": name, "roles": "lead"})
    found = re.search(r"/link/[\w-]+/", page.text)
    return page, found and found[0]


def works(link):
    return Client().get(link).status_code == 200


def new():
    return User.objects.get(username="new")


def test_a_deactivated_leads_invitations_end_for_good(cast):
    _, link = invite(cast.lead, cast.project)
    for active in (False, True):
        actions.set_active(actor=cast.admin, user=cast.lead, active=active)
        assert not works(link)


def test_a_removed_leads_invitations_end(cast):
    _, link = invite(cast.lead, cast.project)
    actions.set_roles(actor=cast.admin, project=cast.project, user=cast.lead, roles=["annotator"])
    assert not works(link)


def test_a_former_admins_password_links_end(cast):
    other = User.objects.create_user("other", is_admin=True)
    link = actions.reset_password(actor=other, user=cast.lead)
    actions.set_admin(actor=cast.admin, user=other, admin=False)
    assert not works(link)


@pytest.mark.parametrize("maker", ["lead", "admin"])
def test_a_removed_invitees_link_ends(cast, maker):
    _, link = invite(getattr(cast, maker), cast.project)
    actions.set_roles(actor=cast.lead, project=cast.project, user=new(), roles=[])
    assert not works(link)


def test_an_invitation_ends_with_its_project(cast):
    _, link = invite(cast.lead, cast.project)
    cast.project.delete()
    assert not works(link)


def test_a_password_link_ends_when_the_password_changes(cast):
    link = actions.reset_password(actor=cast.admin, user=cast.lead)
    change = {"old_password": PASSWORD, "new_password1": PASSWORD * 2, "new_password2": PASSWORD * 2}
    client_of(cast.lead).post("/account/", change)
    assert not works(link)


def test_an_admins_link_outlives_make_admin_and_a_second_project(cast):
    _, link = invite(cast.admin, cast.project)
    page, _ = invite(cast.outsider, cast.other_project)
    assert "still works" in page.text
    actions.set_admin(actor=cast.admin, user=new(), admin=True)
    assert works(link)


def test_a_leads_link_outlives_an_invitation_to_their_other_project(cast):
    actions.set_roles(actor=cast.admin, project=cast.other_project, user=cast.lead, roles=["lead"])
    both = [invite(cast.lead, project)[1] for project in (cast.project, cast.other_project)]
    assert all(map(works, both))
    Client().post(both[0], {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert not any(map(works, both))


def test_make_admin_says_that_a_leads_link_has_ended(cast):
    _, link = invite(cast.lead, cast.project)
    page = client_of(cast.admin).post(f"/admin/people/{new().pk}/", {"do": "promote"}, follow=True)
    assert "link that was made for new has stopped working" in page.text
    assert not works(link)


def test_a_second_projects_invitation_tells_all_three_that_the_link_has_ended(cast):
    _, link = invite(cast.lead, cast.project)
    page, second = invite(cast.outsider, cast.other_project)
    assert second is None
    assert "link that was made for new has stopped working" in page.text
    assert "Ask an admin for a new one" in Client().get(link).text
    assert "no working link" in client_of(cast.lead).get(f"/projects/{cast.project.pk}/people/").text


def test_inviting_a_name_again_replaces_its_link_and_says_so(cast):
    (_, first), (page, second) = (invite(cast.lead, cast.project) for _ in range(2))
    assert (works(first), works(second)) == (False, True)
    assert "stopped working" in page.text


def test_links_use_the_address_that_people_type(cast, settings):
    settings.URL = "https://blindcheck.example.com"
    reset = client_of(cast.admin).post(f"/admin/people/{cast.lead.pk}/", {"do": "reset"})
    for page in (invite(cast.lead, cast.project)[0], reset):
        assert 'value="https://blindcheck.example.com/link/' in page.text


def test_the_upgrade_finds_who_made_each_open_link(cast):
    invite(cast.lead, cast.project)
    actions.set_roles(actor=cast.admin, project=cast.project, user=new(), roles=["reviewer"])
    actions.reset_password(actor=cast.admin, user=cast.reviewer)
    actions.reset_password(actor=None, user=cast.annotator)
    Link.objects.update(made_by=None)
    import_module("accounts.migrations.0002_submissions_links_and_audit").find_makers(apps, None)
    assert [link.made_by for link in Link.objects.order_by("pk")] == [cast.lead, cast.admin, None]


@pytest.mark.parametrize("seed", range(5))
def test_no_history_leaves_a_link_that_gives_its_maker_more_than_they_have(cast, seed):
    rng, made, ended = random.Random(seed), {}, set()
    projects, makers = [cast.project, cast.other_project], ["lead", "outsider", "reviewer"]

    def powers(user):
        return {project for project in projects if user.memberships.filter(project=project).exists()}

    for name in ("ada", "bob"):
        User.objects.create_user(name)
    for _ in range(60):
        maker, person = (User.objects.get(username=rng.choice(names)) for names in (makers, ["ada", "bob"]))
        anyone, project, step = rng.choice([maker, person]), rng.choice(projects), rng.random()
        with suppress(Refused):
            if step < 0.5:
                if link := actions.invite(actor=maker, project=project, name=person.username, roles=["reviewer"]):
                    made[link.split("/")[2]] = maker.username
            elif step < 0.8:
                actions.set_roles(actor=cast.admin, project=project, user=anyone, roles=rng.choice([[], ["lead"]]))
            elif step < 0.9:
                actions.set_admin(actor=cast.admin, user=anyone, admin=not anyone.is_admin)
            else:
                actions.set_active(actor=cast.admin, user=anyone, active=not anyone.is_active)
        for secret, name in made.items():
            if (link := links.find(secret)) is None:
                ended.add(secret)
                continue
            holder = User.objects.get(username=name)
            led = {each.project for each in holder.memberships.filter(role="lead")}
            assert secret not in ended
            assert holder.is_active
            assert holder.is_admin or (not link.user.is_admin and powers(link.user) <= led)
    assert ended
