"""Removing a round that a lead has deleted. It stays marked until all of it has gone, so a crash leaves no orphan."""

from contextlib import suppress

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit, disk
from accounts.models import User
from blindcheck.errors import Refused
from judging import actions as judging
from judging.models import Judge, Run
from labelling import queues
from validation.models import Recheck, Round, Scoring
from validation.rounds import events, record_status, uploads
from validation.rules.history import Act


def mark(round: Round, actor: User | None) -> None:
    """From here on it is hidden, and takes no action and no new queue."""
    with suppress(Refused), events.locked(round):  # It may be marked, or gone, already.
        record_status.keep_failures(round)
        events.add(round, Act.DELETED, actor)
        if round.history.covered:
            Scoring.objects.filter(spot_checks=round).update(spot_result=None)


def purge(round: Round) -> None:
    _purge_workbench(round)
    purge_scorings(Scoring.objects.filter(record__entrant__round=round))
    with transaction.atomic():
        deleted_by = round.events.filter(act=Act.DELETED).values_list("actor_id", flat=True).first()
        if queues.delete(round.queue_id) and deleted_by:
            audit.log(User.objects.get(pk=deleted_by), round.project_id, f"deleted the {round.kind}", round.name)
    judges = [entrant.judge for entrant in round.entrants.select_related("judge")]
    judging.delete_runs(Run.objects.filter(pk__in=Recheck.objects.filter(record__entrant__round=round).values("runs")))
    judging.delete_runs(Run.objects.filter(pk__in=round.entrants.values("run")))
    Round.objects.filter(pk=round.pk).delete()
    for judge in judges:
        uploads.discard_if_unused(judge)
    disk.release("default")


def purge_scorings(scorings: QuerySet[Scoring]) -> None:
    """Their spot checks go first. A scoring itself goes with its run."""
    for check in Round.objects.filter(scoring__in=scorings):
        mark(check, None)
        purge(check)
    judging.delete_runs(Run.objects.filter(pk__in=scorings.values("run")))


def _purge_workbench(round: Round) -> None:
    """Measures and suggestions hold copies of its items. A measure goes with its run, a suggestion with its judges."""
    judging.delete_runs(Run.objects.filter(pk__in=round.measures.values("run")))
    round.suggestions.update(dismissed=True)  # So that no worker gives one another judge meanwhile.
    judges = {pk for pair in round.suggestions.values_list("writer", "proposed") for pk in pair if pk}
    judging.delete_runs(Run.objects.filter(judge__in=judges))
    Judge.objects.filter(pk__in=judges).delete()
