"""Encrypts under a secret that only the client holds. Neither the database nor the server's keys can open it."""

import json
import zlib
from typing import Any

from django.utils.crypto import salted_hmac

from blindcheck import keys


def digest(secret: str) -> str:
    """What to look the row up by."""
    return salted_hmac("look-up", secret, algorithm="sha256").hexdigest()


def encrypt(secret: str, value: dict[str, Any]) -> str:
    return keys.cipher(_key(secret)).encrypt(zlib.compress(json.dumps(value).encode())).decode()


def decrypt(secret: str, text: str) -> dict[str, Any]:
    return json.loads(zlib.decompress(keys.cipher(_key(secret)).decrypt(text)))


def _key(secret: str) -> bytes:
    return salted_hmac("encryption", secret, algorithm="sha256").digest()
