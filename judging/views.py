"""The admin's pages for model endpoints. A lead only picks from them, so no lead can send a key anywhere."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from accounts import audit
from accounts.access import Request, admin_view
from blindcheck.errors import BadInput
from judging import actions
from judging.forms import EndpointForm
from judging.models import Endpoint


@admin_view
def endpoints(request: Request, endpoint_id: int | None = None) -> HttpResponse:
    offered = Endpoint.objects.offered()
    endpoint = get_object_or_404(offered, pk=endpoint_id) if endpoint_id is not None else None
    if endpoint and request.POST.get("do") == "delete":
        actions.delete_endpoint(endpoint)
        audit.log(request.user, None, "deleted the endpoint", endpoint.name)
        return redirect("endpoints")
    initial = {name: getattr(endpoint, name) for name in EndpointForm.base_fields if endpoint and name != "key"}
    form = EndpointForm(request.POST or None, initial=initial)
    if form.is_valid():
        settings = form.settings()
        if request.POST.get("do") == "forget-key":
            settings["key"] = ""
        try:
            saved = actions.save_endpoint(**settings, endpoint=endpoint)
        except BadInput as error:
            form.add_error(None, str(error))
        else:
            audit.log(request.user, None, "saved the endpoint", f"{saved.name} ({saved.base_url})")
            messages.success(request, f"The endpoint {saved.name} is saved.")
            back = request.GET.get("next", "")
            return redirect(
                back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "endpoints"
            )
    return render(request, "judging/endpoints.html", {"endpoints": offered, "editing": endpoint, "form": form})
