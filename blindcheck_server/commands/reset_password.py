import argparse
from urllib.parse import urlsplit

from django.conf import settings

from accounts import actions
from accounts.models import User
from blindcheck.errors import BadInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("username")
    parser.add_argument("--url", help="the server's address (default: BLINDCHECK_URL, or where it last ran)")


def run(args: argparse.Namespace) -> int:
    user = User.objects.filter(username__iexact=args.username).first()
    if user is None:
        admins = ", ".join(User.objects.filter(is_admin=True).values_list("username", flat=True)) or "none yet"
        raise BadInput(f"Nobody is called {args.username}. The admins are: {admins}.")
    path = urlsplit(actions.reset_password(actor=None, user=user)).path
    print((args.url or settings.URL or _last_address()).rstrip("/") + path)
    return 0


def _last_address() -> str:
    noted = settings.ADDRESS_FILE.read_text() if settings.ADDRESS_FILE.exists() else ""
    return noted or "http://127.0.0.1:8000"
