"""What a lead does to a watch. The worker does the rest."""

import datetime
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import Project, User
from blindcheck.design import BadChoice
from blindcheck.errors import BadInput, Refused
from judging import actions as judging
from judging.caps import Caps
from judging.models import DATABASE
from labelling import importing
from labelling import queries as labelling
from labelling.models import Dataset
from validation.models import Period, Record, Round, Watch
from validation.rounds import actions as rounds
from validation.rounds import drafts, jobs, movements, record_status, uploads
from validation.rules.history import UNDER_WAY, State
from validation.rules.watching import FEWEST_ITEMS, WatchSettings
from validation.watches import dropping


def of_project(project_id: int) -> QuerySet[Watch]:
    """Newest first."""
    found = Watch.objects.filter(project_id=project_id, deleting=False).order_by("-pk")
    found = found.exclude(record__entrant__round__state=State.DELETING)
    found = found.select_related("record__entrant__judge", "record__entrant__round")
    return found.defer("record__page", "record__body", "record__row_ids")


def watchable(project_id: int) -> list[Record]:
    """Each validated judge's latest record that nothing has ended. Those that would pass the gate come first."""
    records = list(record_status.records([project_id]).exclude(entrant__round__kind=Round.Kind.IMPORTED))
    ended = movements.reasons(records)
    latest = {record.entrant_id: record for record in reversed(records) if record.pk not in ended}
    return sorted(latest.values(), key=lambda each: (each.tuned or each.headline["result"] != "met", -each.pk))


def offered(record: Record) -> WatchSettings:
    """The validation's people label, as often as they did there, so that the gold labels are like the record's."""
    validated, judge = record.entrant.round, record.entrant.judge
    if validated.is_imported:
        raise Refused("This record is imported, so its judge is not in this project. Validate the judge here first.")
    eligible = drafts.annotators(validated.project_id).filter(pk__in=labelling.kept_on(validated.queue))
    settings = WatchSettings(name=" ".join(judge.name.split()), annotator_ids=tuple(user.pk for user in eligible))
    return settings.changed({"recheck_days": None}) if judge.imported else settings


def people(watch: Watch) -> list[int]:
    """Its annotators who may still label. Someone who has left the project holds nothing up."""
    return [user.pk for user in drafts.annotators(watch.project_id).filter(pk__in=watch.settings.annotator_ids)]


def create(*, actor: User, record: Record, **choices: Any) -> Watch:
    settings = _checked(record, offered(record), choices)
    record_status.require_holds(record)
    _require_free_name(record, settings.name)
    project_id = record.entrant.round.project_id
    watch = Watch.objects.create(
        project_id=project_id, record=record, choices=settings.model_dump(mode="json"), due_at=timezone.now()
    )
    audit.log(actor, project_id, "started the watch", watch.name)
    return watch


def change(*, actor: User, watch: Watch, **choices: Any) -> Watch:
    with transaction.atomic(DATABASE):
        stored = _locked(watch)
        watch.settings = _checked(watch.record, stored.settings, choices)
        if watch.settings.name != stored.settings.name:
            _require_free_name(watch.record, watch.settings.name)
        watch.choices = watch.settings.model_dump(mode="json")
        Watch.objects.filter(pk=watch.pk).update(choices=watch.choices, due_at=timezone.now())
    audit.log(actor, watch.project_id, "changed the settings of the watch", watch.name)
    _staff_periods(actor, watch, before=set(stored.settings.annotator_ids))
    return watch


def delete(*, actor: User, watch: Watch) -> None:
    """It is hidden at once. A worker drops its periods' text, which can take long. An alarm's effect stays."""
    if Watch.objects.filter(pk=watch.pk, deleting=False).update(deleting=True, due_at=timezone.now()):
        audit.log(actor, watch.project_id, "deleted the watch", watch.name)


def push(
    *,
    actor: User,
    watch: Watch,
    items: UploadedFile | Dataset,
    name: str = "",
    date: datetime.date | None = None,
    verdicts: UploadedFile | None = None,
) -> Period:
    """Adds a period. The same items again give the same period, even after their text was dropped."""
    name = name.strip()
    if len(name) > 100 or not name.isprintable():
        raise BadInput("A period's name has at most 100 characters, and no control character.")
    if date and date > timezone.localdate() + datetime.timedelta(days=1):  # It may be tomorrow where the user is.
        raise BadInput(f"{date} is in the future. Give the day on which the period's traffic ended.")
    if isinstance(items, Dataset):
        period = _add(actor, watch, items, name, date, verdicts)
        if period.dataset_id is None:  # It repeats one whose text was dropped, and that must not come back.
            dropping.discard_if_unused(actor, items.pk)
        return period
    project = Project.objects.get(pk=watch.project_id)
    dataset = importing.start_import(actor=actor, project=project, upload=items, for_watch=True)
    try:
        return _add(actor, watch, dataset, name, date, verdicts)
    finally:
        # An upload that became no period goes at once, unless the same push is to be repeated when it is imported.
        awaits_verdicts = verdicts and dataset.state == Dataset.State.IMPORTING
        if dataset.pushed_at and not awaits_verdicts:
            dropping.discard_if_unused(actor, dataset.pk)


def remove_period(*, actor: User, period: Period) -> None:
    """For a wrong file. A period whose labels have counted stays, so that bad news cannot be taken back."""
    period.refresh_from_db()
    if period.labelled or (period.scoring and period.scoring.spot_result):
        raise Refused("This period's labels count towards the alarm, so it stays.")
    _remove(actor, period)
    jobs.wake(period.watch)
    audit.log(actor, period.watch.project_id, "removed the period", f"{period.name} of {period.watch.name}")


