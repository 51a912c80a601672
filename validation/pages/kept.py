"""The server's side of static/js/setup.js, which keeps what is typed into a form until it has been saved."""

from django.http import HttpResponse


def forget_typed(response: HttpResponse, key: str) -> HttpResponse:
    """Tells the next page that the form with this `data-kept-as` was saved."""
    response.set_cookie("saved_form", key, max_age=60, samesite="Lax")
    return response
