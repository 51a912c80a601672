"""Is a record intact, and does it hold for a judge?"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blindcheck import judges as judges
from blindcheck.errors import BadInput
from blindcheck.files.values import without_repeats
from blindcheck.records import formats, signing
from blindcheck.records.words import listed

MAX_FILE_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Verification:
    problems: Sequence[str]  # Why the record is not intact, as sentences.
    changed: Sequence[str] | None  # The parts in which the given judge differs. None if no judge was given.
    signer: str

    @property
    def intact(self) -> bool:
        return not self.problems

    @property
    def holds(self) -> bool:
        return self.intact and not self.changed


def verify(
    record: Mapping[str, Any], config: Mapping[str, Any] | None = None, signer: str | None = None
) -> Verification:
    """`config` is a judge's canonical form, and `signer` the only public key to accept."""
    try:
        problems = list(_problems(record, signer))
        changed = None if config is None or problems else changed_parts(record, config)
        return Verification(problems, changed, record["signature"]["signer"])
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return Verification(["Parts of it are missing or malformed."], None, "")


def changed_parts(record: Mapping[str, Any], config: Mapping[str, Any]) -> list[str]:
    """The names of the settings in which a judge differs from the record's. Needs none of the record's rows."""
    if record["config_hash"] == judges.hash_of(config):
        return []
    return (record["config"] and judges.changed_parts(record["config"], config)) or ["configuration"]


def load(path: str | Path) -> dict[str, Any]:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is larger than a record can be ({MAX_FILE_BYTES:,} bytes).")
        content = Path(path).read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read the record {path}: {error.strerror}.") from error
    try:
        record = json.loads(content, object_pairs_hook=without_repeats)  # The hash must cover what a reader sees.
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not a record: it is not valid JSON ({error}).") from error
    if not isinstance(record, dict) or "format" not in record or not {"kappa", "questions"} & set(record):
        raise BadInput(f"{path} is not a record. Download one from a report, or write one with `validate -o`.")
    return record


def _problems(record: Mapping[str, Any], signer: str | None) -> Iterator[str]:
    if signing.hash_of(record) != record["hash"]:
        yield "Its contents do not match its hash, so it was changed after it was signed."
    if not signing.is_signed(record):
        yield "Its signature does not match its hash and signer."
    if signer is not None and signer.strip().lower() != record["signature"]["signer"]:
        yield "It was signed by another key than the one that you named."
    if record["format"] not in formats.CHECKERS:
        yield f"It is in format {record['format']!r}, which this version cannot check. Upgrade Blindcheck."
    elif wrong := formats.wrong_figures(record):
        yield f"Its rows do not give the figures under {listed(wrong)}."
