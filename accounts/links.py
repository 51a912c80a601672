"""Secret links and API tokens. Each is shown once; the database keeps its hash."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from accounts import audit
from accounts.models import Link, Token, User
from blindcheck.errors import Refused

LINK_DAYS = 7


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def issue(purpose: str, user: User | None, leads_to: str = "/") -> str:
    """Returns the link's path. Earlier one-time links for the same person stop working."""
    secret = secrets.token_urlsafe(24)
    if purpose != Link.Purpose.DEMO:
        Link.objects.filter(purpose=purpose, user=user).delete()
    expires_at = timezone.now() + timedelta(days=LINK_DAYS)
    Link.objects.create(digest=digest(secret), purpose=purpose, user=user, leads_to=leads_to, expires_at=expires_at)
    return reverse("link", args=[secret])


def first_admin_link() -> str | None:
    return None if User.objects.filter(is_admin=True).exists() else issue(Link.Purpose.FIRST_ADMIN, None)


def find(secret: str) -> Link | None:
    live = Link.objects.filter(expires_at__gt=timezone.now()).exclude(user__is_active=False)
    return live.filter(digest=digest(secret)).select_related("user").first()


def spend(link: Link) -> None:
    """Of two requests that race for a link, only one deletes the row."""
    deleted, _ = Link.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise Refused("This link has already been used. Ask for a new one.")


@transaction.atomic
def create_token(*, actor: User, name: str) -> str:
    secret = f"bc_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=actor, name=name, digest=digest(secret))
    audit.log(actor, None, "created the API token", name)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token: Token) -> None:
    token.delete()
    audit.log(actor, None, "revoked the API token", token.name)


def token_owner(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=digest(secret), is_active=True).first()


def bearer(request: HttpRequest) -> User | None:
    """Whose API token the request carries."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token_owner(token.strip()) if scheme.lower() == "bearer" else None
