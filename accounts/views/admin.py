from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import actions, links
from accounts.access import Request, admin_view
from accounts.forms import NameForm
from accounts.models import AuditEvent, User
from blindcheck.errors import BadInput


@admin_view
@require_POST
def create_project(request: Request) -> HttpResponse:
    form = NameForm(request.POST)
    if not form.is_valid():
        raise BadInput("Give the project a name of up to 100 characters.")
    return redirect(f"/projects/{actions.create_project(actor=request.user, **form.cleaned_data).pk}/")


@admin_view
def people(request: Request) -> HttpResponse:
    return _people_page(request)


@admin_view
@require_POST
def change_person(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    match request.POST.get("do"):
        case "reset":
            link = request.build_absolute_uri(actions.reset_password(actor=request.user, user=user))
            return _people_page(request, link=link, link_for=user.username, days=links.LINK_DAYS)
        case "activate" | "deactivate" as do:
            actions.set_active(actor=request.user, user=user, active=do == "activate")
        case "promote" | "demote" as do:
            actions.set_admin(actor=request.user, user=user, admin=do == "promote")
    return redirect("people")


@admin_view
def audit_log(request: Request) -> HttpResponse:
    page = Paginator(AuditEvent.objects.filter(project=None).order_by("-pk"), 100).get_page(request.GET.get("page"))
    return render(request, "accounts/audit.html", {"page": page, "admin_area": True})


def _people_page(request: Request, **context: object) -> HttpResponse:
    return render(request, "accounts/people.html", {"people": User.objects.order_by("username"), **context})
