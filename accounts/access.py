"""Who may do what. Pages and the API both ask here."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django_htmx.middleware import HtmxDetails

from accounts.models import Membership, Project, Role, User

View = Callable[..., HttpResponseBase]
ADMIN = "admin"
LEADS = (Role.LEAD,)
READERS = (Role.LEAD, Role.REVIEWER)


class Request(HttpRequest):
    """A signed-in request. `project` and `roles` are set on the routes of a project."""

    user: User
    htmx: HtmxDetails
    project: Project
    roles: set[str]


def roles_of(user: User, project_id: int) -> set[str]:
    roles = set(Membership.objects.filter(user=user, project=project_id).values_list("role", flat=True))
    return roles | {ADMIN} if user.is_admin else roles


def enter(request: Request, project_id: int, allowed: tuple[str, ...]) -> Project:
    """An outsider cannot tell a project from one that does not exist. Being an admin gives no role in a project."""
    project = get_object_or_404(Project, pk=project_id)  # First, since only this look-up takes a number of any size.
    request.roles = roles_of(request.user, project_id)
    if not request.roles:
        raise Http404
    if request.roles.isdisjoint(allowed):
        raise PermissionDenied(f"This needs the {' or '.join(allowed)} role in the project.")
    request.project = project
    return project


def project_view(*allowed: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: Request, project_id: int, **kwargs: Any) -> HttpResponseBase:
            enter(request, project_id, allowed)
            return view(request, **kwargs)

        return checked

    return decorate


def admin_view(view: View) -> View:
    @wraps(view)
    def checked(request: Request, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_admin:
            raise PermissionDenied("This needs an admin.")
        return view(request, **kwargs)

    return checked
