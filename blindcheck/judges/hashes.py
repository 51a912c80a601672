"""Comparing judges by their canonical forms."""

import hashlib
from collections.abc import Mapping
from typing import Any

import rfc8785


def hash_of(canonical: Mapping[str, Any]) -> str:
    return hashlib.sha256(rfc8785.dumps(dict(canonical))).hexdigest()


def changed_parts(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The settings in which two canonical forms differ, such as ["rubric"], and then the code's files that do."""
    parts = _differing(old, new)
    if "code" not in parts or not (old.get("code") and new.get("code")):
        return parts
    if _differing(old["code"], new["code"]) == ["digests"]:
        parts.remove("code")
    return parts + _differing(old["code"].get("digests", {}), new["code"].get("digests", {}))


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [name for name in {**new, **old} if rfc8785.dumps(old.get(name)) != rfc8785.dumps(new.get(name))]
