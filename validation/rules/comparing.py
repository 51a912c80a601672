"""What can be chosen for a comparison, and the order in which its spot check shows the two systems' outputs."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from pydantic import Field, field_validator

from blindcheck import design
from blindcheck.judges.sections import Name, Section
from blindcheck.stats.comparison import MOST_LABELLED

BASELINE, OTHER = 0, 1
LEAST_READINGS, USUAL_READINGS, MOST_READINGS = 20, 400, 2 * MOST_LABELLED
BLOCK = 10  # The two outputs of one pair are at least this many places apart in the queue.


class Choices(Section):
    """All of a comparison that does not follow from its files and its judge."""

    name: str = Field("", max_length=200, description="Annotators never see it. By default, the systems' names.")
    baseline_name: str = Field("", max_length=200, description="By default, that of its file or of its column.")
    other_name: str = Field("", max_length=200)
    baseline_column: str = Field("", max_length=200, description="Holds its outputs. By default, the judge's own.")
    other_column: str = Field("", max_length=200)
    questions: tuple[Name, ...] = Field((), max_length=100, description="Those that decide it. By default, all.")
    group_by: tuple[Name, ...] = Field((), max_length=10, description="Columns by which figures are also reported.")
    cluster: str = Field(
        "",
        max_length=200,
        description='The column that says which pairs belong together, or "none". '
        "By default, one with a usual name, or else the context.",
    )
    annotator_ids: tuple[int, ...] | None = Field(
        None, max_length=1000, description="By default, every annotator. With none, there is no spot check."
    )
    readings: int = Field(
        USUAL_READINGS, ge=LEAST_READINGS, le=MOST_READINGS, description="The most that the spot check may take."
    )
    show_anyway: tuple[Name, ...] = Field(
        (), max_length=200, description="Columns that annotators are to see, though they give something away."
    )
    caps: design.Caps = design.Caps()

    @field_validator("name", "baseline_name", "other_name", "baseline_column", "other_column", "cluster", "show_anyway")
    @classmethod
    def _storable(cls, value: Any) -> Any:
        if "\0" in "".join(value):
            raise ValueError("it holds a NUL character")
        return value

    @field_validator("group_by", "annotator_ids")
    @classmethod
    def _each_once(cls, values: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        return values and tuple(dict.fromkeys(values))

    def changed(self, **changes: Any) -> Self:
        return self.model_validate(self.model_dump() | changes)

    def is_answered_by(self, earlier: Self) -> bool:
        """The earlier comparison may report more segments and, if this one names no annotators, have had any."""
        anyone = self.annotator_ids is None and earlier.annotator_ids != ()
        people = earlier.annotator_ids if anyone else self.annotator_ids
        has_segments = set(self.group_by) <= set(earlier.group_by)
        return has_segments and self.changed(group_by=earlier.group_by, annotator_ids=people) == earlier


class Turn(NamedTuple):
    """One reading. With a grading judge it shows one system's output, and otherwise it has that system's first."""

    pair: int  # The pair's rank.
    system: int


def turns(pairs: Sequence[int], rng: random.Random, *, pairwise: bool) -> list[Turn]:
    """The readings for these pairs, in the order of the queue. Each is as likely to be one system's as the other's.

    Outputs that are read one at a time come in blocks: one output of each of ten pairs, and then their other outputs.
    So pairs are complete in the order of their draw, and yet an output is never the neighbour of its rival.
    """
    first = [Turn(pair, rng.choice((BASELINE, OTHER))) for pair in pairs]
    if pairwise:
        return first
    starts = range(0, max(len(first) - BLOCK, 0) + 1, BLOCK)  # The last block also takes what is left over.
    ordered: list[Turn] = []
    for start in starts:
        block = first[start:] if start == starts[-1] else first[start : start + BLOCK]
        ordered += [*block, *(Turn(turn.pair, 1 - turn.system) for turn in block)]
    return ordered
