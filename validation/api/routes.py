"""What every route shares: its token and roles, its name, and pages of a list."""

from collections.abc import Callable
from inspect import getdoc
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from ninja import Field, Router, Schema
from ninja.pagination import LimitOffsetPagination, paginate
from ninja.security import HttpBearer

from accounts import links
from accounts.access import enter

F = TypeVar("F", bound=Callable[..., Any])

ANYONE: tuple[str, ...] = ()
PROJECT = "/projects/{int:project_id}"
PROBLEM = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
PROBLEMS = {"description": "The cause, and what to do.", "content": {"application/json": {"schema": PROBLEM}}}


class Token(HttpBearer):
    """Runs before the body is read, so whoever lacks the role learns nothing from what else is wrong."""

    def __init__(self, allowed: tuple[str, ...]) -> None:
        super().__init__()
        self.allowed = allowed

    def authenticate(self, request: Any, token: str) -> bool:
        if (user := links.token_owner(token.strip())) is None:
            return False
        request.user = user
        if "project_id" in request.resolver_match.kwargs:
            enter(request, request.resolver_match.kwargs["project_id"], self.allowed)
        elif self.allowed and not user.memberships.filter(role__in=self.allowed).exists():
            raise PermissionDenied(f"This needs the {' or '.join(self.allowed)} role in a project.")
        return True


class Window(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=1000)
        offset: int = Field(0, ge=0, le=10**9)


class Routes(Router):
    token = Token  # The kind of token that these routes take.

    def route(
        self, method: str, path: str, allowed: tuple[str, ...], response: Any = None, status: int = 200
    ) -> Callable[[F], F]:
        """The function's name is the route's, and its docstring goes into the reference. A list comes in pages."""

        def add(view: F) -> F:
            summary, _, description = (getdoc(view) or "").partition("\n\n")
            answers: dict[int | str, Any] = {"4XX": PROBLEMS}
            if is_file := isinstance(response, tuple):
                answers[status] = {"content": {media_type: {} for media_type in response}}
            self.add_api_operation(
                path,
                [method],
                paginate(Window)(view) if getattr(response, "__origin__", None) is list else view,
                auth=self.token(allowed),
                response={204 if response is None else status: None if is_file else response},
                url_name=view.__name__.replace("_", "-"),
                operation_id=view.__name__,
                summary=summary,
                description=" ".join(description.split()) or summary,
                openapi_extra={"responses": answers, "x-roles": list(map(str, allowed))},
            )
            return view

        return add
