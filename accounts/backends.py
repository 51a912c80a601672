from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from accounts import rows
from accounts.models import User


class Password(ModelBackend):
    """Ignores the name's letter case, which phones and email addresses do not keep."""

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> User | None:
        known = User.objects.filter(username__iexact=username or "").values_list("username", flat=True).first()
        return super().authenticate(request, known or username, password, **kwargs)

    def get_user(self, user_id: int) -> User | None:
        """In plain SQL, since it comes before every label."""
        found = rows.select(User, "SELECT * FROM accounts_user WHERE id = %s", user_id)
        return found[0] if found and self.user_can_authenticate(found[0]) else None


def throttled_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Attempts count against a name however it is spelt."""
    return str((credentials or request.POST).get("username", "")).strip().casefold()[:150]
