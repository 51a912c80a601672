import logging

from django.conf import settings
from django.contrib import messages
from django.db import DataError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from accounts import links
from accounts.models import Membership, Role
from blindcheck.errors import Refused, UserError
from blindcheck.files import limits
from blindcheck_server import once, problems
from labelling.models import Dataset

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


class SizeMiddleware(MiddlewareMixin):
    """Refuses a body by its declared length, before any of it is read. Django reads no more than was declared.

    Left alone, the CSRF check would store an upload of any size, even a stranger's to the sign-in page.
    """

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        declared = request.META.get("CONTENT_LENGTH", "")
        length = int(declared) if declared.isdecimal() else 0
        if length <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return None
        if settings.ANNOTATORS_ONLY or not _leads_a_project(request):
            advice = "Only a lead who is signed in can upload a file. If your sign-in has expired, sign in again first."
            return problems.too_large(request, advice)
        if length > limits.FILE_BYTES + settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            limit = limits.FILE_BYTES // limits.MB
            return problems.too_large(request, f"A file can hold {limit:,} MB. Split it, or take a random sample.")
        return None


def _leads_a_project(request: HttpRequest) -> bool:
    user = links.bearer(request) or request.user
    return user.is_authenticated and Membership.objects.filter(user=user.pk, role=Role.LEAD).exists()


class ProblemMiddleware(MiddlewareMixin):
    """Shows a refused action's reason on the page that it came from, and an outage as an outage."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and not response.content:
            text = "This address belongs to a button, or takes no form. Nothing was done. Go back to the page."
            explained = problems.problem(request, 405, "There is no page here", text)
            explained["Allow"] = response["Allow"]
            return explained
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        once.note_failure(request)
        if problems.is_outage(error):
            log.error("A database or the disk cannot be used", exc_info=error)
            return problems.unavailable(request)
        if isinstance(error, DataError):  # PostgreSQL cannot take NUL, or a number past its range.
            log.error("The database refused a value", exc_info=error)
            return problems.problem(request, 400, "That cannot be done", "It holds a value that cannot be stored.")
        if isinstance(error, Dataset.DoesNotExist):  # What rests on one is in the other database, so it cannot hold it.
            error = Refused("The dataset has been deleted meanwhile.")
        if not isinstance(error, UserError):
            return None
        origin = request.headers.get("Referer", "")
        from_form = request.method == "POST" and "text/html" in request.headers.get("Accept", "")
        if from_form and url_has_allowed_host_and_scheme(origin, {request.get_host()}):
            messages.error(request, str(error))
            return redirect(origin)
        return problems.problem(request, 409 if isinstance(error, Refused) else 400, "That cannot be done", str(error))
