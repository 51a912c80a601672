"""Reading a round out of both databases, for the rules to decide on."""

from datetime import timedelta

from django.utils import timezone

from judging import queries as judging
from judging.models import Run
from labelling import queries as labelling
from labelling.models import Queue
from validation.models import Record, Round
from validation.rounds import sample
from validation.rules import snapshot, stopping
from validation.rules.history import State

GRACE = timedelta(seconds=4)  # To change the last label.


def take(round: Round) -> snapshot.Snapshot:
    round.reload()
    if round.history.state in (State.DRAFT, State.DELETING):
        return snapshot.Snapshot(round.history, snapshot.Goal(0), snapshot.Sample(0, 0, False), None, [])
    drawn, queue = sample.summary(round), Queue.objects.filter(pk=round.queue_id).first()
    return snapshot.Snapshot(
        round.history, round.goal, drawn, _queue(round, queue, drawn) if queue else None, _judges(round)
    )


def labels(round: Round, queue: Queue) -> snapshot.Labels:
    settled = labelling.settled_run(queue)
    reached = max(labelling.reached(queue), settled)
    passes = set(round.question.positive)
    too_few = 2 * reached < round.goal.least_items  # No goal is met on so few, so their golds need not be read.
    golds = [] if too_few else [(rank, found[0] in passes) for rank, found in labelling.golds(queue)]
    return snapshot.Labels(labelling.length(queue), settled, reached, golds)


def _queue(round: Round, queue: Queue, drawn: snapshot.Sample) -> snapshot.Queue:
    given, grace_left = labels(round, queue), 0.0
    if stopping.cover(round.goal, drawn, given) and (last := labelling.last_label_at(queue)):
        grace_left = max((last + GRACE - timezone.now()).total_seconds(), 0)
    return snapshot.Queue(
        applied=queue.applied,
        state=snapshot.QueueState(queue.state),
        horizon=queue.horizon,
        frozen=queue.frozen,
        labels=given,
        has_departed=labelling.departed(queue).exists(),
        grace_left=grace_left,
    )


def _judges(round: Round) -> list[snapshot.Judge]:
    records = Record.objects.filter(entrant__round=round, look=round.history.look)
    recorded = set(records.values_list("entrant", flat=True))
    judges = []
    for entrant in round.entrants.select_related("run", "judge"):
        run, late = entrant.started_run, entrant.attempt > 1
        sweeps = round.design.whole_dataset and not late and not entrant.judge.imported
        judge = snapshot.Judge(
            id=entrant.pk,
            given=entrant.sample_cursor,
            judged=judging.progress(run).items_done,
            paused=run.state == Run.State.PAUSED,
            late=late,
            recorded=entrant.pk in recorded,
            sweeping=sweeps and entrant.dataset_cursor < round.dataset.size,
        )
        judges.append(judge)
    return judges