def require_fits(watch: Watch, dataset: Dataset) -> None:
    """Call it once the dataset is imported."""
    validated = watch.record.entrant.round
    drafts.require_columns(dataset, watch.judge.settings.fields.columns)
    drafts.require_blind(dataset, validated.design)
    if dataset.size < FEWEST_ITEMS:
        raise BadInput(
            f"A period needs at least {FEWEST_ITEMS} items, and {dataset.file_name} has {dataset.size}. "
            "Push them together with the next period's."
        )


def with_items_of(watch: Watch, dataset: Dataset) -> QuerySet[Period]:
    """The period that has these items already, if any. Pushing them twice would count their labels twice."""
    same = Q(file_hash=dataset.file_hash)
    if dataset.content_hash:
        same |= Q(content_hash=dataset.content_hash)
    return watch.periods.filter(same).exclude(state=Period.State.FAILED)


def _add(
    actor: User, watch: Watch, dataset: Dataset, name: str, date: datetime.date | None, verdicts: UploadedFile | None
) -> Period:
    date = date or timezone.localdate()
    named = name or date.isoformat()
    lost = watch.periods.filter(state=Period.State.SCORING, scoring=None)  # The worker may not have noticed yet.
    lost.update(state=Period.State.FAILED, note="Its scoring was deleted.")
    if repeated := _repeated(watch, dataset, name, named):
        return repeated
    record_status.require_holds(watch.record)
    if dataset.state != Dataset.State.IMPORTING or verdicts:
        require_fits(watch, dataset)
    _take_verdicts(actor, watch, dataset, verdicts)
    for failed in watch.periods.filter(Q(name=named) | Q(dataset_id=dataset.pk), state=Period.State.FAILED):
        _remove(actor, failed, keeping=dataset.pk)
    Dataset.objects.filter(pk=dataset.pk).update(pushed_at=timezone.now())
    with transaction.atomic(DATABASE):
        _locked(watch)
        if repeated := _repeated(watch, dataset, name, named):  # Another push was quicker.
            return repeated
        hashes = {"file_hash": dataset.file_hash, "content_hash": dataset.content_hash}
        period = watch.periods.create(
            name=named, date=date, pushed_by_id=actor.pk, dataset_id=dataset.pk, size=dataset.size, **hashes
        )
        jobs.wake(watch)
    audit.log(actor, watch.project_id, "pushed the period", f"{period.name} to {watch.name}")
    return period


def _repeated(watch: Watch, dataset: Dataset, given_name: str, name: str) -> Period | None:
    """The period that this push repeats. Raises Refused if it clashes with one instead."""
    if same := with_items_of(watch, dataset).first():
        if given_name not in ("", same.name):
            raise Refused(f"These items are the period “{same.name}” already, so nothing was added.")
        return same
    if watch.periods.filter(name=name).exclude(state=Period.State.FAILED).exists():
        raise Refused(f"The period “{name}” has other items. Give this one another name, or remove that one first.")
    return None


def _take_verdicts(actor: User, watch: Watch, dataset: Dataset, verdicts: UploadedFile | None) -> None:
    judge = watch.judge
    if judge.imported and uploads.run_of(judge, dataset.pk):
        return
    if verdicts:
        uploads.add_verdicts(actor=actor, dataset=dataset, judge=judge, upload=verdicts)
    elif judge.imported:
        raise BadInput(f"{judge.name} runs elsewhere, so push its verdicts together with the items.")


def _staff_periods(actor: User, watch: Watch, before: set[int]) -> None:
    """Whoever joins or leaves the watch also joins or leaves the periods that are at the desks."""
    now = set(watch.settings.annotator_ids)
    if now == before:
        return
    for check in Round.objects.filter(scoring__in=watch.periods.values("scoring"), state__in=UNDER_WAY):
        kept = drafts.annotators(watch.project_id).filter(pk__in=labelling.kept_on(check.queue))
        staff = ({user.pk for user in kept} - (before - now)) | (now - before)
        with suppress(Refused):  # It has just ended.
            rounds.set_annotators(actor=actor, round=check, user_ids=staff or now)


def _remove(actor: User, period: Period, keeping: int | None = None) -> None:
    dropping.drop_text(actor, period, keeping=keeping)
    period.delete()


def _locked(watch: Watch) -> Watch:
    if not (stored := Watch.objects.select_for_update(no_key=True).filter(pk=watch.pk, deleting=False).first()):
        raise Refused("This watch has been deleted.")
    return stored


def _require_free_name(record: Record, name: str) -> None:
    """Pushes go to the newest watch of a name. Only a watch on another record may take them over."""
    if any(watch.name == name for watch in Watch.objects.filter(record=record, deleting=False)):
        raise BadChoice("name", f"This record has a watch called “{name}” already. Use that one, or another name.")


def _checked(record: Record, present: WatchSettings, choices: Mapping[str, Any]) -> WatchSettings:
    settings, judge = present.changed(choices), record.entrant.judge
    chosen = set(settings.annotator_ids)
    if not settings.name:
        raise BadChoice("name", "Give the watch a name.")
    if not chosen:
        raise BadChoice("annotator_ids", "Choose at least one annotator.")
    drafts.require_annotators(record.entrant.round.project_id, chosen)
    if (settings.labels_per_item or 1) > len(chosen):
        raise BadChoice("labels_per_item", f"{settings.labels_per_item} labels per item need as many annotators.")
    if judge.imported and settings.recheck_days:
        raise BadChoice("recheck_days", "This judge's verdicts are uploaded, so it cannot be asked again.")
    least = 0 if judge.imported else settings.size * judge.settings.calls_per_item
    if settings.caps.calls is not None and settings.caps.calls < least:
        raise BadChoice("calls", f"The {settings.size:,} items that are labelled take {least:,} calls.")
    judging.require_caps_can_hold(judge, Caps.of(settings.caps))
    return settings
