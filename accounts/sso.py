"""Single sign-on through an OpenID Connect provider."""

from typing import Any

from django.db.models import QuerySet
from mozilla_django_oidc.auth import OIDCAuthenticationBackend

from accounts.models import User


class SingleSignOn(OIDCAuthenticationBackend):
    """Lets in only people who were invited under their email address, and ties each to the provider's subject."""

    def filter_users_by_claims(self, claims: dict[str, Any]) -> QuerySet[User]:
        known = User.objects.filter(sso_subject=claims["sub"])
        if known.exists() or claims.get("email_verified") not in (True, "true"):
            return known
        return User.objects.filter(username__iexact=claims["email"], sso_subject="")

    def update_user(self, user: User, claims: dict[str, Any]) -> User:
        if not user.sso_subject:
            user.sso_subject = claims["sub"]
            user.save(update_fields=["sso_subject"])
            user.links.all().delete()
        return user

    def get_user(self, user_id: int) -> User | None:
        return User.objects.filter(pk=user_id, is_active=True).first()
