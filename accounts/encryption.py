"""Encrypts under a secret that only the client holds. Neither the database nor the server's keys can open it."""

import base64
import json
import zlib
from typing import Any

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def digest(secret: str) -> str:
    """What to look the row up by."""
    return salted_hmac("look-up", secret, algorithm="sha256").hexdigest()


def encrypt(secret: str, value: dict[str, Any]) -> str:
    return _cipher(secret).encrypt(zlib.compress(json.dumps(value).encode())).decode()


def decrypt(secret: str, text: str) -> dict[str, Any]:
    return json.loads(zlib.decompress(_cipher(secret).decrypt(text)))


def _cipher(secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("encryption", secret, algorithm="sha256").digest()))
