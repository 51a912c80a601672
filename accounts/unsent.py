"""Keeps a form that met an expired sign-in, for the one person who typed it."""

import secrets
from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from accounts import encryption, form_tag
from accounts.models import UnsentForm, User

KEPT_FOR = timedelta(days=1)
MOST_PER_PERSON = 20


def keep(request: HttpRequest, user: User, page: str) -> str:
    """Returns the path at which `user` can send the form again. Of a file, only the name is kept."""
    content = {
        "action": request.get_full_path(),
        "page": page,
        "token": form_tag.token_of(request),
        "fields": form_tag.typed(request),
        "files": [(name, upload.name) for name, uploads in request.FILES.lists() for upload in uploads],
    }
    secret = secrets.token_urlsafe(24)
    UnsentForm.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
    user.unsent_forms.create(digest=encryption.digest(secret), content=encryption.encrypt(secret, content))
    UnsentForm.objects.filter(pk__in=user.unsent_forms.order_by("-pk")[MOST_PER_PERSON:]).delete()
    return reverse("unsent-form", args=[secret])


def find(user: User, secret: str) -> dict[str, Any] | None:
    found = user.unsent_forms.filter(digest=encryption.digest(secret), at__gte=timezone.now() - KEPT_FOR).first()
    return encryption.decrypt(secret, found.content) if found else None
