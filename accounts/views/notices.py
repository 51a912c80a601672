from django.contrib import messages

from accounts.access import Request


def announce_ended_links(request: Request, names: list[str]) -> None:
    for name in names:
        text = f"The link that was made for {name} has stopped working, since whoever made it could use it too."
        messages.warning(request, f"{text} An admin can make a new one.")
