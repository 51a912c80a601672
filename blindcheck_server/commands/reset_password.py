import argparse

from django.conf import settings

from accounts import actions
from accounts.models import User
from blindcheck.errors import BadInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("username")
    parser.add_argument("--url", default=settings.URL or "http://127.0.0.1:8000", help="the server's address")


def run(args: argparse.Namespace) -> int:
    user = User.objects.filter(username__iexact=args.username).first()
    if user is None:
        admins = ", ".join(User.objects.filter(is_admin=True).values_list("username", flat=True)) or "none yet"
        raise BadInput(f"Nobody is called {args.username}. The admins are: {admins}.")
    print(args.url.rstrip("/") + actions.reset_password(actor=None, user=user))
    return 0
