"""The worker's step on a watch. Between a push, a result and a deadline, a watch costs nothing."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone

from accounts import audit
from accounts.models import User
from blindcheck.errors import Refused, UserError
from judging.caps import Caps, Usage
from judging.models import DATABASE, Run
from labelling.models import Dataset
from validation.models import Period, Scoring, Watch
from validation.rounds import jobs, planning, record_status
from validation.scoring import rechecks, scorings, spot_checks
from validation.watches import actions, dropping, evidence

State = Period.State

IMPORT_POLL = timedelta(seconds=2)
MARGIN = 1.25  # Tokens and money are estimated from the text's length, so a sample leaves room below their caps.
NO_LABELS = "Its spot check ended with no labels."


def advance(watch: Watch) -> jobs.Next:
    if watch.deleting:
        return _delete_some(watch)
    lacks_labels = Q(labelled__lt=F("wanted"), scoring__spot_result__isnull=False)  # They may have come late.
    under_way = Q(state__in=[State.IMPORTING, State.SCORING, State.LABELLING])
    times = [_move_on(watch, period) for period in watch.periods.filter(under_way | lacks_labels)]
    evidence.add_up(watch)
    times += [recheck_if_due(watch), _drop_if_due(watch)]
    if next_at := min(filter(None, times), default=None):
        return max((next_at - timezone.now()).total_seconds(), jobs.NOW)
    return jobs.Rest.FINISHED


def next_recheck(watch: Watch) -> datetime | None:
    """Any re-check of the record counts, also one that a lead started."""
    if not watch.settings.recheck_days or record_status.why_moved(watch.record):
        return None
    latest = watch.record.rechecks.aggregate(at=Max("created_at"))["at"] or watch.created_at
    return max(latest, watch.created_at) + timedelta(days=watch.settings.recheck_days)


def recheck_if_due(watch: Watch) -> datetime | None:
    due = next_recheck(watch)
    if due is None or due > timezone.now():
        return due
    try:
        rechecks.start(actor=audit.SERVER, record=watch.record)
    except Refused:  # The last one has not ended.
        return timezone.now() + timedelta(days=1)
    return next_recheck(watch)


def sample_size(watch: Watch, dataset: Dataset) -> int:
    """As many items as the settings and the caps allow, and at least those that are to be labelled."""
    (all_items,) = planning.estimates([watch.judge], dataset, dataset.size)
    per_item = Usage(
        watch.judge.settings.calls_per_item if all_items.calls else 0,
        round(MARGIN * all_items.tokens / dataset.size),
        MARGIN * (all_items.usd or 0) / dataset.size,
    )
    fits = _caps(watch).room_for(per_item, Usage())
    return int(min(dataset.size, max(min(fits, watch.settings.most_scored or dataset.size), watch.settings.size)))


def _move_on(watch: Watch, period: Period) -> datetime | None:
    """Returns when to look again. With None, its scoring wakes the watch."""
    try:
        if period.state == State.IMPORTING:
            return _start_scoring(watch, period)
        if period.state == State.SCORING and not _start_labelling(watch, period):
            return None
    except UserError as error:
        _update(period, state=State.FAILED, note=str(error))
        return None
    return _collect_labels(watch, period)


def _start_scoring(watch: Watch, period: Period) -> datetime | None:
    if not (dataset := Dataset.objects.filter(pk=period.dataset_id or 0).first()):
        raise Refused("Its items were deleted before they were scored.")
    if dataset.state == Dataset.State.IMPORTING:
        return timezone.now() + IMPORT_POLL
    actions.require_fits(watch, dataset)
    if same := actions.with_items_of(watch, dataset).filter(pk__lt=period.pk).first():
        raise Refused(f"These items are the period “{same.name}” already.")
    size, pusher = sample_size(watch, dataset), User.objects.get(pk=period.pushed_by_id)
    with transaction.atomic(DATABASE):
        if Period.objects.select_for_update(no_key=True).filter(pk=period.pk, state=State.IMPORTING).values_list("pk"):
            scoring = scorings.start_on_traffic(
                actor=pusher, record=watch.record, dataset=dataset, caps=_caps(watch), sample_size=size
            )
            sizes = {"size": dataset.size, "scored": size, "wanted": min(watch.settings.size, size)}
            _update(period, state=State.SCORING, scoring=scoring, content_hash=dataset.content_hash, **sizes)
    return None


def _start_labelling(watch: Watch, period: Period) -> bool:
    """False while it is being scored."""
    scoring = period.scoring
    if scoring is None or (scoring.run.state == Run.State.CANCELLED and not scoring.result):
        raise Refused("Its scoring was cancelled or deleted.")
    if not scoring.result:
        return False
    try:
        if not spot_checks.current(scoring):
            _start_spot_check(watch, period, scoring)
        evidence.keep_figures(period, scoring, state=State.LABELLING)
    except UserError as error:
        evidence.keep_figures(period, scoring, state=State.CLOSED, note=f"Its spot check could not start. {error}")
    return True


def _start_spot_check(watch: Watch, period: Period, scoring: Scoring) -> None:
    pusher = User.objects.get(pk=period.pushed_by_id)
    spot_checks.start(actor=pusher, scoring=scoring, size=period.wanted, annotator_ids=actions.people(watch))


def _collect_labels(watch: Watch, period: Period) -> datetime | None:
    scoring = period.scoring
    if scoring and scoring.spot_result:
        labelled = max(each["n"] for each in scorings.by_question(scoring.spot_result).values())
        if labelled > period.labelled or period.state == State.LABELLING:
            evidence.keep_figures(period, scoring, state=State.CLOSED, note="")
        return None
    if period.state != State.LABELLING:
        return None
    check = scoring and spot_checks.current(scoring)
    if check and check.is_under_way:
        due = min(filter(None, [check.created_at + timedelta(watch.settings.label_days), _drop_time(watch, period)]))
        if due > timezone.now():
            return due
        if not spot_checks.end_early(check):
            check = None
    if not check:
        _update(period, state=State.CLOSED, note=NO_LABELS)
    return None


def _drop_if_due(watch: Watch) -> datetime | None:
    """One period in a step, so that other jobs get their turn. One that is being labelled closes first."""
    kept = watch.periods.exclude(dataset_id=None).exclude(state=State.LABELLING)
    oldest = kept.order_by("pushed_at").first()
    due = _drop_time(watch, oldest) if oldest else None
    if oldest and due and due <= timezone.now():
        if oldest.state in (State.IMPORTING, State.SCORING):
            _update(oldest, state=State.FAILED, note="Its text was dropped before it was scored.")
        dropping.drop_text(audit.SERVER, oldest)
    return due


def _drop_time(watch: Watch, period: Period) -> datetime | None:
    return period.pushed_at + timedelta(watch.settings.keep_days) if watch.settings.keep_days else None


def _delete_some(watch: Watch) -> jobs.Next:
    if period := watch.periods.exclude(dataset_id=None).first():
        dropping.drop_text(audit.SERVER, period)
        return jobs.NOW
    watch.delete()
    return jobs.Rest.FINISHED


def _caps(watch: Watch) -> Caps:
    return Caps.of(watch.settings.caps)


def _update(period: Period, **changes: object) -> None:
    Period.objects.filter(pk=period.pk).update(**changes)
