"""An endpoint's key and headers: their form, their storage, and keeping them out of what an endpoint sends back."""

import os
import re
from collections.abc import Iterable

from blindcheck import keys
from blindcheck.errors import BadInput

MAX_LENGTH = 8000
_HEADER = re.compile(r"([A-Za-z0-9][A-Za-z0-9_.-]*)[ \t]*:[ \t]*([!-~][ -~]*)")
_OUR_HEADERS = {"host", "connection", "content-length", "content-type", "content-encoding", "transfer-encoding"}


def checked_key(key: str) -> str:
    if not (key.isascii() and key.isprintable()) or " " in key or len(key) > MAX_LENGTH:
        raise BadInput("The key holds a space or another character that no key has. Copy it again.")
    return key


def parse_headers(text: str) -> dict[str, str]:
    """From lines of `Name: value`, with the names in lower case. An error never quotes a line, which may be secret."""
    if len(text) > MAX_LENGTH:
        raise BadInput(f"The headers may be at most {MAX_LENGTH:,} characters.")
    headers = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        found = _HEADER.fullmatch(line.strip())
        if found is None:
            raise BadInput(f"Line {number} of the headers must be a name, a colon and a value, in ASCII.")
        name = found[1].lower()
        if name in _OUR_HEADERS:
            raise BadInput(f"The header {found[1]} is set by Blindcheck. Remove it.")
        if name in headers:
            raise BadInput(f"Line {number} of the headers repeats an earlier line's name.")
        headers[name] = found[2]
    return headers


def encrypt(secret: str) -> str:
    return keys.cipher().encrypt(secret.encode()).decode() if secret else ""


def read(encrypted: str, variable: str, what: str) -> str:
    """A secret in clear, from the environment variable if one is named."""
    if variable:
        secret = os.environ.get(variable, "").strip()
        if not secret:
            raise BadInput(f"The environment variable {variable} is not set. Set it to the endpoint's {what}.")
        return secret
    from cryptography.fernet import InvalidToken  # See blindcheck.keys.

    try:
        return keys.cipher().decrypt(encrypted.encode()).decode() if encrypted else ""
    except InvalidToken:
        raise BadInput(f"The master key has changed since the endpoint was saved. Enter its {what} again.") from None


def hide(text: str, secrets: Iterable[str]) -> str:
    """Some endpoints echo what they were sent."""
    for secret in secrets:
        if len(secret) >= 8:
            text = text.replace(secret, "[key]").replace(secret.replace("/", "\\/"), "[key]")
        elif len(secret) >= 4:  # Anything shorter is a placeholder, and would match ordinary words.
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[key]", text)
    return text
