"""Requests to a server, for the client and for commands: the token, retries, pages and errors."""

import json
import os
import time
import uuid
import weakref
from collections.abc import Iterator
from typing import Any

import httpx2
from pydantic import BaseModel

from blindcheck.errors import BadInput, Refused, UserError

CONNECT_SECONDS = 10
PAGE_SIZE = 1000
PAUSES = (0.25, 1.0, 2.0)  # Seconds before each retry.
UNAVAILABLE = (502, 503, 504)


class Unreachable(UserError):
    """The server did not answer, or has a fault of its own. The request itself may be sound."""


class Connection:
    """`named_by` is the argument, option or variable that gave the address, for messages."""

    def __init__(self, url: str, token: str | None, *, named_by: str, timeout: float) -> None:
        self.url, self.named_by = url.strip().rstrip("/"), named_by
        self.token_named_by = "BLINDCHECK_TOKEN" if token is None else "`token`"
        token = (os.environ.get("BLINDCHECK_TOKEN", "") if token is None else token).strip()
        if not (token and token.isascii() and token.isprintable()):
            raise BadInput(f"Set {self.token_named_by} to an API token from the server that {named_by} names.")
        if not self.url.startswith(("http://", "https://")):
            raise BadInput(f"{named_by} must be an address that starts with http:// or https://.")
        try:
            self.http = httpx2.Client(
                base_url=f"{self.url}/api/",
                headers={"Authorization": f"Bearer {token}"},
                timeout=httpx2.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
                follow_redirects=False,  # One would carry the token to an address that the user did not name.
            )
        except httpx2.InvalidURL as error:
            raise BadInput(f"{named_by} is not an address: {error}.") from None
        self.close = weakref.finalize(self, self.http.close)

    def get(self, path: str, **query: Any) -> Any:
        return self._json(self._send("GET", path, params=query))

    def pages(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every item of a list, once, even if a new one pushes the others down between two pages."""
        offset = 0
        seen: set[int] = set()
        while True:
            page = self.get(path, limit=PAGE_SIZE, offset=offset, **query)
            if not isinstance(page, dict) or "items" not in page:
                raise self.not_blindcheck()
            yield from (item for item in page["items"] if item["id"] not in seen)
            seen.update(item["id"] for item in page["items"])
            offset += len(page["items"])
            if offset >= page["count"] or not page["items"]:
                return

    def ask(self, path: str, body: Any) -> Any:
        """A POST that changes nothing."""
        return self._json(self._send("POST", path, body))

    def write(self, method: str, path: str, body: Any = None, **form: Any) -> Any:
        """Every retry has the same key, so the server does it once. `form` is an upload's `files` and `data`."""
        return self._json(self._send(method, path, body, key=uuid.uuid4().hex, **form))

    def download(self, path: str, **query: Any) -> bytes:
        return self._send("POST", path, params=query).content

    def not_blindcheck(self) -> BadInput:
        return BadInput(f"{self.url} did not answer as a Blindcheck server does. Check {self.named_by}.")

    def _send(self, method: str, path: str, body: Any = None, *, key: str = "", **options: Any) -> httpx2.Response:
        headers = {"Idempotency-Key": key} if key else {}
        if body is not None:
            headers["Content-Type"] = "application/json"
            options["content"] = _as_json(body)
        pauses = iter(PAUSES)
        while True:
            try:
                response = self.http.request(method, path, headers=headers, **options)
            except httpx2.RequestError as error:
                cause = str(error).rstrip(".") or type(error).__name__
                failure: UserError = Unreachable(f"Cannot reach {self.url}, which {self.named_by} names: {cause}.")
            else:
                if response.is_success:
                    return response
                failure = self._failure(response)
                if response.status_code not in UNAVAILABLE:
                    raise failure
            if (pause := next(pauses, None)) is None:
                raise failure
            time.sleep(pause)

    def _json(self, response: httpx2.Response) -> Any:
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise self.not_blindcheck() from None

    def _failure(self, response: httpx2.Response) -> UserError:
        status, detail = response.status_code, _detail(response)
        answered = f"{self.url} answered with the status {status}."
        if 300 <= status < 400:
            return BadInput(f"{answered} Redirects are not followed. Give {self.named_by} the address that it ends at.")
        if status == 401:
            return BadInput(f"{answered} Check {self.token_named_by}: it is wrong, or was revoked.")
        cure = f"Check {self.named_by}, and the server's log."
        if status >= 500:
            return Unreachable(f"{answered} {detail or cure}")
        if not detail:
            return BadInput(f"{answered} {cure}")
        return Refused(detail) if status in (403, 409) else BadInput(detail)


def _detail(response: httpx2.Response) -> str:
    """What a Blindcheck server says is wrong. Empty for any other answer, such as a proxy's."""
    try:
        return str(response.json()["detail"])
    except (ValueError, LookupError, TypeError):
        return ""


def _as_json(body: Any) -> str:
    try:
        return json.dumps(body, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise BadInput(f"This cannot be sent: {error}.") from None


def _plain(value: Any) -> Any:
    """For what JSON has no form of: a part of a design, such as Criteria, and NumPy's numbers and arrays."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r} is not a number, text, a list or a dict")
