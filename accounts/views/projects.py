from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import actions, links
from accounts.access import ADMIN, LEADS, READERS, Request, project_view, roles_of
from accounts.forms import InviteForm, project_name
from accounts.models import Role, User
from accounts.views.notices import announce_ended_links
from blindcheck.errors import BadInput


@project_view(*LEADS, ADMIN)
def members(request: Request) -> HttpResponse:
    form = InviteForm(request.POST or None)
    context: dict[str, object] = {"all_roles": Role.values, "days": links.LINK_DAYS}
    if form.is_valid():
        invitation = actions.add_person(actor=request.user, project=request.project, **form.cleaned_data)
        if invitation.link:
            link = request.build_absolute_uri(invitation.link)
            context |= {"link": link, "link_for": invitation.user.username, "replaces": bool(invitation.ended)}
        else:
            _say_why_no_link(request, invitation)
        form = InviteForm()
    context |= {"form": form, "people": _people(request).items(), "linked": links.people_with_links()}
    return render(request, "accounts/members.html", context)


@project_view(*LEADS, ADMIN)
@require_POST
def set_roles(request: Request) -> HttpResponse:
    """Saves only the boxes that were changed on the page, so an old page undoes nothing that was saved since."""
    changes = {}
    for user in _people(request):
        shown = set(request.POST.get(f"shown-{user.pk}", "").split())
        ticked = set(request.POST.getlist(f"roles-{user.pk}"))
        if not ticked <= set(Role.values):
            raise BadInput("The roles are lead, annotator and reviewer.")
        if ticked != shown:
            changes[user] = actions.RoleChange(add=ticked - shown, remove=shown - ticked)
    ended = actions.change_roles(actor=request.user, project=request.project, changes=changes)
    names = ", ".join(user.username for user in changes)
    messages.success(request, f"The roles of {names} are saved." if changes else "No role was changed.")
    announce_ended_links(request, ended)
    if roles_of(request.user, request.project.pk).isdisjoint([*LEADS, ADMIN]):
        return redirect("home")
    return redirect("members", request.project.pk)


@project_view(*LEADS, ADMIN)
@require_POST
def rename(request: Request) -> HttpResponse:
    actions.rename_project(actor=request.user, project=request.project, name=project_name(request.POST))
    messages.success(request, f"The project is now called {request.project.name}.")
    return redirect("members", request.project.pk)


@project_view(*READERS, ADMIN)
def audit_log(request: Request) -> HttpResponse:
    page = Paginator(request.project.events.order_by("-pk"), 100).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"page": page})


def _people(request: Request) -> dict[User, list[str]]:
    people: dict[User, list[str]] = {}
    for membership in request.project.memberships.select_related("user").order_by("user__username", "role"):
        people.setdefault(membership.user, []).append(membership.role)
    return people


def _say_why_no_link(request: Request, invitation: actions.Invitation) -> None:
    name = invitation.user.username
    if not invitation.user.is_invited:
        messages.success(request, f"{name} already has an account, and is now in this project.")
    elif invitation.user.pk in links.people_with_links():
        messages.success(request, f"{name} is added. The link that they were sent before still works.")
    else:
        messages.warning(
            request, f"{name} is added. They have powers beyond your projects, so ask an admin for a link."
        )
    announce_ended_links(request, invitation.ended)
