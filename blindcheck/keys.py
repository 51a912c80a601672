"""The data folder and the installation's two secrets. Needs no Django, so records can be signed without it."""

import base64
import hmac
import os
import secrets
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from platformdirs import user_data_path

from blindcheck.atomic_write import replacing
from blindcheck.errors import BadInput

# It is imported where it is used: it takes 7 MB in each of the server's processes, and importing items never needs it.
if TYPE_CHECKING:
    from cryptography.fernet import Fernet
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

NAMES = ("secret", "master")
MIN_SECRET_LENGTH = 50
INSTALLED_MARK = "installed"


def data_dir() -> Path:
    folder = _data_path()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def is_installed() -> bool:
    """Whether the data folder holds an installation. Asking makes nothing."""
    return (_data_path() / INSTALLED_MARK).exists()


def variable(name: str) -> str:
    return f"BLINDCHECK_{name.upper()}_KEY"


def path(name: str) -> Path:
    return data_dir() / f"{name}.key"


def installed_mark() -> Path:
    """Made once the keys and both databases are. From then on, a part that is missing was lost and is not made anew."""
    return data_dir() / INSTALLED_MARK


def secret(name: str) -> str:
    """`secret` signs sessions; `master` signs records and encrypts endpoint keys. Each is made on first use."""
    value, source = os.environ.get(variable(name), "").strip(), variable(name)
    if not value:
        if not path(name).exists():
            _make(name)
        value, source = path(name).read_text().strip(), f"The key in {path(name)}"
    if len(value) < MIN_SECRET_LENGTH:
        raise BadInput(f"{source} must be at least {MIN_SECRET_LENGTH} random characters.")
    return value


def store_secret(name: str, value: str) -> None:
    with replacing(path(name)) as file:
        file.write(value.encode())


def signing_key() -> "Ed25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(_derive(b"records"))


def has_signed(signer: str, signature: str, message: bytes) -> bool:
    """The signer's public key and the signature are in hexadecimal."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer)).verify(bytes.fromhex(signature), message)
    except (InvalidSignature, ValueError):
        return False
    return True


def cipher(key: bytes | None = None) -> "Fernet":
    """With a key of 32 bytes, or else with the one for endpoints' keys."""
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(key or _derive(b"endpoint keys")))


def _data_path() -> Path:
    return Path(os.environ.get("BLINDCHECK_DATA_DIR") or user_data_path("blindcheck")).expanduser().absolute()


def _make(name: str) -> None:
    with FileLock(data_dir() / "keys.lock", mode=0o600):
        if path(name).exists():
            return
        # Not even `restore` starts without a secret key, so a lost one is made anew, and refused by the database.
        if name == "master" and installed_mark().exists():
            raise BadInput(
                f"The master key is missing: there is no {path(name)}, and {variable(name)} is not set. Put it back, "
                "or run `blindcheck restore --replace FILE`. To go on with a new key, which voids the stored records "
                f"and endpoint keys, write {MIN_SECRET_LENGTH} random characters to that file."
            )
        store_secret(name, secrets.token_urlsafe(48))


def _derive(purpose: bytes) -> bytes:
    return hmac.digest(secret("master").encode(), purpose, "sha256")
