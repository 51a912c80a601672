"""Evidence that a judge's model has moved. It ends every record of that judge on that endpoint that began before it."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet, Subquery

from judging.models import DATABASE, Judge, Run
from validation.models import Entrant, Movement, Record, Round
from validation.rounds import events, versions, webhook
from validation.rules.history import Act


def note(judge: Judge, reason: str, run: Run | None = None, *, is_alarm: bool = False) -> None:
    with transaction.atomic(DATABASE):
        event = events.add_for_judge(judge, Act.MODEL_MOVED)
        Movement.objects.create(
            event=event,
            judge_hash=judge.hash,
            address=_address(judge),
            endpoint_id=judge.endpoint_id,
            reason=reason,
            run=run,
            is_alarm=is_alarm,
        )
        webhook.report_ended(judge, reason)


def note_other_model(run: Run) -> None:
    """If the run stopped because the endpoint served another model than its record names."""
    stopped = Run.objects.filter(pk=run.pk, pause_kind=Run.Pause.MODEL)
    if stopped.exists():
        with transaction.atomic(DATABASE):
            met = stopped.select_for_update(no_key=True).first()
            if met and not Movement.objects.filter(run=run).exists():
                note(run.judge, f"A run found that the endpoint now serves another model, {met.other_model}.", run)


def of_judge(judge: Judge) -> QuerySet[Movement]:
    """Once there is one, stored replies describe a model that is no longer there."""
    found = Movement.objects.filter(judge_hash=judge.hash).order_by("event")
    return (
        found
        if judge.imported
        else found.filter(Q(address="") | Q(address=_address(judge)) | Q(endpoint_id=judge.endpoint_id))
    )


def reasons(records: Iterable[Record]) -> dict[int, str]:
    """Why the judge has moved, by the id of each record whose judge has."""
    records = list(records)
    hashes = {record.entrant.judge.hash for record in records}
    projects = {record.entrant.round.project_id for record in records}
    about = Movement.objects.filter(Q(judge_hash__in=hashes) | Q(is_alarm=True, event__project_id__in=projects))
    known = list(about.values_list("judge_hash", "is_alarm", "event"))
    moved = {judge_hash for judge_hash, _, _ in known}
    alarms = [event_id for _, is_alarm, event_id in known if is_alarm]
    found = {}
    for record in records:
        entrant, joined = record.entrant, record.entrant.joined_id or 0
        if entrant.judge.hash in moved and (since := _against(entrant).first()):
            found[record.pk] = since.reason
        elif any(alarm < joined for alarm in alarms) and (
            since := alarms_since(entrant.round, entrant.judge).filter(event__lt=joined).first()
        ):
            found[record.pk] = f"Its sample is older than an alarm about {since.event.judge_name}. {since.reason}"
    return found


def alarms_since(round: Round, judge: Judge) -> QuerySet[Movement]:
    """Those that keep the round from certifying this judge, if it is added now.

    An alarm says that the round's items may no longer be like the traffic. Editing the judge does not change that, so
    it counts if it is about any version of the judge, or about another judge of the round.
    """
    family = versions.family(judge) if judge.project_id else [judge]
    about = Q(judge_hash__in=[each.hash for each in family]) | Q(judge_hash__in=round.entrants.values("judge__hash"))
    alarms = Movement.objects.filter(about, is_alarm=True, event__project_id=round.project_id)
    return alarms.filter(event__gt=_registered(round)).order_by("event")


def _against(entrant: Entrant) -> QuerySet[Movement]:
    """Any since the judge joined its round, and any alarm since that round's sample was fixed."""
    alarm = Q(is_alarm=True, event__gt=_registered(entrant.round))
    return of_judge(entrant.judge).filter(Q(event__gt=entrant.joined_id) | alarm)


def _registered(round: Round) -> Subquery:
    return Subquery(round.events.filter(act=Act.REGISTERED).values("pk")[:1])


def _address(judge: Judge) -> str:
    return judge.endpoint.base_url.rstrip("/") if judge.endpoint else ""
