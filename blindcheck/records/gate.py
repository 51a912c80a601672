"""May a pipeline rely on this judge? One decision for the command and for the server."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from blindcheck.records import whole, words
from blindcheck.records.markdown import bullets, table, text
from blindcheck.records.model import has_several
from blindcheck.records.status import Status
from blindcheck.records.words import Record

EXIT_CODES = {"passed": 0, "inconclusive": 3}
# Programs read these. People are told "undecided", and each figure's plain name.
CHECK_RESULTS = words.RESULTS | {"inconclusive": "inconclusive"}
CHECK_NAMES = {
    "kappa": "Kappa",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "swap": "Swap inconsistency",
    "ceiling": "Gap to the human ceiling",
    "segments": "Failing segments",
}
TOLD_AS = {name: words.NAMES[figure].capitalize() for figure, name in CHECK_NAMES.items()}


@dataclass(frozen=True)
class Decision:
    """`result` is passed, no_record, altered, void, stale, no_criteria, not_met, tuned or inconclusive."""

    result: str
    reason: str
    notes: Sequence[str] = ()
    judge: str | None = None
    record_hash: str | None = None
    # Each has a name, measured, bound and result, in words. In a record of several questions, also a question.
    checks: Sequence[Mapping[str, str]] = ()

    @property
    def exit_code(self) -> int:
        return EXIT_CODES.get(self.result, 1)

    @property
    def headline(self) -> str:
        return {0: "Passed", 3: "Undecided"}.get(self.exit_code, "Refused")

    @property
    def table(self) -> list[tuple[str, str, str, str]]:
        """The checks as people are told them: the figure, what was measured, the criterion and the result."""
        return [
            (
                (f"{check['question']}: " if check.get("question") else "") + TOLD_AS.get(check["name"], check["name"]),
                check["measured"],
                check["bound"],
                words.RESULTS.get(check["result"], check["result"]),
            )
            for check in self.checks
        ]

    @property
    def lines(self) -> list[str]:
        checks = ["  {}: {}, must be {}: {}".format(*row) for row in self.table]
        return [f"{self.headline}. {self.reason}", *checks, *self.notes]

    @classmethod
    def from_dict(cls, answer: Mapping[str, Any]) -> "Decision":
        return cls(**{field.name: answer[field.name] for field in fields(cls)})

    def to_dict(self) -> dict[str, Any]:
        """What the server answers."""
        return asdict(self) | {"passed": self.exit_code == 0, "exit_code": self.exit_code}


NO_RECORD = Decision("no_record", "No record holds for this judge. Validate it first.")
FAILURE_DELETED = Decision(
    "no_record", "This judge's latest record was not met, and has been deleted. Validate it again on fresh items."
)
NO_CRITERIA = "no_criteria", "The record has no criteria, so there is nothing to pass. Validate again with some."
TUNED = "tuned", "The judge was chosen with the help of these labels. Confirm it on fresh items."


def gate(record: Record, status: Status, questions: Iterable[str] | None = None) -> Decision:
    """Needs none of the record's rows. The caller has checked it against the judge, and says so in `status`.

    With `questions`, only those decide. Raises BadInput if the record lacks one of them.
    """
    if status.changed is None and status.intact:
        raise ValueError("The gate must be told which parts of the judge have changed, even if none has.")
    if not status.intact:
        return Decision("altered", words.why_not(record, status))
    # A record of another judge may well lack this judge's questions, and is refused for being of another judge.
    questions = list(questions or ())
    parts = whole.parts(record, None if status.changed else questions)
    several = has_several(record)
    shown = {**record, "questions": parts} if several else next(iter(parts.values()))
    if not status.holds:
        result, reason = "void" if status.changed else "stale", words.why_not(record, status)
    elif not questions and (lacking := whole.unmeasured(record)):
        cure = "Validate them too, or name the questions that you rely on with --question."
        result, reason = "no_record", f"The record lacks some of the judge's questions: {whole.named(lacking)}. {cure}"
    else:
        result, reason = _decide_several(parts, record) if several else _decide(shown)
    checks = [
        ({"question": name} if several else {}) | _check(part, check)
        for name, part in parts.items()
        if part["criteria"] and not status.changed
        for check in part["criteria"]["checks"]
    ]
    thin = whole.having(parts, "provisional")
    notes = [f"Provisional: “{name}” needs {words.missing_labels(part)}." for name, part in thin.items()]
    return Decision(result, reason, notes + words.notes(shown, status), record["judge"], record["hash"], checks)


def markdown(decision: Decision) -> str:
    """A summary for a pull request."""
    blocks = [f"### Blindcheck gate: {decision.headline.lower()}", text(decision.reason)]
    if decision.checks:
        blocks.append(table(["Figure", "Measured", "Criterion", "Result"], decision.table))
    if decision.notes:
        blocks.append(bullets(decision.notes))
    if decision.record_hash:
        blocks.append(text(f"Judge {decision.judge}, record {decision.record_hash[:12]}."))
    return "\n\n".join(blocks) + "\n"


def _decide(record: Record) -> tuple[str, str]:
    criteria = record["criteria"]
    if not criteria:
        return NO_CRITERIA
    if criteria["result"] == "not_met":
        return "not_met", f"The criteria were not met on {words.with_result(criteria, 'not_met')}."
    if record["tuned"]:
        return TUNED
    if criteria["result"] == "inconclusive":
        open_checks = words.with_result(criteria, "inconclusive")
        return "inconclusive", f"The labels do not settle {open_checks}. {words.what_would_settle(record, criteria)}"
    return "passed", f"The record holds for this judge, and its criteria were met.{_hidden([record])}"


def _decide_several(parts: whole.Parts, record: Record) -> tuple[str, str]:
    if not record["criteria"]:
        return NO_CRITERIA
    if unmet := whole.having(parts, "not_met"):
        faults = [f"“{name}” ({words.with_result(part['criteria'], 'not_met')})" for name, part in unmet.items()]
        return "not_met", f"The criteria were not met on {words.listed(faults)}."
    if unset := whole.having(parts, "no_criteria"):
        return "no_criteria", f"No criteria were set for {whole.named(unset)}. Name the others with --question."
    if any(part["tuned"] for part in parts.values()):
        return TUNED
    if sentences := whole.still_open(parts):
        return "inconclusive", " ".join([*sentences, whole.what_would_settle(parts)]).strip()
    total = len(record["questions"])
    on = f"all {total} questions" if len(parts) == total else f"{whole.named(parts)}, of its {total} questions"
    return "passed", f"The record holds for this judge, and its criteria were met on {on}.{_hidden(parts.values())}"


def _hidden(parts: Iterable[Record]) -> str:
    return " But a segment clearly fails, and no criterion forbids that." if any(map(words.failing, parts)) else ""


def _check(record: Record, check: Mapping[str, Any]) -> dict[str, str]:
    figure, measured = check["figure"], "not measured"
    if figure and figure["lower"] is not None:
        show = words.number if check["name"] in ("kappa", "ceiling") else words.percent
        estimate, lower, upper = (show(figure[key], 3 if show is words.number else 1) for key in words.PARTS)
        measured = f"{estimate} ({lower} to {upper})"
    name = CHECK_NAMES[check["name"]]
    if check["name"] == "segments":
        measured = words.failing_count(record)
    return {"name": name, "measured": measured, "bound": words.bound(check), "result": CHECK_RESULTS[check["result"]]}
