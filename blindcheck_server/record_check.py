"""Does a record file hold? `gate`, `verify` and `score` all ask here.

Three sources may know that its judge has moved: the status in the file, this installation, and BLINDCHECK_SERVER.
"""

import argparse
import os
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib import import_module
from typing import Any

from blindcheck import keys
from blindcheck.errors import BadInput
from blindcheck.records import signing
from blindcheck.records.status import MAX_AGE_DAYS, BadStatus, Finding, Status, carried, weigh
from blindcheck.records.verify import load, verify
from blindcheck.records.words import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--signer", metavar="KEY", help="accept only a record file signed with this public key")
    parser.add_argument(
        "--max-age",
        type=float,
        metavar="DAYS",
        help=f"how old a downloaded record's status may be, when its server is not asked (default: {MAX_AGE_DAYS})",
    )


def check(
    args: argparse.Namespace, config: Mapping[str, Any] | None, *, store_is_open: bool = False
) -> tuple[dict[str, Any], Status]:
    """The record in `args.record`, and its status when held against a judge's canonical form, if one is given."""
    max_age = MAX_AGE_DAYS if args.max_age is None else args.max_age
    if not max_age >= 0:
        raise BadInput(f"--max-age must be 0 days or more, not {max_age:g}.")
    record = load(args.record)
    checked = verify(record, config, args.signer)
    if not checked.intact:
        return record, Status(intact=False, problems=checked.problems)
    try:
        findings = [carried(record)]
    except BadStatus as error:
        return record, Status(intact=False, problems=[str(error)])
    if record["config_hash"]:
        if store_is_open or _open_installation():
            findings.append(_ask_installation(record))
        if server := os.environ.get("BLINDCHECK_SERVER", "").strip():
            findings.append(_ask_server(server, record))
    return record, weigh(record, Status(changed=checked.changed), list(filter(None, findings)), max_age)


def _open_installation() -> bool:
    """Whether this machine has an installation to ask. Django is slow to load, so it is loaded only then."""
    if not (keys.is_installed() or os.environ.get("BLINDCHECK_JUDGE_DATABASE_URL")):
        return False
    settings = import_module("django.conf").settings
    if not settings.configured:
        # The settings would make this key if it were missing. Nothing is signed with it here.
        os.environ[keys.variable("secret")] = secrets.token_urlsafe(keys.MIN_SECRET_LENGTH)
        import_module("django").setup()
    return not settings.ANNOTATORS_ONLY


def _ask_installation(record: Record) -> Finding | None:
    moved = import_module("blindcheck_server.installed_status").moved(record)
    if moved is None:
        return None
    has_key = os.environ.get(keys.variable("master"), "").strip() or keys.path("master").exists()
    is_issuer = bool(has_key) and signing.own_signer() == record["signature"]["signer"]
    return Finding(moved, datetime.now(UTC), "this installation", is_issuer)


def _ask_server(server: str, record: Record) -> Finding:
    def read(answer: Any) -> Finding:
        if not isinstance(answer["moved"], str):
            raise TypeError
        return Finding(
            answer["moved"], datetime.now(UTC), server, answer.get("signer") == record["signature"]["signer"]
        )

    body = {"record_hash": record["hash"], "config_hash": record["config_hash"], "validated_at": record["validated_at"]}
    remote = import_module("blindcheck_server.remote")  # Its HTTP client is slow to load, and most checks need none.
    return remote.ask(server, "status", body, read=read, named_by="BLINDCHECK_SERVER")
