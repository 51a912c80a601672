"""The pages for when something is wrong. They touch no database, since one may be what is wrong."""

import errno
import sys
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string


def problem(request: HttpRequest, status: int, title: str, text: str) -> HttpResponse:
    if request.headers.get("Accept") == "application/json" or request.path.startswith("/api/"):
        return JsonResponse({"detail": text}, status=status)
    return HttpResponse(render_to_string("problem.html", {"title": title, "text": text}), status=status)


def is_outage(error: BaseException | None) -> bool:
    no_room = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return no_room or isinstance(error, OperationalError | InterfaceError)


def too_large(request: HttpRequest, advice: str) -> HttpResponse:
    return problem(request, 413, "That is too large", f"Nothing was saved. {advice}")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = "The request is too large or malformed, or names a host that is not this server's BLINDCHECK_URL."
    return problem(request, 400, "That request cannot be used", text)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, 403, "This is not yours to open", str(exception) or "Your role does not allow this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, 404, "Nothing here", "This does not exist, or belongs to a project that you are not in.")


def server_error(request: HttpRequest) -> HttpResponse:
    if is_outage(sys.exception()):  # Raised in a middleware, where ProblemMiddleware does not see it.
        return unavailable(request)
    return problem(request, 500, "Something went wrong", "This was not saved. The server's log has the details.")


def unavailable(request: HttpRequest) -> HttpResponse:
    text = "A database is down or the disk is full, so this may not be saved. Try again, or tell your admin."
    return problem(request, 503, "The database cannot be used", text)


def out_of_date(request: HttpRequest) -> HttpResponse:
    return problem(request, 403, "This page was out of date", "Nothing was saved. Go back, reload and try again.")


def locked_out(request: HttpRequest, *args: Any) -> HttpResponse:
    return problem(request, 429, "Too many attempts", "Wait 15 minutes, or ask an admin for a password link.")
