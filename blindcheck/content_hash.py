"""The hash by which a record names a file of items."""

import hashlib
from collections.abc import Iterable


def content_hash(rows: Iterable[str]) -> str:
    """Each row is as `files.dump` writes it, so that the file's name, encoding and spacing do not count."""
    digest = hashlib.sha256()
    for row in rows:
        digest.update(f"{row}\n".encode())
    return digest.hexdigest()
