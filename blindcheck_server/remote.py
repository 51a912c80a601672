"""A command's questions to a running server, with the token in BLINDCHECK_TOKEN."""

import json
import os
from collections.abc import Callable, Mapping
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from blindcheck.errors import BadInput
from blindcheck.report.terminal import printable

TIMEOUT_SECONDS = 60
MAX_ANSWER_BYTES = 1_000_000
T = TypeVar("T")


class NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the token to an address that the user did not name."""

    def redirect_request(self, *args: Any) -> None:
        return None


def ask(server: str, route: str, body: Mapping[str, Any], *, read: Callable[[Any], T], named_by: str) -> T:
    """`read` takes the JSON answer apart. `named_by` is the option or variable that gave the address, for messages."""
    token = os.environ.get("BLINDCHECK_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise BadInput(f"Set BLINDCHECK_TOKEN to an API token from the server that {named_by} names.")
    if not server.startswith(("http://", "https://")):
        raise BadInput(f"{named_by} must be an address that starts with http:// or https://.")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        request = Request(f"{server.rstrip('/')}/api/{route}", json.dumps(body).encode(), headers)
        with build_opener(NoRedirects).open(request, timeout=TIMEOUT_SECONDS) as response:
            return read(json.loads(response.read(MAX_ANSWER_BYTES)))
    except HTTPError as error:
        if error.code == 400 and (detail := _detail(error)):
            raise BadInput(f"{server} refused the request: {detail}") from error
        cure = "Check BLINDCHECK_TOKEN." if error.code in (401, 403) else f"Check {named_by}, and the server's log."
        if error.code in (403, 404) and (project_id := body.get("project_id")) is not None:
            cure = f"Check {named_by}, and that the token's owner is a lead or reviewer in project {project_id}."
        raise BadInput(f"{server} answered with the status {error.code}. {cure}") from error
    except (OSError, HTTPException) as error:
        raise BadInput(f"Cannot reach {server}, which {named_by} names: {getattr(error, 'reason', error)}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(f"{server} did not answer as a Blindcheck server does. Check {named_by}.") from error


def _detail(error: HTTPError) -> str:
    """What a Blindcheck server says is wrong, such as a question's name. Empty for any other answer."""
    try:
        return printable(json.loads(error.read(MAX_ANSWER_BYTES))["detail"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
        return ""
