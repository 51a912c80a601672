"""Carries out what `rules.deciding` orders for a round: items to people, items to judges, and at last the records."""

import time

from labelling import queues
from labelling.models import Queue
from validation.models import Entrant, Round
from validation.rounds import events, jobs, judge_supply, openings, purging, queue_sync, recording, sample, snapshots
from validation.rules import deciding, orders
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
        ordered = deciding.decide(now)
        changed = [carry_out(round, now, order) for order in ordered]
        if orders.Purge() in ordered:
            return jobs.Rest.FINISHED
        if not any(changed):
            waits = [order.seconds for order in ordered if isinstance(order, orders.Wait)]
            return min(waits, default=jobs.Rest.FINISHED if deciding.is_finished(now) else jobs.Rest.WATCHING)
    return jobs.NOW


def carry_out(round: Round, now: Snapshot, order: orders.Order) -> bool:
    """True if it changed something, so that there may be more to do."""
    match order:
        case orders.ApplyEvents():
            queue_sync.apply_events(round)
        case orders.RemoveDeparted():
            queues.remove_departed(round.queue_id)
        case orders.Draw(up_to):
            return sample.draw(round, up_to)
        case orders.Stratify():
            return sample.stratify(round, round.entrants.all()[0].started_run)
        case orders.Enqueue(up_to):
            assert now.queue
            waiting = round.sample.filter(rank__gte=now.queue.labels.length, rank__lt=up_to).order_by("rank")
            queues.add_entries(
                round.queue_id, enumerate(waiting.values_list("item_id", flat=True), now.queue.labels.length)
            )
        case orders.Feed():
            _feed(round, order)
        case orders.Sweep(judge_id):
            return _sweep(round, judge_id)
        case orders.SetQueue(state, horizon):
            # A lead who has paused or cancelled since the snapshot has had the later word.
            Queue.objects.filter(pk=round.queue_id, applied=now.history.last_event).update(state=state, horizon=horizon)
        case orders.MakeChecks(judge_id, due):
            return recording.make_checks(round, judge_id, due)
        case orders.Freeze():
            _freeze(round, now, order)
        case orders.BuildRecords():
            return recording.issue(round, order)
        case orders.Open():
            openings.open_finished(round, None)
        case orders.Note(act):
            with events.locked(round):
                if round.history == now.history:
                    events.add(round, act)
        case orders.Purge():
            purging.purge(round)
        case orders.Wait():
            return False
    return True


def _feed(round: Round, order: orders.Feed) -> None:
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


def _freeze(round: Round, now: Snapshot, order: orders.Freeze) -> None:
    """No label can change while the queue is locked, nor once it is frozen."""
    assert now.queue
    with queues.locked(round.queue_id) as queue:
        then, present = (labels.below(order.up_to) for labels in (now.queue.labels, snapshots.labels(round, queue)))
        if present.settled_golds == then.settled_golds and queue.applied == now.history.last_event:
            state = Queue.State.CLOSED if order.close else queue.state
            Queue.objects.filter(pk=queue.pk).update(state=state, frozen=max(queue.frozen, order.up_to))
