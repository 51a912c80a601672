"""The worker's side of a comparison: match, judge, and check the labels as they come. Each step can be repeated."""

import json
from typing import Any

from accounts.models import User
from blindcheck.errors import BadInput, UserError
from labelling.models import Queue
from validation.comparing import labels, matching, purging, results, spot_checks, uploaded, verdicts
from validation.models import Comparison
from validation.rounds import drafts, jobs, movements, queue_sync
from validation.rounds.snapshots import take as take_snapshot

State = Comparison.State
UNREAD = "The spot check ended with no labels. Someone who has read or exported a pair's verdicts cannot label it."


def advance(comparison: Comparison) -> jobs.Next:
    match comparison.state:
        case State.MATCHING:
            return _match(comparison)
        case State.JUDGING:
            return _judge(comparison)
        case State.LABELLING:
            return _check(comparison)
        case State.DELETING:
            purging.purge(comparison)
    return jobs.Rest.FINISHED


def _match(comparison: Comparison) -> jobs.Next:
    try:
        _update(comparison, state=State.JUDGING, matching=matching.match(comparison))
    except BadInput as error:
        _update(comparison, state=State.FAILED, error=str(error))
    return jobs.NOW


def _judge(comparison: Comparison) -> jobs.Next:
    if uploaded.are_awaited(comparison) and not uploaded.copy_earlier(comparison):
        return jobs.Rest.FINISHED
    movements.note_other_model(comparison.run)
    if verdicts.give(comparison):
        return jobs.NOW
    if not verdicts.keep(comparison):
        return jobs.Rest.WATCHING

    # People start only now, since the checks that stop their work early need every verdict.
    _store(comparison, results.work_out(comparison, [], 0, last=False))
    chosen, error = comparison.choices.annotator_ids, ""
    eligible = drafts.annotators(comparison.project_id).values_list("pk", flat=True)
    if people := [pk for pk in eligible if chosen is None or pk in chosen]:
        actor, readings = User.objects.get(pk=comparison.user_id), comparison.choices.readings
        try:
            spot_checks.start(actor=actor, comparison=comparison, first=0, annotator_ids=people, readings=readings)
            return jobs.NOW
        except UserError as refusal:
            error = f"The spot check did not start. {refusal}"
    elif chosen != ():
        error = "The spot check did not start, since there was no annotator to label it."
    _update(comparison, state=State.DONE, error=error)
    return jobs.Rest.FINISHED


def _check(comparison: Comparison) -> jobs.Next:
    checks = list(comparison.spot_checks.select_related("round"))
    check, round = checks[-1], checks[-1].round
    if round and not Queue.objects.filter(pk=round.queue_id).exists():
        queue_sync.apply_events(round)
    snapshots = [labels.CheckSnapshot(each) for each in checks]
    if not round or not round.is_under_way:
        # If nothing was read, no pair counts as labelled, and a later spot check starts from the first.
        unread = any(each.turns for each in snapshots) and not any(each.golds for each in snapshots)
        outcome = results.work_out(comparison, snapshots, 0 if unread else snapshots[-1].pairs_done, last=True)
        _store(comparison, outcome, state=State.DONE, error=UNREAD if unread else "")
        return jobs.Rest.FINISHED

    count = min(max(comparison.next_check, check.start), check.stop)
    if snapshots[-1].pairs_done < count:
        return jobs.Rest.WATCHING
    covered, queue = snapshots[-1].entries_for(count), take_snapshot(round).queue
    if queue and (seconds := queue.grace_left(covered)):
        return seconds  # Someone may be about to change their last label.
    outcome = results.work_out(comparison, snapshots, count, last=count == check.stop)
    if outcome.next_check:
        _store(comparison, outcome)
    else:
        spot_checks.close(round, covered, snapshots[-1].golds_of_entries(covered))
    return jobs.NOW


def _store(comparison: Comparison, outcome: results.Outcome, **more: Any) -> None:
    _update(comparison, result=json.dumps(outcome.figures.to_dict()), next_check=outcome.next_check or 0, **more)


def _update(comparison: Comparison, **changes: Any) -> None:
    """A lead who has cancelled or deleted it meanwhile has had the later word."""
    Comparison.objects.filter(pk=comparison.pk, state=comparison.state).update(**changes)
