"""The admin's page for the webhook."""

from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.access import Request, admin_view
from validation.models import Delivery, Webhook
from validation.rounds import webhook

DELIVERIES_SHOWN = 20


class WebhookForm(forms.Form):
    address = forms.CharField(
        max_length=2000,
        widget=forms.URLInput(attrs={"autocomplete": "off"}),
        help_text="Your own service, or a chat's incoming webhook. It is stored encrypted, and never shown again.",
    )

    def clean_address(self) -> str:
        """Django's URL field would refuse a host with no dot, such as another container's name."""
        address: str = self.cleaned_data["address"]
        try:
            parts = urlsplit(address)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in address
        except ValueError:
            usable = False
        if not usable or len(parts.netloc) > 300:
            raise forms.ValidationError("Give an address that starts with http:// or https://.")
        return address


@admin_view
def page(request: Request) -> HttpResponse:
    step = request.POST.get("do")
    if step == "remove":
        webhook.remove(actor=request.user)
        messages.success(request, "The webhook is removed.")
        return redirect("webhook")
    if step == "test":
        webhook.send_test()
        return redirect("webhook")
    form, secret = WebhookForm(request.POST or None), ""
    if form.is_valid():
        secret = webhook.save(actor=request.user, address=form.cleaned_data["address"])
        form = WebhookForm()
    deliveries = list(Delivery.objects.order_by("-pk")[:DELIVERIES_SHOWN])
    context = {
        "form": form,
        "secret": secret,
        "webhook": Webhook.objects.first(),
        "deliveries": deliveries,
        "waiting": any(each.state == Delivery.State.WAITING for each in deliveries),
    }
    return render(request, "validation/deliveries.html" if request.htmx else "validation/webhook.html", context)
