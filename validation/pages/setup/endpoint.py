"""An admin enters the first model endpoint in the judge's step, where it is needed."""

from django.contrib import messages
from django.db import transaction
from django.http import QueryDict

from accounts import audit
from accounts.access import Request
from blindcheck.errors import BadInput
from judging import actions as judging
from judging.forms import EndpointForm, show_error
from judging.models import DATABASE, Endpoint


class FirstEndpointForm(EndpointForm):
    prefix = "endpoint"
    use_required_attribute = False

    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data, initial={"provider": "openai"})
        self.fields["name"].label = "Endpoint's name"

    def clean(self) -> None:
        """Saves it and takes that back, so that `endpoint` has met every rule and can be tried with a wrong key."""
        if self.errors:
            return
        try:
            with transaction.atomic(DATABASE):
                self.endpoint = judging.save_endpoint(**self.settings())
                transaction.set_rollback(True, DATABASE)
        except BadInput as error:
            show_error(self, str(error))
        else:
            if self.endpoint.why_closed:
                self.add_error("key", "This provider needs a key.")

    def save(self, request: Request) -> Endpoint:
        saved = judging.save_endpoint(**self.settings())
        audit.log(request.user, None, "saved the endpoint", f"{saved.name} ({saved.base_url})")
        messages.success(request, f"The endpoint {saved.name} is saved.")
        return saved


def form_for(request: Request) -> FirstEndpointForm | None:
    """None for anyone but an admin, so that no lead can send a key or an item anywhere."""
    if not request.user.is_admin:
        return None
    if request.method == "POST":
        return FirstEndpointForm(request.POST) if "endpoint-provider" in request.POST else None
    return None if Endpoint.objects.offered().exists() else FirstEndpointForm(None)
