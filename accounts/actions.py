"""Every change to people, projects and roles. Each is atomic and leaves a line in the audit log.

A change of someone's powers can end links that were sent. Such an action returns the names of the people they were for.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from accounts import audit, links
from accounts.models import Link, Membership, Project, Role, User
from blindcheck.errors import Refused

REPLACED = "A newer link has replaced this one. Use that, or ask for another."
PASSWORD_SET = "A password has been set since this link was made. Sign in, or ask an admin for a new link."


class RoleChange(NamedTuple):
    add: Collection[str]
    remove: Collection[str]


class Invitation(NamedTuple):
    user: User
    link: str | None
    ended: list[str]


@transaction.atomic
def redeem_link(*, link: Link, user: User) -> None:
    """Saves `user`, who has just chosen a password. For the first admin, that creates the account."""
    links.spend(link)
    if link.purpose == Link.Purpose.FIRST_ADMIN:
        user.is_admin = True
        user.save()
    save_password(user=user)


@transaction.atomic
def save_password(*, user: User) -> None:
    user.save(update_fields=["password"])
    links.end(user, PASSWORD_SET)
    audit.log(user, None, "set a password for", user.username)


@transaction.atomic
def create_project(*, actor: User, name: str) -> Project:
    project = Project.objects.create(name=name)
    audit.log(actor, project.pk, "created the project", name)
    set_roles(actor=actor, project=project, user=actor, roles=[Role.LEAD, Role.ANNOTATOR])
    return project


@transaction.atomic
def rename_project(*, actor: User, project: Project, name: str) -> None:
    old, project.name = project.name, name
    project.save(update_fields=["name"])
    audit.log(actor, project.pk, "renamed the project", f"{old} to {name}")


def invite(*, actor: User, project: Project, name: str, roles: Collection[str]) -> str | None:
    """The link to send the person, if they need one and `actor` may hold it."""
    return add_person(actor=actor, project=project, name=name, roles=roles).link


@transaction.atomic
def add_person(*, actor: User, project: Project, name: str, roles: Collection[str]) -> Invitation:
    """Adds roles to the person with this name. Inviting them to the same project again replaces their link."""
    user = User.objects.filter(username__iexact=name).first() or User.objects.create_user(name)
    if not user.is_active:
        raise Refused(f"{user.username} has been deactivated. An admin can let them back in.")
    again = project.memberships.filter(user=user).exists()
    ended = change_roles(actor=actor, project=project, changes={user: RoleChange(add=roles, remove=())})
    if not (user.is_invited and links.may_hold(actor, user)):
        return Invitation(user, None, ended)
    if again and links.open_links().filter(user=user).exists():
        links.end(user, REPLACED)
        ended = [user.username]
    return Invitation(user, _password_link(actor, user), ended)


def set_roles(*, actor: User, project: Project, user: User, roles: Collection[str]) -> list[str]:
    change = RoleChange(add=roles, remove=set(Role.values) - set(roles))
    return change_roles(actor=actor, project=project, changes={user: change})


@transaction.atomic
def change_roles(*, actor: User, project: Project, changes: Mapping[User, RoleChange]) -> list[str]:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # Two leads must not remove each other at once.
    for user, change in changes.items():
        held = project.memberships.filter(user=user)
        roles = {*held.values_list("role", flat=True), *change.add} - set(change.remove)
        held.delete()
        Membership.objects.bulk_create(Membership(project=project, user=user, role=role) for role in roles)
        audit.log(actor, project.pk, "set the roles of", f"{user.username}: {', '.join(sorted(roles)) or 'none'}")
        if user.is_invited and not user.is_admin and not user.memberships.exists():
            links.end(user, "This invitation was withdrawn.")
    if not project.memberships.filter(role=Role.LEAD).exists():
        raise Refused("A project needs a lead. Make someone else a lead first.")
    return sorted({name for user in changes for name in links.end_unsafe(user)})


@transaction.atomic
def reset_password(*, actor: User | None, user: User) -> str:
    if not user.is_active:
        raise Refused(f"{user.username} has been deactivated. An admin must let them back in first.")
    audit.log(actor, None, "made a password link for", user.username)
    links.end(user, REPLACED)
    return _password_link(actor, user)


@transaction.atomic
def set_active(*, actor: User, user: User, active: bool) -> list[str]:
    if user == actor:
        raise Refused("You cannot deactivate yourself. Ask another admin.")
    user.is_active = active
    if not active:
        user.session_epoch += 1
        user.tokens.all().delete()
        user.links.all().delete()
    user.save(update_fields=["is_active", "session_epoch"])
    audit.log(actor, None, "reactivated" if active else "deactivated", user.username)
    return links.end_unsafe(user)


@transaction.atomic
def set_admin(*, actor: User, user: User, admin: bool) -> list[str]:
    if user == actor:
        raise Refused("You cannot change your own admin rights. Ask another admin.")
    user.is_admin = admin
    user.save(update_fields=["is_admin"])
    audit.log(actor, None, "gave admin rights to" if admin else "took admin rights from", user.username)
    return links.end_unsafe(user)


def _password_link(actor: User | None, user: User) -> str:
    """A whole address if BLINDCHECK_URL is set, and otherwise a path."""
    return settings.URL + links.issue(Link.Purpose.PASSWORD, user, made_by=actor)
