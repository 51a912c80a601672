"""Keeping each period's figures, and adding its counts up to an alarm."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from blindcheck.records import whole
from blindcheck.stats import alarm
from blindcheck.stats.criteria import Criteria
from judging.models import DATABASE
from validation.models import Period, Point, Record, Scoring, Watch
from validation.rounds import movements, record_status
from validation.rules import watching
from validation.scoring import scorings, showing


def keep_figures(period: Period, scoring: Scoring, **changes: Any) -> None:
    """Copies what the scoring and its spot check found. `changes` are stored on the period together with it."""
    names = [question.name for question in scoring.record.entrant.round.design.questions]
    rates, spots = (scorings.in_order(result, names) for result in (scoring.result, scoring.spot_result))
    points = []
    for name, rate in rates.items():
        spot = spots.get(name, {})
        # Until labels are in, a rate of none or of all would tell an annotator who is also a lead every verdict.
        figures = {"raw": rate["raw"]} if spot or not showing.tells_verdicts(rate) else {}
        points.append(Point(period=period, question=name, figures=figures | _figures(spot)))
        for each in spot.get("segments", ()):
            segment = f"{spot['segment_by']}: {each['name'] or '(empty)'}"
            points.append(Point(period=period, question=name, segment=segment, figures=_figures(each)))
    changes |= {
        "counts": {name: spot["counts"] for name, spot in spots.items()},
        "labelled": max((spot["n"] for spot in spots.values()), default=0),
    }
    if any(spot["n"] + spot["dropped"] >= period.wanted for spot in spots.values()):
        changes["wanted"] = changes["labelled"]  # An item that nobody could label is not one whose label is missing.
    with transaction.atomic(DATABASE):
        if Period.objects.filter(pk=period.pk).update(**changes):
            period.points.all().delete()
            Point.objects.bulk_create(points)
    period.refresh_from_db()


def criteria(record: Record) -> dict[str, Criteria]:
    """What the alarm watches, by question. One that the record did not meet must not end the record for the others."""
    design, (summary, _, status) = record.entrant.round.design, record_status.check(record)
    if not status.intact:
        return {}
    found = {}
    for question, part in zip(design.questions, whole.parts(summary).values(), strict=True):
        chosen = design.criteria_for(question.name)
        bounds = Criteria(**chosen.model_dump()) if chosen else Criteria()
        if alarm.watched_bounds(bounds) and whole.outcome(part) != "not_met":
            found[question.name] = bounds
    return found


def add_up(watch: Watch) -> None:
    """Replays all periods, since a late label or a late push changes those after it."""
    periods, watched = list(watch.periods.exclude(state=Period.State.FAILED)), criteria(watch.record)
    found = alarm.watch([{name: _counts(each) for name, each in period.counts.items()} for period in periods], watched)
    levels = {period: level for period, level in zip(periods, found.levels, strict=True) if period.labelled and watched}
    clean = [
        period.date
        for period, level in levels.items()
        if period.labelled >= period.wanted and level < watching.NEAR_AN_ALARM
    ]
    news = {"levels": {str(period.pk): level for period, level in levels.items()}}
    Watch.objects.filter(pk=watch.pk).update(**news, confirmed_on=max(clean, default=None))
    if found.alarm and not watch.alarm:
        _raise(watch, found.alarm, periods)


def _raise(watch: Watch, found: alarm.Alarm, periods: list[Period]) -> None:
    reason = watching.alarm_reason(found, name_question=watch.judge.settings.several)
    stored = {"reason": reason, "since": periods[found.since].pk, "raised_in": periods[found.period].pk}
    with transaction.atomic(DATABASE):
        is_new = Watch.objects.filter(pk=watch.pk, alarm__isnull=True).update(alarm=stored)
        # If the record has ended already, the judge may have a newer one, of which these periods say nothing.
        if is_new and not record_status.why_moved(watch.record):
            movements.note(watch.judge, reason, is_alarm=True)


def _figures(spot: Mapping[str, Any]) -> dict[str, Any]:
    return {name: spot[name] for name in ("raw", "corrected") if name in spot} | spot.get("agreement", {})


def _counts(stored: Mapping[str, Mapping[str, Any]]) -> alarm.Period:
    return alarm.Period(**{name: alarm.Rate(**rate) for name, rate in stored.items()})
