"""Single sign-on through an OpenID Connect provider."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.db.models import QuerySet
from django.http import HttpRequest
from jwt import PyJWTError
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from requests import RequestException

from accounts import audit
from accounts.models import User

log = logging.getLogger(__name__)


def is_callback(request: HttpRequest, credentials: dict[str, Any] | None = None) -> bool:
    """It guesses no password, and names nobody. Were it throttled, one uninvited person could lock an office out."""
    return bool(request.resolver_match and request.resolver_match.url_name == "oidc_authentication_callback")


class SingleSignOn(OIDCAuthenticationBackend):
    """Lets in only people who were invited under their email address, and ties each to the provider's subject."""

    def authenticate(self, request: HttpRequest | None, **kwargs: Any) -> User | None:
        if not (request and is_callback(request)):  # Only that view checks the state.
            return None
        try:
            return super().authenticate(request, **kwargs)
        except (RequestException, PyJWTError):
            log.exception("The sign-on provider failed, or refused this server's BLINDCHECK_OIDC settings")
            return None

    def get_userinfo(self, access_token: str, id_token: str, payload: dict[str, Any]) -> dict[str, Any]:
        """Adds two checks that OpenID Connect requires and the library leaves out."""
        claims = super().get_userinfo(access_token, id_token, payload)
        audience = payload.get("aud")
        if settings.OIDC_RP_CLIENT_ID not in (audience if isinstance(audience, list) else [audience]):
            raise SuspiciousOperation("The token is meant for another client")
        if not payload.get("sub") or claims.get("sub") != payload["sub"]:
            raise SuspiciousOperation("The token and the profile are not about the same person")
        return payload | claims

    def filter_users_by_claims(self, claims: dict[str, Any]) -> QuerySet[User]:
        known = User.objects.filter(sso_subject=claims["sub"])
        if known.exists() or claims.get("email_verified") not in (True, "true"):
            return known
        # Beyond ASCII, ignoring case would let a look-alike address pass for another.
        match = "username__iexact" if claims["email"].isascii() else "username"
        return User.objects.filter(**{match: claims["email"]}, sso_subject="", is_active=True)

    def update_user(self, user: User, claims: dict[str, Any]) -> User:
        if not user.sso_subject:
            user.sso_subject = claims["sub"]
            user.save(update_fields=["sso_subject"])
            user.links.all().delete()
            audit.log(user, None, "set up single sign-on for", user.username)
        return user

    def get_user(self, user_id: int) -> User | None:
        return User.objects.filter(pk=user_id, is_active=True).first()
