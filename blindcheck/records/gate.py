"""May a pipeline rely on this judge? One decision for the command and for the server."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from blindcheck.records import words
from blindcheck.records.formats import current
from blindcheck.records.status import Status
from blindcheck.records.words import Record

EXIT_CODES = {"passed": 0, "inconclusive": 3}


@dataclass(frozen=True)
class Decision:
    """`result` is passed, no_record, altered, void, stale, no_criteria, not_met, tuned or inconclusive."""

    result: str
    reason: str
    notes: Sequence[str] = ()
    judge: str | None = None
    record_hash: str | None = None
    checks: Sequence[Mapping[str, str]] = ()  # Each has a name, measured, bound and result, in words.

    @property
    def exit_code(self) -> int:
        return EXIT_CODES.get(self.result, 1)

    @property
    def headline(self) -> str:
        return {0: "Passed", 3: "Undecided"}.get(self.exit_code, "Refused")

    def to_dict(self) -> dict[str, Any]:
        """What the server answers."""
        return asdict(self) | {"passed": self.exit_code == 0, "exit_code": self.exit_code}


NO_RECORD = Decision("no_record", "No record holds for this judge. Validate it first.")


def gate(record: Record, status: Status) -> Decision:
    """Needs none of the record's rows. The caller has checked it against the judge, and says so in `status`."""
    if status.changed is None and status.intact:
        raise ValueError("The gate must be told which parts of the judge have changed, even if none has.")
    if not status.intact:
        return Decision("altered", words.why_not(record, status))
    record = current(record)
    result, reason = _decide(record, status)
    checks = [_check(record, check) for check in record["criteria"]["checks"]] if record["criteria"] else []
    notes = words.notes(record, status)
    return Decision(result, reason, notes, record["judge"], record["hash"], [] if status.changed else checks)


def markdown(decision: Decision) -> str:
    """A summary for a pull request."""
    blocks = [f"### Blindcheck gate: {decision.headline.lower()}", _text(decision.reason)]
    if decision.checks:
        table = [["Figure", "Measured", "Criterion", "Result"], ["---"] * 4]
        table += [[_text(check[key]) for key in ("name", "measured", "bound", "result")] for check in decision.checks]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in table))
    if decision.notes:
        blocks.append("\n".join(f"- {_text(note)}" for note in decision.notes))
    if decision.record_hash:
        blocks.append(_text(f"Judge {decision.judge}, record {decision.record_hash[:12]}."))
    return "\n\n".join(blocks) + "\n"


def _decide(record: Record, status: Status) -> tuple[str, str]:
    criteria = record["criteria"]
    if status.changed:
        return "void", words.why_not(record, status)
    if not status.holds:
        return "stale", words.why_not(record, status)
    if not criteria:
        return "no_criteria", "The record has no criteria, so there is nothing to pass. Validate again with some."
    if criteria["result"] == "not_met":
        return "not_met", f"The criteria were not met on {words.with_result(criteria, 'not_met')}."
    if record["tuned"]:
        return "tuned", "The judge was tuned on these labels. Confirm it on fresh items."
    if criteria["result"] == "inconclusive":
        open_checks = words.with_result(criteria, "inconclusive")
        return "inconclusive", f"The labels do not settle {open_checks}. {words.what_would_settle(record, criteria)}"
    hidden = " But a segment clearly fails, and no criterion forbids that." if words.failing(record) else ""
    return "passed", f"The record holds for this judge, and its criteria were met.{hidden}"


def _check(record: Record, check: Mapping[str, Any]) -> dict[str, str]:
    figure, measured = check["figure"], "not measured"
    if figure and figure["lower"] is not None:
        show = words.number if check["name"] in ("kappa", "ceiling") else words.percent
        estimate, lower, upper = (show(figure[key], 3 if show is words.number else 1) for key in words.PARTS)
        measured = f"{estimate} ({lower} to {upper})"
    name = words.NAMES[check["name"]].removeprefix("the ").capitalize()
    if check["name"] == "segments":
        name, measured = "Failing segments", words.failing_count(record)
    return {"name": name, "measured": measured, "bound": words.bound(check), "result": words.RESULTS[check["result"]]}


def _text(text: str) -> str:
    """One line in which nothing is markup, a link or a mention."""
    escaped = re.sub(r"([\\`*_\[\]<>|&#~$!])", r"\\\1", " ".join(text.split()))
    return re.sub(r"@|://|\bwww\.", lambda found: f"{found[0][0]}\N{ZERO WIDTH SPACE}{found[0][1:]}", escaped)
