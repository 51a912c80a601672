from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import actions, links
from accounts.access import ADMIN, LEADS, READERS, Request, project_view
from accounts.forms import InviteForm, RolesForm
from accounts.models import Role, User
from blindcheck.errors import BadInput


@project_view(*LEADS, ADMIN)
def members(request: Request) -> HttpResponse:
    form = InviteForm(request.POST or None)
    context: dict[str, object] = {"all_roles": Role.values, "days": links.LINK_DAYS}
    if form.is_valid():
        name = form.cleaned_data["name"]
        if path := actions.invite(actor=request.user, project=request.project, **form.cleaned_data):
            context |= {"link": request.build_absolute_uri(path), "link_for": name}
        elif User.objects.get(username__iexact=name).is_invited:
            messages.warning(request, f"{name} is added. Another project invited them too, so ask an admin for a link.")
        else:
            messages.success(request, f"{name} already has an account, and is now in this project.")
        form = InviteForm()
    people: dict[User, list[str]] = {}
    for membership in request.project.memberships.select_related("user").order_by("user__username"):
        people.setdefault(membership.user, []).append(membership.role)
    return render(request, "accounts/members.html", context | {"form": form, "people": people.items()})


@project_view(*LEADS, ADMIN)
@require_POST
def set_roles(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User.objects.filter(memberships__project=request.project).distinct(), pk=user_id)
    form = RolesForm(request.POST)
    if not form.is_valid():
        raise BadInput("The roles are lead, annotator and reviewer.")
    actions.set_roles(actor=request.user, project=request.project, user=user, **form.cleaned_data)
    messages.success(request, f"The roles of {user.username} are saved.")
    return redirect("home") if user == request.user else redirect("members", request.project.pk)


@project_view(*READERS, ADMIN)
def audit_log(request: Request) -> HttpResponse:
    page = Paginator(request.project.events.order_by("-pk"), 100).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"page": page})
