"""The admin's pages for model endpoints. A lead only picks from them, so no lead can send a key anywhere."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from accounts import audit
from accounts.access import Request, admin_view
from blindcheck.errors import BadInput
from judging import actions
from judging.forms import EndpointForm, show_error
from judging.models import Endpoint


@admin_view
def endpoints(request: Request, endpoint_id: int | None = None) -> HttpResponse:
    defined = Endpoint.objects.defined()
    endpoint = get_object_or_404(defined, pk=endpoint_id) if endpoint_id is not None else None
    step = request.POST.get("do", "")
    if endpoint and step:
        _act(request, endpoint, step)
        return redirect("endpoints")
    form = EndpointForm(request.POST or None, initial=_settings(endpoint) if endpoint else {})
    if form.is_valid():
        try:
            saved = actions.save_endpoint(**form.settings(), endpoint=endpoint)
        except BadInput as error:
            show_error(form, str(error))
        else:
            audit.log(request.user, None, "saved the endpoint", f"{saved.name} ({saved.base_url})")
            with_new = f", with the {' and '.join(form.typed)} that you typed" if form.typed else ""
            messages.success(request, f"The endpoint {saved.name} is saved{with_new}.")
            back = request.GET.get("next", "")
            is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
            return redirect(back if is_ours else "endpoints")
    return render(request, "judging/endpoints.html", {"endpoints": defined, "editing": endpoint, "form": form})


def _act(request: Request, endpoint: Endpoint, step: str) -> None:
    """The buttons beside the form. Each acts on the endpoint as it is stored, whatever has been typed."""
    if step == "delete":
        actions.delete_endpoint(endpoint)
        did, outcome = "deleted", "is deleted"
    elif step in ("switch-on", "switch-off"):
        actions.switch_endpoint(endpoint, on=step == "switch-on")
        did = step.replace("switch-", "switched ")
        outcome = f"is {did}"
    elif step == "forget-key":
        settings = _settings(endpoint)
        del settings["api_key_env"]
        actions.save_endpoint(**settings, key="", endpoint=endpoint)
        did, outcome = "removed the key of", "has no key now, and gets no calls"
    elif step == "forget-headers":
        actions.save_endpoint(**_settings(endpoint), headers="", endpoint=endpoint)
        did, outcome = "removed the headers of", "has no headers of its own now"
    else:
        raise BadInput("That is not something that can be done to an endpoint.")
    audit.log(request.user, None, f"{did} the endpoint", endpoint.name)
    messages.success(request, f"The endpoint {endpoint.name} {outcome}.")


def _settings(endpoint: Endpoint) -> dict[str, Any]:
    return {name: getattr(endpoint, name) for name in EndpointForm.base_fields if name not in EndpointForm.SECRETS}
