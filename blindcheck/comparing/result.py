"""The result of a comparison, and its JSON form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import TypeAdapter

from blindcheck.stats.comparison import Answer, Difference, whole
from blindcheck.stats.intervals import Figure

EXIT_CODES = {"better": 0, "worse": 1, "unclear": 3}


@dataclass(frozen=True)
class Segment:
    """`name` is None for a column's rarer values, taken together."""

    column: str
    name: str | None
    difference: Difference


@dataclass(frozen=True)
class Compared:
    """One question. The counts are of pairs, and all but `difference` is by the judge alone.

    `rates` are the baseline's and the other system's pass rates, and None for a pairwise judge.
    """

    difference: Difference
    gains: int
    regressions: int
    rates: tuple[float, float] | None = None
    unanswered: int = 0
    segments: tuple[Segment, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields of each difference stand beside the others, so that `raw` and `corrected` are at the top."""
        segments = [{"column": each.column, "name": each.name} | asdict(each.difference) for each in self.segments]
        counts = {"gains": self.gains, "regressions": self.regressions, "unanswered": self.unanswered}
        return asdict(self.difference) | counts | {"rates": self.rates and list(self.rates), "segments": segments}


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison:
    """How `other` differs from `baseline`. With one question, its figures are `raw` and `corrected`.

    `only_in_baseline` and `only_in_other` count the items that have no partner. `clusters` is the number of clusters
    by `cluster_column`. `notes` say how the input was read.
    """

    baseline: str
    other: str
    questions: dict[str, Compared]
    pairwise: bool = False
    only_in_baseline: int = 0
    only_in_other: int = 0
    cluster_column: str | None = None
    clusters: int | None = None
    notes: tuple[str, ...] = ()

    @property
    def answer(self) -> Answer:
        """Of several questions: worse if any is, and better only if every one is."""
        return whole(each.difference.answer for each in self.questions.values())

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.answer]

    @property
    def several(self) -> bool:
        return len(self.questions) > 1

    @property
    def raw(self) -> Figure:
        return self.on(None).difference.raw

    @property
    def corrected(self) -> Figure | None:
        return self.on(None).difference.corrected

    def on(self, question: str | None) -> Compared:
        """A question by its name or, with None, the only one."""
        if question is None and self.several:
            raise AttributeError("There are several questions. Each one's figures are in `questions[name].difference`.")
        return next(iter(self.questions.values())) if question is None else self.questions[question]

    def to_dict(self) -> dict[str, Any]:
        """What `blindcheck compare --json` prints. With several questions, their figures are under `questions`."""
        found: dict[str, Any] = {"answer": self.answer, "baseline": self.baseline, "other": self.other}
        if self.several:
            found["questions"] = {name: each.to_dict() for name, each in self.questions.items()}
            found["question_order"] = list(self.questions)  # Some stores of JSON sort its keys.
        else:
            found |= {"question": next(iter(self.questions))} | self.on(None).to_dict()
        return found | {
            "pairwise": self.pairwise,
            "only_in_baseline": self.only_in_baseline,
            "only_in_other": self.only_in_other,
            "cluster_column": self.cluster_column,
            "clusters": self.clusters,
            "notes": list(self.notes),
        }

    @classmethod
    def from_dict(cls, found: Mapping[str, Any]) -> "Comparison":
        """Reads what `to_dict` gave, and passes over any other keys."""
        if "question_order" in found:
            parts = {name: found["questions"][name] for name in found["question_order"]}
        else:
            parts = {found["question"]: found}
        questions = {
            name: {**part, "difference": part, "segments": [{**each, "difference": each} for each in part["segments"]]}
            for name, part in parts.items()
        }
        return _READER.validate_python({**found, "questions": questions})

    def to_markdown(self) -> str:
        """A summary for a pull request."""
        from blindcheck.comparing import text  # It loads rich, which the server's processes never need.

        return text.as_markdown(self)

    def __repr__(self) -> str:
        from blindcheck.comparing import text

        return text.for_terminal(self)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


_READER = TypeAdapter(Comparison)
