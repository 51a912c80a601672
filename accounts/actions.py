"""Every change to people, projects and roles. Each is atomic and leaves a line in the audit log."""

from collections.abc import Collection

from django.db import transaction

from accounts import audit, links
from accounts.models import Link, Membership, Project, Role, User
from blindcheck.errors import Refused


@transaction.atomic
def redeem_link(*, link: Link, user: User) -> None:
    """Saves `user`, who has just chosen a password. For the first admin, that creates the account."""
    links.spend(link)
    if link.purpose == Link.Purpose.FIRST_ADMIN:
        user.is_admin = True
    user.save()
    audit.log(user, None, "set a password for", user.username)


@transaction.atomic
def create_project(*, actor: User, name: str) -> Project:
    project = Project.objects.create(name=name)
    audit.log(actor, project.pk, "created the project", name)
    set_roles(actor=actor, project=project, user=actor, roles=[Role.LEAD, Role.ANNOTATOR])
    return project


@transaction.atomic
def invite(*, actor: User, project: Project, name: str, roles: Collection[str]) -> str | None:
    """Adds roles to the person with this name. If they have yet to sign in, returns the link to send them."""
    user = User.objects.filter(username__iexact=name).first() or User.objects.create_user(name)
    if not user.is_active:
        raise Refused(f"{user.username} has been deactivated. An admin can let them back in.")
    held = project.memberships.filter(user=user).values_list("role", flat=True)
    set_roles(actor=actor, project=project, user=user, roles={*held, *roles})
    # Whoever holds the link holds the account, so a lead gets none to an account with powers beyond their project.
    beyond = user.is_admin or user.memberships.exclude(project=project).exists()
    if user.is_invited and (actor.is_admin or not beyond):
        return links.issue(Link.Purpose.PASSWORD, user)
    return None


@transaction.atomic
def set_roles(*, actor: User, project: Project, user: User, roles: Collection[str]) -> None:
    Project.objects.select_for_update().get(pk=project.pk)  # Two leads must not remove each other at once.
    if user.is_invited and roles and not project.memberships.filter(user=user).exists():
        # A link that another project's lead holds must not open this project too.
        user.links.all().delete()
    project.memberships.filter(user=user).delete()
    Membership.objects.bulk_create(Membership(project=project, user=user, role=role) for role in set(roles))
    if not project.memberships.filter(role=Role.LEAD).exists():
        raise Refused("A project needs a lead. Make someone else a lead first.")
    audit.log(actor, project.pk, "set the roles of", f"{user.username}: {', '.join(sorted(roles)) or 'none'}")


@transaction.atomic
def reset_password(*, actor: User | None, user: User) -> str:
    if not user.is_active:
        raise Refused(f"{user.username} has been deactivated. An admin must let them back in first.")
    audit.log(actor, None, "made a password link for", user.username)
    return links.issue(Link.Purpose.PASSWORD, user)


@transaction.atomic
def set_active(*, actor: User, user: User, active: bool) -> None:
    if user == actor:
        raise Refused("You cannot deactivate yourself. Ask another admin.")
    user.is_active = active
    if not active:
        user.session_epoch += 1
        user.tokens.all().delete()
        user.links.all().delete()
    user.save()
    audit.log(actor, None, "reactivated" if active else "deactivated", user.username)


@transaction.atomic
def set_admin(*, actor: User, user: User, admin: bool) -> None:
    if user == actor:
        raise Refused("You cannot change your own admin rights. Ask another admin.")
    user.is_admin = admin
    user.save()
    user.links.all().delete()  # A lead may hold this person's invitation.
    audit.log(actor, None, "gave admin rights to" if admin else "took admin rights from", user.username)
