"""Is a record intact, and does it hold for a judge?"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blindcheck import judges as judges
from blindcheck.errors import BadInput
from blindcheck.files.values import without_repeats
from blindcheck.records import figures, signing
from blindcheck.records.build import FORMAT
from blindcheck.records.rows import Rows
from blindcheck.records.words import listed
from blindcheck.stats.criteria import Criteria
from blindcheck.stats.intervals import Draws

MAX_FILE_BYTES = 1_000_000_000
# Random streams differ between NumPy versions, so what rests on them is held by the signature alone.
DRAWN = {"lower", "upper", "sens_halfwidth", "kappa_se", "reading"}
ADVICE = {"reason", "items_needed"}  # A later version may word or estimate these better.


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


def void_because(record: Mapping[str, Any], changed: Sequence[str]) -> str:
    if not record["config_hash"]:
        return "The record names no judge, so it cannot hold for one. Validate again with --judge."
    return f"The record is void for this judge: its {listed(changed)} changed. Validate it again."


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
    if not isinstance(record, dict) or not {"format", "kappa"} <= set(record):
        raise BadInput(f"{path} is not a record. Download one from a report, or write one with `validate -o`.")
    return record


def _problems(record: Mapping[str, Any], signer: str | None) -> Iterator[str]:
    if signing.hash_of(record) != record["hash"]:
        yield "Its contents do not match its hash, so it was changed after it was signed."
    if not signing.is_signed(record):
        yield "Its signature does not match its hash and signer."
    if signer is not None and signer.strip().lower() != record["signature"]["signer"]:
        yield "It was signed by another key than the one that you named."
    if record["format"] != FORMAT:
        yield f"It is in format {record['format']!r}, which this version cannot check. Upgrade Blindcheck."
        return
    recomputed = figures.measure(record, Rows(record), Draws(count=2))
    if record["criteria"]:
        recomputed["criteria"] = figures.decide(record, Criteria(**record["criteria"]["bounds"]))
    if wrong := [name for name, value in recomputed.items() if not _same(record[name], value, name)]:
        yield f"Its rows do not give the figures under {listed(wrong)}."


def _same(written: Any, recomputed: Any, key: str) -> bool:
    if key in DRAWN or key in ADVICE:
        return True
    if isinstance(recomputed, dict):
        return isinstance(written, dict) and all(_same(written.get(k), value, k) for k, value in recomputed.items())
    if isinstance(recomputed, list):
        alike = isinstance(written, list) and len(written) == len(recomputed)
        return alike and all(_same(a, b, key) for a, b in zip(written, recomputed, strict=True))
    if isinstance(recomputed, float) and isinstance(written, int | float):
        return math.isclose(written, recomputed, abs_tol=1e-9)
    return bool(written == recomputed)
