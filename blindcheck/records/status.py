"""Does a record hold? Pages, the API, the gate, `verify` and `score` all answer from one `Status`.

A record cannot know what happened after it was signed. So a server's download also carries what the server knew at
that moment, signed and dated, under `signature.status`. The record's hash leaves out `signature`, so it stays the same.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

import rfc8785

from blindcheck.keys import has_signed, signing_key

MAX_AGE_DAYS = 90
FILE = "the file's signed status"
HOW_TO_CONFIRM = "Download the record again, or set BLINDCHECK_SERVER and BLINDCHECK_TOKEN to ask its server."


@dataclass(frozen=True, kw_only=True)
class Status:
    """What is known of a record from outside it."""

    intact: bool = True
    problems: Sequence[str] = ()  # Why it is not intact, as sentences, where that is known.
    changed: Sequence[str] | None = None  # The parts in which a judge file differs. None if none was given.
    moved: str = ""  # A sentence on why the judge no longer behaves as it did, such as a failed re-check.
    unconfirmed: str = ""  # A sentence on why nobody can say whether it has moved. Only a file can be unconfirmed.
    known_at: datetime | None = None  # When `moved` was known to be so.
    source: str = ""  # Who knew it.
    confirmed_on: date | None = None  # The date of the latest period in which a watch's labels bore the record out.

    @property
    def holds(self) -> bool:
        return self.intact and not (self.changed or self.moved or self.unconfirmed)


class Finding(NamedTuple):
    """What one source knows about a record's judge."""

    moved: str
    known_at: datetime
    source: str
    from_issuer: bool  # Only the server that made a record can vouch for it. Bad news counts from anyone.


class BadStatus(ValueError):
    """The status in a file was edited, or belongs to another record."""


def with_status(record: Mapping[str, Any], moved: str, now: datetime | None = None) -> dict[str, Any]:
    """The record as a server hands it out, in any format. `moved` is empty if nothing is known against the judge."""
    known_at = (now or datetime.now(UTC)).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    value = signing_key().sign(_signed_bytes(record, moved, known_at)).hex()
    status = {"moved": moved, "known_at": known_at, "value": value}
    return {**record, "signature": {**record["signature"], "status": status}}


def carried(record: Mapping[str, Any]) -> Finding | None:
    """The status that an intact record carries, if any. Raises BadStatus unless the record's own signer signed it."""
    signature = record["signature"]
    if "status" not in signature:
        return None
    with suppress(LookupError, TypeError, ValueError):
        status = signature["status"]
        moved, known_at = status["moved"], status["known_at"]
        if has_signed(signature["signer"], status["value"], _signed_bytes(record, moved, known_at)):
            return Finding(str(moved), datetime.fromisoformat(known_at).astimezone(UTC), FILE, True)
    raise BadStatus("Its status was changed after it was signed, or belongs to another record.")


def weigh(
    record: Mapping[str, Any], status: Status, findings: Sequence[Finding], max_age_days: float = MAX_AGE_DAYS
) -> Status:
    """Adds what the sources know to the status of an intact file."""
    if bad := [finding for finding in findings if finding.moved]:
        return _known_from(status, bad)
    vouching = [finding for finding in findings if finding.from_issuer]
    if not vouching:
        # The issuer is part of what is hashed, so cutting the status out of a file cannot hide that it had one.
        if record.get("issuer") == "server":
            return replace(
                status, unconfirmed=f"A server made this record, but its status is missing. {HOW_TO_CONFIRM}"
            )
        return status
    status = _known_from(status, vouching)
    if all(finding.source == FILE for finding in vouching):
        days = (datetime.now(UTC) - vouching[0].known_at).total_seconds() / 86_400
        if days > max_age_days:
            old = f"Its status, from {status.known_at:%Y-%m-%d}, is over {max_age_days:g} days old (--max-age)."
            return replace(status, unconfirmed=f"{old} {HOW_TO_CONFIRM}")
    return status


def _known_from(status: Status, findings: Sequence[Finding]) -> Status:
    newest = max(findings, key=lambda finding: finding.known_at)
    return replace(status, moved=newest.moved, known_at=newest.known_at, source=newest.source)


def _signed_bytes(record: Mapping[str, Any], moved: str, known_at: str) -> bytes:
    """The prefix keeps this signature apart from any other that the same key makes."""
    about = {"record_hash": record["hash"], "signer": record["signature"]["signer"]}
    return b"record status " + rfc8785.dumps(about | {"moved": moved, "known_at": known_at})
