"""Replaces Django's {% csrf_token %}, so that every form also says whom it was shown to."""

from django import template
from django.core import signing
from django.http import HttpRequest
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

TOKEN = "csrfmiddlewaretoken"
SHOWN_TO = "shown_to"
# A form that is sent after signing in again has a new token. This holds its first one, so it is the same submission.
FIRST_TOKEN = "first_token"
OWN_FIELDS = (TOKEN, SHOWN_TO, FIRST_TOKEN)

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> str:
    token = CsrfTokenNode().render(context)
    user = getattr(context.get("request"), "user", None)
    if user is None or not user.is_authenticated:
        return token
    mark = signing.Signer(salt=SHOWN_TO).sign(str(user.pk))
    return format_html('{}<input type="hidden" name="{}" value="{}">', token, SHOWN_TO, mark)


def shown_to(request: HttpRequest) -> int | None:
    """The id of the person on whose page the posted form stood."""
    try:
        return int(signing.Signer(salt=SHOWN_TO).unsign(request.POST.get(SHOWN_TO, "")))
    except signing.BadSignature:
        return None


def token_of(request: HttpRequest) -> str:
    """Django masks the CSRF token afresh for every page, so this is unique to the page, and cannot be guessed."""
    return request.POST.get(FIRST_TOKEN) or request.POST.get(TOKEN, "")


def typed(request: HttpRequest) -> list[tuple[str, str]]:
    """The form's other fields, in order."""
    return [(name, value) for name, values in request.POST.lists() if name not in OWN_FIELDS for value in values]


def is_from_script(request: HttpRequest) -> bool:
    """Sent by htmx or the desk, which stay on their page and so use its token many times."""
    return "HX-Request" in request.headers or request.headers.get("Accept") == "application/json"
