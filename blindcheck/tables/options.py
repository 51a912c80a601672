"""What the user gives. The command, Python, the page and the API all fill these two classes."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from blindcheck.errors import BadInput
from blindcheck.files import Table
from blindcheck.judges import JudgeConfig
from blindcheck.records.evidence import Criteria, Method

if TYPE_CHECKING:
    from pandas import DataFrame

# A Table is a path with the user's own name for the file, as an upload needs.
Data: TypeAlias = "str | os.PathLike[str] | Table | DataFrame | Sequence[Mapping[str, Any]] | Mapping[str, Any]"
Value: TypeAlias = str | int | float | bool
Values: TypeAlias = Value | Iterable[Value]
Kind: TypeAlias = Literal["table", "labels", "verdicts", "items"]

_SAMPLING = ("stratum", "inclusion_prob", "stratum_judged")
_OF_A_JUDGE = ("consistent", "outcome", "confidence", "config_hash", "tuned")
ROLES: dict[Kind, tuple[str, ...]] = {
    "table": ("id", "human", "judge", "rater", "question", "certifies", *_OF_A_JUDGE, *_SAMPLING),
    "labels": ("id", "human", "rater", "question", "certifies", *_SAMPLING),
    "verdicts": ("id", "judge", "judge_name", "question", "order", "draw", "reason", *_OF_A_JUDGE),
    "items": ("id", *_SAMPLING),
}
SEVERAL = ("human", "judge")  # These roles may have a column for each rater or judge.
NO_CLUSTERS = "none"


@dataclass(frozen=True, kw_only=True)
class Files:
    """A `table`, or `labels` with any number of `verdicts`. Beside `labels`, a `table` is a file of verdicts."""

    table: "Data | None" = None
    labels: "Data | None" = None
    verdicts: "Sequence[Data]" = ()
    items: "Data | None" = None


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to read the files. `blindcheck.validate` documents each field under the same name."""

    config: JudgeConfig | None = None  # The judge file.
    judge_name: str | None = None
    question: Sequence[str] = ()  # Those to measure. If it is empty, all are.
    # Paths by role. `labels.id` is the role in that file alone, and no paths means that no column has the role.
    column: Mapping[str, Sequence[str]] = field(default_factory=dict)
    positive: Values | None = None
    grades: Values | None = None
    scale: Values | None = None
    threshold: float | None = None
    read_as: Mapping[str, str] = field(default_factory=dict)  # A value, and the one that it stands for or "".
    verdicts_by: Literal["candidate", "position"] | None = None
    group_by: Sequence[str] = ()
    cluster: str | None = None  # None looks for the usual columns.
    title: str | None = None
    criteria: Criteria = field(default_factory=Criteria)
    method: Method = field(default_factory=Method)

    def __post_init__(self) -> None:
        every_role = dict.fromkeys(role for roles in ROLES.values() for role in roles)
        scoped = {f"{kind}.{role}" for kind, roles in ROLES.items() for role in roles}
        for role, paths in self.column.items():
            if role not in every_role and role not in scoped:
                raise BadInput(f"--column names the role {role!r}. The roles are {', '.join(every_role)}.")
            if len(paths) > 1 and role.rpartition(".")[2] not in SEVERAL:
                raise BadInput(
                    f"--column gives {role!r} twice. If the files differ, name each: labels.id=A and verdicts.id=B."
                )
            if len(set(paths)) < len(paths):
                raise BadInput(f"--column gives {role!r} the same column twice.")
        if self.threshold is not None and not abs(self.threshold) < float("inf"):
            raise BadInput("--threshold must be a number.")
        if self.verdicts_by not in (None, "candidate", "position"):
            raise BadInput("--verdicts-by is either candidate or position.")
        if self.criteria.no_failing_segment and not self.group_by:
            raise BadInput("--no-failing-segment needs segments. Name their column with --group-by.")

    def paths(self, kind: Kind, role: str) -> Sequence[str] | None:
        """The columns that the user gave this role in a file of this kind, or None if they did not say."""
        return self.column.get(f"{kind}.{role}", self.column.get(role))


class Unclear(BadInput):
    """The files can be read in more than one way. `likely` are the options that would probably work.

    Each is a pair such as ("column", "human=my_verdict") or ("threshold", "0.5").
    """

    def __init__(self, cause: str, *likely: tuple[str, str]) -> None:
        self.cause, self.likely = cause, likely
        super().__init__(f"{cause} This would probably work: {shlex.join(self.flags)}" if likely else cause)

    @property
    def flags(self) -> list[str]:
        return [word for name, value in self.likely for word in flag(name, value)]


def flag(name: str, value: str) -> list[str]:
    """An option as the command takes it. A value that starts with a dash must be joined to its name."""
    option = f"--{name.replace('_', '-')}"
    return [f"{option}={value}"] if value.startswith("-") else [option, value]


def columns_by_role(given: Mapping[str, str | Sequence[str] | None] | Iterable[str] | None) -> dict[str, list[str]]:
    """For `Options.column`, from a mapping or from texts such as `human=my_verdict`."""
    if isinstance(given, Mapping):
        pairs = [(role, path) for role, paths in given.items() for path in as_list(paths) or [""]]
    else:
        pairs = [_pair("--column", "ROLE=PATH", text, text.partition("=")) for text in as_list(given)]
    found: dict[str, list[str]] = {}
    for role, path in pairs:
        scope, dot, name = role.strip().rpartition(".")
        paths = found.setdefault(scope + dot + {"label": "human", "verdict": "judge"}.get(name, name), [])
        paths += [path] if path else []
    return found


def values_by_value(given: Mapping[Any, Any] | Iterable[str] | None) -> dict[str, str]:
    """For `Options.read_as`, from a mapping or from texts such as `C=pass`."""
    if isinstance(given, Mapping):
        return {str(old): "" if new is None else str(new) for old, new in given.items()}
    return dict(_pair("--read-as", "FROM=TO", text, text.rpartition("=")) for text in as_list(given))


def as_list(given: str | Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _pair(option: str, form: str, text: str, parts: tuple[str, str, str]) -> tuple[str, str]:
    if not parts[1]:
        raise BadInput(f"{option} takes {form}, not {text!r}.")
    return parts[0], parts[2]
