"""A record's hash and signature."""

import hashlib
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import rfc8785

from blindcheck.keys import has_signed, signing_key

ALGORITHM = "Ed25519"


def sealed(body: Mapping[str, Any]) -> dict[str, Any]:
    key, digest = signing_key(), hash_of(body)
    signature = {"algorithm": ALGORITHM, "signer": own_signer(), "value": key.sign(digest.encode()).hex()}
    return {**body, "hash": digest, "signature": signature}


def own_signer() -> str:
    """This installation's public key, as records name it."""
    return signing_key().public_key().public_bytes_raw().hex()


def hash_of(record: Mapping[str, Any]) -> str:
    body = {key: value for key, value in record.items() if key not in ("hash", "signature")}
    return hashlib.sha256(canonical(body)).hexdigest()


def is_signed(record: Mapping[str, Any]) -> bool:
    """Whether the key that the record names has signed the hash that it gives."""
    signature = record["signature"]
    is_genuine = has_signed(signature["signer"], signature["value"], record["hash"].encode())
    return is_genuine and signature["algorithm"] == ALGORITHM


def canonical(value: Any) -> bytes:
    """RFC 8785. `json` writes the same bytes as the library for a column with no fraction, and is much faster.

    The library alone would double the time to build a large record. A property test holds the two to the same bytes.
    """
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16be"))
        return b"{%b}" % b",".join(b"%b:%b" % (_scalar(key), canonical(value[key])) for key in keys)
    if not isinstance(value, list):
        return _scalar(value)
    if set(map(type, value)) <= {str, int, bool, type(None)}:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
    return b"[%b]" % b",".join(map(canonical, value))


_scalar = lru_cache(maxsize=1024, typed=True)(rfc8785.dumps)
