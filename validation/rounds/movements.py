"""Evidence that a judge's model has moved. It ends every record of that judge on that endpoint that began before it."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from judging.models import DATABASE, Judge, Run
from validation.models import Entrant, Movement, Record
from validation.rounds import events, webhook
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
            if (met := stopped.select_for_update().first()) and not Movement.objects.filter(run=run).exists():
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
    moved = set(Movement.objects.filter(judge_hash__in=hashes).values_list("judge_hash", flat=True))
    found = {}
    for record in records:
        if record.entrant.judge.hash in moved and (since := _against(record.entrant).first()):
            found[record.pk] = since.reason
    return found


def _against(entrant: Entrant) -> QuerySet[Movement]:
    """Any since the judge joined its round, and any alarm since that round's sample was fixed."""
    registered = entrant.round.events.filter(act=Act.REGISTERED).values("pk")[:1]
    return of_judge(entrant.judge).filter(Q(event__gt=entrant.joined_id) | Q(is_alarm=True, event__gt=registered))


def _address(judge: Judge) -> str:
    return judge.endpoint.base_url.rstrip("/") if judge.endpoint else ""
