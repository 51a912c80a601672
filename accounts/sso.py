"""Single sign-on through an OpenID Connect provider."""

import logging
from functools import cache
from typing import Any

import jwt
import requests
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from mozilla_django_oidc.views import OIDCAuthenticationCallbackView, OIDCAuthenticationRequestView

from accounts import audit, links
from accounts.models import User

log = logging.getLogger(__name__)

CLOCK_LEEWAY_SECONDS = 60
# Entra ID sends no email_verified. Its optional claim xms_edov says that the owner of the address's domain is verified.
VERIFYING_CLAIMS = ("email_verified", "xms_edov")
PROVIDER_FAILED = "The sign-on provider failed, or refused this server's BLINDCHECK_OIDC settings"


@cache
def discovery() -> dict[str, Any]:
    """The provider's own list of its addresses. It is fetched at the first sign-on, so a start needs no provider."""
    response = requests.get(f"{settings.OIDC_ISSUER}/.well-known/openid-configuration", timeout=settings.OIDC_TIMEOUT)
    response.raise_for_status()
    document = response.json()
    if (issuer := str(document.get("issuer"))).rstrip("/") != settings.OIDC_ISSUER:
        raise SuspiciousOperation(f"The provider calls itself {issuer}, which is not BLINDCHECK_OIDC_ISSUER")
    return document


def discovered(name: str) -> str:
    if not discovery().get(name):
        raise SuspiciousOperation(f"The provider's discovery document has no {name}")
    return discovery()[name]


class Start(OIDCAuthenticationRequestView):
    def get(self, request: HttpRequest) -> HttpResponse:
        try:
            self.OIDC_OP_AUTH_ENDPOINT = settings.OIDC_OP_AUTHORIZATION_ENDPOINT or discovered("authorization_endpoint")
        except requests.RequestException:
            log.exception(PROVIDER_FAILED)
        except SuspiciousOperation as reason:
            log.warning("Single sign-on cannot start: %s", reason)
        else:
            return super().get(request)
        return redirect(settings.LOGIN_REDIRECT_URL_FAILURE)


class Callback(OIDCAuthenticationCallbackView):
    def get(self, request: HttpRequest) -> HttpResponse:
        if error := request.GET.get("error"):
            log.warning("The sign-on provider answered with the error %.100s", error)
        return super().get(request)


def is_callback(request: HttpRequest, credentials: dict[str, Any] | None = None) -> bool:
    """It guesses no password, and names nobody. Were it throttled, one uninvited person could lock an office out."""
    return bool(request.resolver_match and request.resolver_match.url_name == "oidc_authentication_callback")


class SingleSignOn(OIDCAuthenticationBackend):
    """Lets in only people who were invited under their email address, and ties each to the provider's subject."""

    def authenticate(self, request: HttpRequest | None, **kwargs: Any) -> User | None:
        if not (request and is_callback(request)):  # Only that view checks the state.
            return None
        try:
            self.OIDC_OP_TOKEN_ENDPOINT = settings.OIDC_OP_TOKEN_ENDPOINT or discovered("token_endpoint")
            self.OIDC_OP_USER_ENDPOINT = settings.OIDC_OP_USER_ENDPOINT or discovered("userinfo_endpoint")
            self.OIDC_OP_JWKS_ENDPOINT = settings.OIDC_OP_JWKS_ENDPOINT or discovered("jwks_uri")
            return super().authenticate(request, **kwargs)
        except requests.RequestException:
            log.exception(PROVIDER_FAILED)
        except (jwt.PyJWTError, SuspiciousOperation) as reason:
            log.warning("The sign-on provider's token was refused: %s", reason)
        return None

    def get_payload_data(self, token: str, key: jwt.PyJWK) -> dict[str, Any]:
        """The library's own allows for no difference between the provider's clock and ours."""
        algorithms, options = [settings.OIDC_RP_SIGN_ALGO], jwt.types.Options(verify_aud=False)
        return jwt.decode(token, key, algorithms=algorithms, options=options, leeway=CLOCK_LEEWAY_SECONDS)

    def get_userinfo(self, access_token: str, id_token: str, payload: dict[str, Any]) -> dict[str, Any]:
        """Adds the checks that OpenID Connect requires and the library leaves out. The library logs each refusal."""
        profile = super().get_userinfo(access_token, id_token, payload)
        audience = payload.get("aud")
        if settings.OIDC_RP_CLIENT_ID not in (audience if isinstance(audience, list) else [audience]):
            raise SuspiciousOperation("The token is meant for another client")
        if settings.OIDC_ISSUER and str(payload.get("iss")).rstrip("/") != settings.OIDC_ISSUER:
            raise SuspiciousOperation("The token is from another issuer")
        if not payload.get("sub") or profile.get("sub") != payload["sub"]:
            raise SuspiciousOperation("The token and the profile are not about the same person")
        claims = payload | profile
        if not claims.get("email"):
            raise SuspiciousOperation("The provider sent no email claim")
        # What the token says of one address does not verify another one in the profile.
        vouching = claims if payload.get("email", claims["email"]) == claims["email"] else profile
        return claims | {"email_verified": any(vouching.get(name) in (True, "true", "1") for name in VERIFYING_CLAIMS)}

    def filter_users_by_claims(self, claims: dict[str, Any]) -> QuerySet[User]:
        found = User.objects.filter(sso_subject=claims["sub"])
        if not found.exists():
            if not claims["email_verified"]:
                raise SuspiciousOperation("The provider sent neither email_verified nor xms_edov as true")
            # Beyond ASCII, ignoring case would let a look-alike address pass for another.
            match = "username__iexact" if claims["email"].isascii() else "username"
            found = User.objects.filter(**{match: claims["email"]}, sso_subject="")
        if not found.filter(is_active=True).exists():
            raise SuspiciousOperation("The address was not invited, is deactivated, or belongs to another subject")
        return found

    def update_user(self, user: User, claims: dict[str, Any]) -> User:
        if not user.sso_subject:
            user.sso_subject = claims["sub"]
            user.save(update_fields=["sso_subject"])
            links.end(user, "This account now uses single sign-on. Sign in with that.")
            audit.log(user, None, "set up single sign-on for", user.username)
        return user

    def get_user(self, user_id: int) -> User | None:
        return User.objects.filter(pk=user_id, is_active=True).first()
