"""One file, and the roles of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from blindcheck.records.words import listed
from blindcheck.tables import exports, names
from blindcheck.tables.inputs import FileInput, Input
from blindcheck.tables.options import Kind

# A role's column has the role's own name, but for these. None is a role that must be asked for.
DOCUMENTED: dict[tuple[Kind, str], str | None] = {
    ("labels", "human"): "label",
    ("verdicts", "judge"): "verdict",
    ("verdicts", "judge_name"): "judge",
    ("verdicts", "outcome"): None,
    ("verdicts", "confidence"): None,
}
HOLDS = {"human": "the people's labels", "judge": "the judge's verdicts", "id": "the items' ids"}
WIDEST_SUGGESTION = 12


@dataclass(frozen=True)
class Doubt:
    """A role that the user must settle."""

    role: str
    cause: str
    likely: Sequence[str] = ()  # The columns that would probably be right.


@dataclass
class Layout:
    kind: Kind
    source: Input
    roles: dict[str, list[str]] = field(default_factory=dict)
    export: exports.Export | None = None  # If set, `human` or `judge` names the export's scores and not columns.
    scores: list[str] = field(default_factory=list)  # The names of the export's scores, which are choices too.
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def is_our_output(self) -> bool:
        """Whether `blindcheck judge` wrote it."""
        ours = self.kind == "verdicts" and isinstance(self.source, FileInput)
        if not ours or "verdict" in self.source.top:
            return False
        by_question = self.source.head[0].get("questions")
        parts = list(by_question.values()) if isinstance(by_question, dict) else []
        return "verdicts" in self.source.top or any(isinstance(part, dict) and "verdicts" in part for part in parts)

    def free(self) -> list[str]:
        taken = {path for paths in self.roles.values() for path in paths}
        return [column for column in self.source.columns if column not in taken]

    def take(self, role: str, paths: Sequence[str], holds: str) -> None:
        self.roles[role] = list(paths)
        self.notes.append(f"{self.source.name}: {listed([repr(path) for path in paths])} taken as {holds}.")

    def named(self, wanted: Sequence[str]) -> str | None:
        """The first of the wanted columns that is there and has no role, however its name is spelt."""
        free = {names.squashed(column): column for column in self.free() if column in self.source.top}
        return next((free[name] for name in wanted if name in free), None)
