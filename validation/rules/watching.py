"""What can be chosen for a watch, and what follows from it without a database."""

import statistics
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator

from blindcheck.design import BadChoice, Caps
from blindcheck.judges.judge import Section
from blindcheck.records import words
from blindcheck.stats.alarm import Alarm

FEWEST_ITEMS = 20
NEAR_AN_ALARM = 0.5  # From this level of evidence on, a period is not called clean.
FIRST_STEP_DAYS = 31  # How often a watch is taken to be pushed to, until it has two periods.
PAST = {"sensitivity": "passed {} of passes", "specificity": "caught {} of fails", "kappa": "had a kappa of {}"}
PAST["swap"] = "changed its verdict with the order on {} of items"


class WatchSettings(Section):
    """A change holds for the periods that have yet to reach that step. `keep_days` holds for all of them."""

    name: str = Field("", max_length=200, description="`blindcheck push` finds it by this. By default, the judge's.")
    annotator_ids: tuple[int, ...] = Field((), max_length=1000, description="By default, the validation's.")
    size: int = Field(40, ge=FEWEST_ITEMS, le=5000, description="Items to label in each period.")
    labels_per_item: int | None = Field(None, ge=1, le=20, description="By default, as many as in the validation.")
    label_days: int = Field(14, ge=1, le=365, description="Then a period leaves the desks, with the labels it has.")
    most_scored: int | None = Field(
        2000, ge=FEWEST_ITEMS, le=10**8, description="Of a larger period, a random sample is scored. Null scores all."
    )
    caps: Caps = Field(Caps(), description="For each period. The sample is made small enough to fit them.")
    recheck_days: int | None = Field(90, ge=1, le=3650, description="Between re-checks of the record. Null is never.")
    keep_days: int | None = Field(
        None, ge=1, le=36500, description="From its push until a period's text is dropped. Null keeps it."
    )

    @field_validator("name")
    @classmethod
    def _printable(cls, name: str) -> str:
        if not name.isprintable():
            raise ValueError("it holds a control character")
        return name.strip()

    def changed(self, changes: Mapping[str, Any]) -> Self:
        try:
            changed = self.model_validate(self.model_dump() | dict(changes))
        except ValidationError as error:
            raise BadChoice.of(error) from None
        if changed.most_scored and changed.most_scored < changed.size:
            raise BadChoice("most_scored", f"It must be at least the {changed.size:,} items that are labelled.")
        return changed


def longest_step(dates: Iterable[date]) -> timedelta:
    """If two periods are further apart than this, one between them was never pushed. Weekends are no gap."""
    steps = [(later - earlier).days for earlier, later in pairwise(sorted(set(dates)))]
    usual = statistics.median_low(steps) if steps else FIRST_STEP_DAYS
    return timedelta(max(1.5 * usual, 4))


def alarm_reason(alarm: Alarm, *, name_question: bool) -> str:
    """Other projects and the webhook are told this, so it names no watch, period or item."""
    show = words.number if alarm.figure == "kappa" else words.percent
    periods = words.counted(alarm.period - alarm.since + 1, "period")
    on = f" on “{alarm.question}”" if name_question else ""
    return (
        f"A watch found the judge below its criteria{on}: over {periods} it "
        f"{PAST[alarm.figure].format(show(alarm.estimate))}, against a bound of {show(alarm.bound)}."
    )
