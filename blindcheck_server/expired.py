"""What happens to a request from a page whose sign-in has ended."""

from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from accounts import form_tag, unsent
from accounts.access import View
from accounts.models import User
from blindcheck_server import once, problems


class SignInMiddleware(LoginRequiredMiddleware):
    """Asks for a sign-in without losing what was typed, and never takes one person's form as another's."""

    def process_view(self, request: HttpRequest, view_func: View, *args: Any, **kwargs: Any) -> HttpResponseBase | None:
        needs_sign_in = getattr(view_func, "login_required", True)
        is_form = needs_sign_in and request.method == "POST" and request.user.is_authenticated
        if is_form and form_tag.shown_to(request) not in (None, request.user.pk):
            text = "Someone else has signed in since this page was opened. Nothing was saved. Open the page anew."
            return problems.problem(request, 403, "This page was another person's", text)
        return super().process_view(request, view_func, *args, **kwargs)

    def handle_no_permission(self, request: HttpRequest, view_func: View) -> Any:
        if "HX-Request" in request.headers:  # htmx would follow a redirect, and put the sign-in page inside this one.
            return HttpResponse(status=401)
        if request.method != "POST":
            return super().handle_no_permission(request, view_func)
        return redirect_to_login(_keep(request) or _page(request))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The CSRF check failed. Signing in again, in another tab, does that to every page that was open."""
    once.note_failure(request)
    is_own = request.user.is_authenticated and form_tag.shown_to(request) == request.user.pk
    # If it fails again when sent from a fresh page, the cause is another one.
    if is_own and form_tag.FIRST_TOKEN not in request.POST and (path := _keep(request)):
        return redirect(path)
    return problems.out_of_date(request)


def _keep(request: HttpRequest) -> str | None:
    """Where the form's owner can send it again. A password is not kept, and a script keeps its own state."""
    if form_tag.is_from_script(request) or any("password" in name for name in request.POST):
        return None
    owner = User.objects.filter(pk=form_tag.shown_to(request) or 0, is_active=True).first()
    return unsent.keep(request, owner, _page(request)) if owner else None


def _page(request: HttpRequest) -> str:
    """The page that the form stood on. The form's own address may take nothing but a POST."""
    referer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referer, {request.get_host()}):
        return "/"
    path = urlsplit(referer)._replace(scheme="", netloc="").geturl()
    return path if url_has_allowed_host_and_scheme(path, None) else "/"
