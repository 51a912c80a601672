"""Makes every write happen once, however often it is sent.

A form is known by its page's token and by all that it holds, and an API request by its Idempotency-Key. If the first
request wrote something and succeeded, its reply is kept and given to every repeat, for which no view runs.
"""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from http.cookies import SimpleCookie
from typing import Any

import django.db
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH

from accounts import form_tag, links, submissions
from accounts.leases import Lease
from blindcheck.errors import Refused
from blindcheck_server import problems

log = logging.getLogger(__name__)

FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")
# A repeat within this time is a second click. The browser has dropped the first reply, with its cookies.
DOUBLE_CLICK_SECONDS = 30


@dataclass
class Attempt:
    """What the middleware knows of one request."""

    while_running: ExitStack = field(default_factory=ExitStack)
    secret: str = ""  # Names the submission, and encrypts its reply.
    content: str = ""  # A hash of all that was sent.
    by_api: bool = False
    lease: Lease | None = None
    wrote: bool = False
    failed: bool = False
    cookies: str = ""  # Of the first reply, for a second click.

    def watch(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        self.wrote = self.wrote or str(sql).lstrip().startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *args)


def note_failure(request: HttpRequest) -> None:
    """The view raised an error, which its reply's status may not show."""
    _attempt(request).failed = True


class OnceMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        attempt = _attempt(request)
        with attempt.while_running:
            response = self.get_response(request)
        if attempt.lease:
            try:
                _finish(request, response, attempt, attempt.lease)
            except django.db.Error:  # The view's own reply is still the truth about its write.
                log.exception("A reply could not be kept")
        for line in attempt.cookies.splitlines():
            response.cookies.update(SimpleCookie(line))
        return response

    def process_view(self, request: HttpRequest, *args: Any) -> HttpResponse | None:
        """Comes before the checks of sign-in and CSRF, since the first click may have changed both."""
        attempt = _attempt(request)
        if request.method in ("GET", "HEAD", "OPTIONS") or not _identify(request, attempt):
            return None
        try:
            claimed = submissions.claim(attempt.secret)
        except Refused as error:
            return problems.problem(request, 409, "This was sent before", str(error))
        if not isinstance(claimed, Lease):
            return _repeat(request, attempt, claimed)
        attempt.lease = claimed
        attempt.while_running.enter_context(claimed.kept())
        for connection in django.db.connections.all():
            attempt.while_running.enter_context(connection.execute_wrapper(attempt.watch))
        return None


def _attempt(request: HttpRequest) -> Attempt:
    return vars(request).setdefault("attempt", Attempt())


def _identify(request: HttpRequest, attempt: Attempt) -> bool:
    """Fills in the submission's names. False if the request has none."""
    if request.path.startswith("/api/"):
        key = request.headers.get("Idempotency-Key")
        if not key or links.bearer(request) is None:
            return False
        try:
            attempt.content = _content(request)
        except RequestDataTooBig:  # The API has its own answer to that.
            return False
        attempt.secret, attempt.by_api = f"{request.headers['Authorization']}\n{key}", True
        return True
    if form_tag.is_from_script(request) or len(token := form_tag.token_of(request)) != CSRF_TOKEN_LENGTH:
        return False
    attempt.content = _content(request)
    attempt.secret = f"{token}\n{attempt.content}"
    return True


def _content(request: HttpRequest) -> str:
    """Goes by a form's fields and not its bytes, since each sending of a file has other boundaries."""
    parts: list[object] = [request.method, request.get_full_path()]
    if request.method == "POST" and request.content_type in FORM_TYPES:
        # A file box that was left empty arrives as an empty field, or not at all.
        parts += sorted(pair for pair in form_tag.typed(request) if pair[1])
        for name, uploads in sorted(request.FILES.lists()):
            for upload in uploads:
                hashed = hashlib.sha256()
                for chunk in upload.chunks():
                    hashed.update(chunk)
                parts.append([name, upload.name, hashed.hexdigest()])
                upload.seek(0)
    else:
        parts.append(hashlib.sha256(request.body).hexdigest())
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _finish(request: HttpRequest, response: HttpResponseBase, attempt: Attempt, lease: Lease) -> None:
    # Whoever is still a stranger gave a wrong password, has signed out, or has been sent to sign in.
    succeeded = attempt.wrote and not attempt.failed and response.status_code < 400 and request.user.is_authenticated
    if not succeeded or not isinstance(response, HttpResponse) or "Content-Disposition" in response:
        submissions.forget(lease)
        return
    is_redirect = "Location" in response
    reply = {
        "user": request.user.pk,
        "content": attempt.content,
        "at": time.time(),
        "signs_in": is_redirect and settings.SESSION_COOKIE_NAME in response.cookies,
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": "\n".join(cookie.OutputString() for cookie in response.cookies.values()),
        "body": response.content.decode("latin-1"),
    }
    # A page that answers a POST can be reloaded at any time, so only a redirect gives way to a later one.
    target = f"{request.user.pk} {request.path}" if is_redirect and not attempt.by_api else ""
    submissions.remember(attempt.secret, reply, target)


def _repeat(request: HttpRequest, attempt: Attempt, reply: dict[str, Any]) -> HttpResponse | None:
    """The first reply again. None if it is not this person's, which leaves the request to the usual checks."""
    response = HttpResponse(reply["body"].encode("latin-1"), status=reply["status"], headers=reply["headers"])
    if attempt.by_api:
        if reply["content"] != attempt.content:
            text = "This Idempotency-Key was used for another request. Give each request a key of its own."
            return problems.problem(request, 422, "That cannot be done", text)
        return response
    is_second_click = time.time() - reply["at"] < DOUBLE_CLICK_SECONDS
    missed_the_sign_in = is_second_click and reply["signs_in"] and not request.user.is_authenticated
    if request.user.pk != reply["user"] and not missed_the_sign_in:
        return None
    if is_second_click:
        attempt.cookies = reply["cookies"]
    elif "Location" in response:
        messages.warning(request, "You had sent this before, so it was not done again.")
    return response
