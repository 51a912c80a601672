"""Carries out what `rules.deciding` orders for a round: items to people, items to judges, and at last the records."""

import time

from labelling import queues
from labelling.models import Queue
from validation.models import Entrant, Round
from validation.rounds import events, jobs, judge_supply, purging, queue_sync, recording, sample, snapshots
from validation.rules import deciding, stopping
from validation.rules.history import State
from validation.rules.snapshot import Snapshot

TURN_SECONDS = 2  # Then the step ends, so that other rounds get the worker's thread too.


def advance(round: Round) -> jobs.Next:
    if round.is_imported:  # All that can happen to it is to be deleted.
        if round.state == State.DELETING:
            purging.purge(round)
        return jobs.Rest.FINISHED
    turn_ends = time.monotonic() + TURN_SECONDS
    while time.monotonic() < turn_ends:
        now = snapshots.take(round)
        orders = deciding.decide(now)
        changed = [carry_out(round, now, order) for order in orders]
        if deciding.Purge() in orders:
            return jobs.Rest.FINISHED
        if not any(changed):
            waits = [order.seconds for order in orders if isinstance(order, deciding.Wait)]
            return min(waits, default=jobs.Rest.FINISHED if deciding.is_finished(now) else jobs.Rest.WATCHING)
    return jobs.NOW


def carry_out(round: Round, now: Snapshot, order: deciding.Order) -> bool:
    """True if it changed something, so that there may be more to do."""
    match order:
        case deciding.ApplyEvents():
            queue_sync.apply_events(round)
        case deciding.RemoveDeparted():
            queues.remove_departed(round.queue_id)
        case deciding.Draw(up_to):
            return sample.draw(round, up_to)
        case deciding.Stratify():
            return sample.stratify(round, round.entrants.all()[0].started_run)
        case deciding.Enqueue(up_to):
            assert now.queue
            waiting = round.sample.filter(rank__gte=now.queue.labels.length, rank__lt=up_to).order_by("rank")
            queues.add_entries(
                round.queue_id, enumerate(waiting.values_list("item_id", flat=True), now.queue.labels.length)
            )
        case deciding.Feed():
            _feed(round, order)
        case deciding.Sweep(judge_id):
            return _sweep(round, judge_id)
        case deciding.SetQueue(state, horizon):
            # A lead who has paused or cancelled since the snapshot has had the later word.
            Queue.objects.filter(pk=round.queue_id, applied=now.history.last_event).update(state=state, horizon=horizon)
        case deciding.Close():
            _close(round, now)
        case deciding.BuildRecords(covered):
            return recording.issue(round, covered)
        case deciding.Note(act):
            with events.locked(round):
                if round.history == now.history:
                    events.add(round, act)
        case deciding.Purge():
            purging.purge(round)
        case deciding.Wait():
            return False
    return True


def _feed(round: Round, order: deciding.Feed) -> None:
    for entrant in round.entrants.filter(pk=order.judge_id).select_related("run__judge"):
        start, by = entrant.sample_cursor, "position" if order.pool else "rank"
        end = min(order.up_to, start + judge_supply.CHUNK)
        chunk = round.sample.filter(**{f"{by}__gte": start, f"{by}__lt": end}).order_by(by)
        judge_supply.give_sample(entrant.started_run, chunk)
        Entrant.objects.filter(pk=entrant.pk, run=entrant.run, sample_cursor=start).update(sample_cursor=end)


def _sweep(round: Round, judge_id: int) -> bool:
    for entrant in round.entrants.filter(pk=judge_id).select_related("run__judge"):
        end = judge_supply.give_dataset(entrant.started_run, round.dataset, entrant.dataset_cursor)
        if end > entrant.dataset_cursor:
            return bool(Entrant.objects.filter(pk=entrant.pk, run=entrant.run).update(dataset_cursor=end))
    return False


def _close(round: Round, now: Snapshot) -> None:
    """No label can change while the queue is locked, nor after it has closed."""
    with queues.locked(round.queue_id) as queue:
        covered = stopping.cover(now.goal, now.sample, snapshots.labels(round, queue))
        if covered and queue.applied == now.history.last_event:
            Queue.objects.filter(pk=queue.pk).update(state=Queue.State.CLOSED, frozen=covered)
