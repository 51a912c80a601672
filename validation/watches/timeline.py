"""A watch's periods with their figures, as pages and the API show them. It reads no item, however many there were."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from validation.models import Period, Point, Round, Watch
from validation.rounds import waiting
from validation.rules.history import State


class Shown(NamedTuple):
    period: Period
    state: str  # The period's own or, once it is closed, how many of its labels it has.
    spot_check_id: int | None
    level: float | None  # Of the evidence for an alarm, if the period added to it.


def describe(watch: Watch, periods: Sequence[Period]) -> list[Shown]:
    scoring_ids = [period.scoring_id for period in periods if period.scoring_id]
    checks = Round.objects.filter(scoring__in=scoring_ids).exclude(state__in=[State.CANCELLED, State.DELETING])
    check_of = dict(checks.values_list("scoring", "pk"))
    found = []
    for period in periods:
        check_id = check_of.get(period.scoring_id or 0)
        found.append(Shown(period, _state(period, check_id), check_id, watch.levels.get(str(period.pk))))
    return found


def held_up(watch: Watch) -> list[tuple[Period, Round, waiting.Waiting]]:
    """The periods whose labels cannot count without someone who is not there, each with its spot check."""
    periods = {period.scoring_id: period for period in watch.periods.filter(state=Period.State.LABELLING)}
    checks = Round.objects.filter(scoring__in=periods, state=State.RUNNING).order_by("pk")
    return [(periods[check.scoring_id], check, absent) for check in checks if (absent := waiting.for_absent(check))]


def points(watch: Watch) -> QuerySet[Point]:
    return Point.objects.filter(period__watch=watch)


def segments(watch: Watch, question: str) -> list[str]:
    named = points(watch).filter(question=question).exclude(segment="")
    return sorted(named.values_list("segment", flat=True).distinct())


def _state(period: Period, check_id: int | None) -> str:
    """A lead may have cancelled or deleted what it waits for, which the worker learns only at its next step."""
    if period.state == Period.State.SCORING and not period.scoring_id:
        return Period.State.FAILED.value
    if period.state == Period.State.CLOSED or (period.state == Period.State.LABELLING and not check_id):
        if period.labelled >= period.wanted:
            return "labelled"
        return "some labels missing" if period.labelled else "labels missing"
    return period.state
