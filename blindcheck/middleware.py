import logging

from django.contrib import messages
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from accounts.errors import Refused, UserError
from blindcheck import problems

log = logging.getLogger(__name__)

CONTENT_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class PolicyMiddleware(MiddlewareMixin):
    """No page runs inline script, loads anything from elsewhere, or stays in a cache."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response["Content-Security-Policy"] = CONTENT_POLICY
        response.setdefault("Cache-Control", "private, no-cache")
        return response


class ProblemMiddleware(MiddlewareMixin):
    """Shows a refused action's reason on the page that it came from, and an outage as an outage."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError):
            log.error("A database cannot be used", exc_info=error)
            return problems.unavailable(request)
        if not isinstance(error, UserError):
            return None
        origin = request.headers.get("Referer", "")
        from_form = request.method == "POST" and "text/html" in request.headers.get("Accept", "")
        if from_form and url_has_allowed_host_and_scheme(origin, {request.get_host()}):
            messages.error(request, str(error))
            return redirect(origin)
        return problems.problem(request, 409 if isinstance(error, Refused) else 400, "That cannot be done", str(error))
