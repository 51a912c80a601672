from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import actions, links
from accounts.access import Request, admin_view
from accounts.forms import project_name
from accounts.models import AuditEvent, Project, User
from accounts.views.notices import announce_ended_links
from blindcheck.errors import BadInput

OUTCOMES = {
    "activate": "can sign in again",
    "deactivate": "is deactivated",
    "promote": "is now an admin",
    "demote": "is no longer an admin",
}


@admin_view
@require_POST
def create_project(request: Request) -> HttpResponse:
    project = actions.create_project(actor=request.user, name=project_name(request.POST))
    return redirect(f"/projects/{project.pk}/")


@admin_view
def people(request: Request) -> HttpResponse:
    return _people_page(request)


@admin_view
@require_POST
def change_person(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    match request.POST.get("do"):
        case "reset":
            replaces = links.open_links().filter(user=user).exists()
            link = request.build_absolute_uri(actions.reset_password(actor=request.user, user=user))
            return _people_page(request, link=link, link_for=user.username, days=links.LINK_DAYS, replaces=replaces)
        case "activate" | "deactivate" as do:
            ended = actions.set_active(actor=request.user, user=user, active=do == "activate")
        case "promote" | "demote" as do:
            ended = actions.set_admin(actor=request.user, user=user, admin=do == "promote")
        case _:
            raise BadInput("Use one of the buttons beside the person's name.")
    messages.success(request, f"{user.username} {OUTCOMES[do]}.")
    announce_ended_links(request, ended)
    return redirect("people")


@admin_view
def audit_log(request: Request) -> HttpResponse:
    """The events of no project, and those of projects that have been deleted."""
    events = AuditEvent.objects.exclude(project__in=Project.objects.all())
    page = Paginator(events.order_by("-pk"), 100).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"page": page, "admin_area": True})


def _people_page(request: Request, **context: object) -> HttpResponse:
    context |= {"people": User.objects.order_by("username"), "linked": links.people_with_links()}
    return render(request, "accounts/people.html", context)
