"""The API as a whole: its routes, how it reads a body, and how it answers a mistake."""

import re
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import URLPattern
from django.utils.text import camel_case_to_spaces
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.parser import Parser
from pydantic_core import from_json

from validation.api import (
    browsing,
    comparisons,
    imported,
    judges,
    pilots,
    practice,
    projects,
    records,
    runners,
    scorings,
    validations,
    watches,
    workbench,
)
from validation.api.reference import Reference


class StrictJson(Parser):
    """Unlike the standard library's, it refuses NaN, half a surrogate pair and nesting without end."""

    def parse_body(self, request: HttpRequest) -> Any:
        return from_json(request.body, allow_inf_nan=False)


class Api(NinjaAPI):
    """Builds its schema once. That takes 50 ms, and anyone may ask for it."""

    @cached_property
    def schema(self) -> OpenAPISchema:
        return super().get_openapi_schema()

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        return self.schema


api = Api(
    title="Blindcheck",
    version="1",
    description="Every route takes a token from your account page, which has your roles.",
    urls_namespace="api",
    docs=Reference(),
    docs_url="/",
    docs_decorator=require_safe,
    parser=StrictJson(),
)
# In the order of the reference page.
for routes in (
    projects.people,
    projects.datasets,
    browsing.routes,
    pilots.routes,
    practice.routes,
    judges.routes,
    workbench.routes,
    validations.routes,
    records.routes,
    imported.routes,
    scorings.routes,
    comparisons.routes,
    watches.routes,
    runners.tokens,
    runners.routes,
):
    api.add_router("", routes)


def problem(status: int, detail: str, **headers: str) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=status, headers=headers)


@api.exception_handler(AuthenticationError)
def no_token(request: HttpRequest, error: Any) -> HttpResponse:
    detail = "Send a token from your account page, as the header Authorization: Bearer TOKEN."
    return problem(401, detail, **{"WWW-Authenticate": "Bearer"})


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Any) -> HttpResponse:
    missing = re.match(r"No (?!Project )(\w+) matches", str(error))
    if not missing:
        raise error  # The site's own answer, which is the same for a project of others as for none.
    what = camel_case_to_spaces(missing[1]).replace("round", "validation")
    return problem(404, f"This project has no {what} with that id.")


@api.exception_handler(ValidationError)
def wrong_types(request: HttpRequest, error: Any) -> HttpResponse:
    def explain(loc: tuple[Any, ...], msg: str, **rest: Any) -> str:
        where = ".".join(map(str, loc[2:] if loc[0] == "body" else loc[1:]))
        return f"`{where}`: {msg}." if where else "The body must be a JSON object."

    return problem(400, " ".join(explain(**each) for each in error.errors[:5]))


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: Any) -> HttpResponse:
    return problem(error.status_code, f"The body is not valid JSON: {error.__cause__ or error}.")


@api.exception_handler(RequestDataTooBig)
def too_large(request: HttpRequest, error: Any) -> HttpResponse:
    return problem(413, "The body is too large. Send items and verdicts as uploads, not as JSON.")


def _served(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """A token stands in for signing in, and a wrong method is answered in JSON like any other mistake."""

    @login_not_required
    @wraps(view)
    def served(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        response = view(request, **kwargs)
        if response.status_code == 405:
            return problem(405, f"This address takes {response['Allow']}.", Allow=response["Allow"])
        return response

    return served


urlpatterns, app_name = api.urls[0], "api"
for pattern in urlpatterns:
    assert isinstance(pattern, URLPattern)
    pattern.callback = _served(pattern.callback)
