from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts import actions, links, unsent
from accounts.access import Request
from accounts.forms import FirstAdminForm, NameForm
from accounts.models import Link


@login_not_required
def link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends a link, so a chat program's preview does not."""
    found = links.find(secret)
    if found is None:
        text = links.why_not(secret)
        return render(request, "problem.html", {"title": "This link does not work", "text": text}, status=410)
    user, leads_to = found.user, found.leads_to
    if found.purpose != Link.Purpose.DEMO:
        form = SetPasswordForm(user, request.POST or None) if user else FirstAdminForm(request.POST or None)
        if not form.is_valid():
            return render(request, "accounts/link.html", {"form": form, "person": user})
        user = form.save(commit=False)
        actions.redeem_link(link=found, user=user)
        if name := form.cleaned_data.get("project"):
            leads_to = f"/projects/{actions.create_project(actor=user, name=name).pk}/"
    login(request, user, backend=settings.PASSWORD_BACKEND)
    return redirect(leads_to)


@require_safe
@never_cache
def unsent_form(request: Request, secret: str) -> HttpResponse:
    """Offers to send a form that met an expired sign-in. Anyone but the person who typed it just goes home."""
    form = unsent.find(request.user, secret)
    return render(request, "accounts/unsent.html", {"form": form}) if form else redirect("home")


def account(request: Request) -> HttpResponse:
    creating = "name" in request.POST
    token_form = NameForm(request.POST if creating else None)
    password_form = PasswordChangeForm(request.user, None if creating else request.POST or None)
    if password_form.is_valid():
        actions.save_password(user=password_form.save(commit=False))
        update_session_auth_hash(request, request.user)
        messages.success(request, "Your password is changed, and your other sessions have ended.")
        return redirect("account")
    secret = links.create_token(actor=request.user, **token_form.cleaned_data) if token_form.is_valid() else None
    context = {
        "password_form": password_form,
        "token_form": NameForm() if secret else token_form,
        "secret": secret,
        "tokens": request.user.tokens.order_by("pk"),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: Request, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=token_id)
    links.revoke_token(actor=request.user, token=token)
    messages.success(request, f"The token {token.name} is revoked.")
    return redirect("account")
