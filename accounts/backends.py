from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from accounts.models import User


class Password(ModelBackend):
    """Ignores the name's letter case, which phones and email addresses do not keep."""

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> User | None:
        known = User.objects.filter(username__iexact=username or "").values_list("username", flat=True).first()
        return super().authenticate(request, known or username, password, **kwargs)


def throttled_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Attempts count against a name however it is spelt."""
    return str((credentials or request.POST).get("username", "")).strip().casefold()[:150]
