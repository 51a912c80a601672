"""Secret links and API tokens. Each is shown once; the database keeps its hash."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from accounts import audit
from accounts.models import Link, Project, Role, Token, User
from blindcheck.errors import Refused

LINK_DAYS = 7


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(purpose: str, user: User | None, leads_to: str = "/", made_by: User | None = None) -> str:
    """Returns the link's path."""
    secret, now = secrets.token_urlsafe(24), timezone.now()
    Link.objects.filter(expires_at__lte=now).delete()
    Link.objects.create(
        digest=digest(secret),
        purpose=purpose,
        user=user,
        made_by=made_by,
        leads_to=leads_to,
        expires_at=now + timedelta(days=LINK_DAYS),
    )
    return reverse("link", args=[secret])


@transaction.atomic
def first_admin_link() -> str | None:
    """Only the newest works."""
    if User.objects.filter(is_admin=True).exists():
        return None
    Link.objects.filter(purpose=Link.Purpose.FIRST_ADMIN).delete()
    return issue(Link.Purpose.FIRST_ADMIN, None)


def may_hold(maker: User | None, user: User | None) -> bool:
    """Whoever holds a link holds the account. So a lead may hold one only to an unused account in their projects."""
    if maker is None or user is None:
        return True
    if not maker.is_active:
        return False
    if maker.is_admin:
        return True
    projects = set(user.memberships.values_list("project", flat=True))
    led = set(maker.memberships.filter(role=Role.LEAD).values_list("project", flat=True))
    return user.is_invited and not user.is_admin and bool(projects) and projects <= led


def open_links() -> QuerySet[Link]:
    return Link.objects.filter(expires_at__gt=timezone.now(), ended="").select_related("user", "made_by")


def people_with_links() -> set[int]:
    return set(open_links().values_list("user", flat=True))


def find(secret: str) -> Link | None:
    link = open_links().exclude(user__is_active=False).filter(digest=digest(secret)).first()
    return link if link and may_hold(link.made_by, link.user) else None


def why_not(secret: str) -> str:
    """For someone whose link does not work."""
    ended = Link.objects.filter(digest=digest(secret)).values_list("ended", flat=True).first()
    return ended or "This link has expired or been used. Sign in, or ask for a new one."


def end(user: User, why: str) -> None:
    user.links.filter(purpose=Link.Purpose.PASSWORD, ended="").update(ended=why)


def end_unsafe(changed: User) -> list[str]:
    """Ends the links to or by this person that their makers could no longer make. Returns whom they were for."""
    touched = open_links().filter(Q(user=changed) | Q(made_by=changed))
    unsafe = [link for link in touched if not may_hold(link.made_by, link.user)]
    why = "This link was withdrawn when your roles, or those of its sender, changed. Ask an admin for a new one."
    Link.objects.filter(pk__in=[link.pk for link in unsafe]).update(ended=why)
    return sorted({link.user.username for link in unsafe if link.user})


def spend(link: Link) -> None:
    """Of two requests that race for a link, only one deletes the row."""
    deleted, _ = Link.objects.filter(pk=link.pk, ended="").delete()
    if not deleted:
        raise Refused("This link has already been used. Ask for a new one.")


@transaction.atomic
def create_token(*, actor: User, name: str) -> str:
    secret = f"bc_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=actor, name=name, digest=digest(secret))
    audit.log(actor, None, "created the API token", name)
    return secret


@transaction.atomic
def create_runner_token(*, actor: User, project: Project) -> str:
    secret = f"bcr_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=actor, project=project, name=f"Runner for {project.name}"[:100], digest=digest(secret))
    audit.log(actor, project.pk, "created a runner token for", project.name)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token: Token) -> None:
    token.delete()
    audit.log(actor, token.project_id, "revoked the API token", token.name)


def token_owner(secret: str) -> User | None:
    """A runner's token acts for nobody."""
    return User.objects.filter(tokens__digest=digest(secret), tokens__project=None, is_active=True).first()


def runner_token(secret: str) -> Token | None:
    tokens = Token.objects.filter(digest=digest(secret), project__isnull=False, user__is_active=True)
    return tokens.select_related("user").first()


def bearer(request: HttpRequest) -> User | None:
    """Whose API token the request carries."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token_owner(token.strip()) if scheme.lower() == "bearer" else None
