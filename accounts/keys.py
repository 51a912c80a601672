"""The data folder and the installation's two secrets. Needs no Django, so records can be signed without it."""

import base64
import hmac
import os
import secrets
from pathlib import Path

from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from filelock import FileLock
from platformdirs import user_data_path

from accounts.errors import BadInput

NAMES = ("secret", "master")
MIN_SECRET_LENGTH = 50


def data_dir() -> Path:
    folder = Path(os.environ.get("BLINDCHECK_DATA_DIR") or user_data_path("blindcheck")).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def variable(name: str) -> str:
    return f"BLINDCHECK_{name.upper()}_KEY"


def secret(name: str) -> str:
    """`secret` signs sessions; `master` signs records and encrypts endpoint keys. Each is made on first use."""
    if given := os.environ.get(variable(name), "").strip():
        if len(given) < MIN_SECRET_LENGTH:
            raise BadInput(f"{variable(name)} must be at least {MIN_SECRET_LENGTH} random characters.")
        return given
    path = data_dir() / f"{name}.key"
    if not path.exists():
        with FileLock(data_dir() / "keys.lock", mode=0o600):
            if not path.exists():
                store_secret(name, secrets.token_urlsafe(48))
    return path.read_text().strip()


def store_secret(name: str, value: str) -> None:
    draft = data_dir() / f"{name}.key.new"
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(value)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(draft.with_suffix(""))


def signing_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(_derive(b"records"))


def cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derive(b"endpoint keys")))


def _derive(purpose: bytes) -> bytes:
    return hmac.digest(secret("master").encode(), purpose, "sha256")
