"""Bringing a round's queue, which is in the main database, in line with its events, which are in the judge database.

The queue notes the last event that it has had, in the same transaction. So each one takes effect exactly once, and is
logged exactly once, whoever gets here first and wherever a process dies.
"""

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from labelling import queues
from labelling.models import Queue
from labelling.practice import offers
from validation.models import Event, Round
from validation.rounds import events
from validation.rules import deciding
from validation.rules.history import Act, State

# The audit log reads "ACTOR did this NAME OF THE ROUND".
DID = {
    Act.REGISTERED: "registered",
    Act.PAUSED: "paused",
    Act.RESUMED: "resumed",
    Act.CANCELLED: "cancelled",
    Act.EXTENDED: "extended",
    Act.EXTENSION_CANCELLED: "cancelled the extension of",
    Act.FILE_ADDED: "added items to",
    Act.ROSTER_SET: "set the annotators of",
    Act.CARRIED_ON: "went on without another annotator in",
    Act.UNSEALED: "revealed the verdicts of",
    Act.OPENED: "opened",
    Act.JUDGE_ADDED: "measured another judge in",
    Act.JUDGE_REPLACED: "replaced a judge in",
    Act.JUDGE_LEFT_OUT: "left a judge out of",
    Act.GOLD_DECIDED: "settled a gold label in",
    Act.REVISED: "wrote a new version of the questions of",
    Act.FINISHED: "ended",
}


def apply_events(round: Round) -> None:
    """The round's lock is taken first, so a round that is being deleted can never get a queue again."""
    with events.locked(round), transaction.atomic():
        if round.state in (State.DRAFT, State.DELETING):
            return
        if not Queue.objects.filter(pk=round.queue_id).exists():
            queue_for(round).save()
        with queues.locked(round.queue_id) as queue:
            waiting = list(round.events.filter(pk__gt=queue.applied).order_by("pk"))
            for event in waiting:
                _apply(round, queue, event)
            queue.state = deciding.queue_state_after([each.act for each in waiting], round.history) or queue.state
            queue.applied = round.history.last_event
            queue.save(update_fields=["state", "applied"])


def queue_for(round: Round) -> Queue:
    """Unsaved. It holds all that the labelling side ever learns about the round."""
    design = round.design
    return Queue(
        id=round.queue_id,
        created_at=timezone.now(),
        project_id=round.project_id,
        name=design.name,
        question_ids=design.known_as,
        questions=[question.model_dump(mode="json") for question in design.questions],
        guidelines=design.guidelines,
        context=list(round.fields.context),
        reference=round.fields.reference or "",
        candidates=list(round.fields.candidates),
        labels_per_item=Queue.EVERYONE if round.is_pilot else design.labels,
        seed=design.seed,
        simulated=round.simulated,
    )


def _apply(round: Round, queue: Queue, event: Event) -> None:
    subject = f"{round.name}: {event.judge_name}" if event.judge_name else round.name
    if event.user_ids is not None:
        people = queues.set_annotators(queue, event.user_ids)
        if event.act == Act.ROSTER_SET:
            subject += f": {', '.join(user.username for user in people) or 'nobody'}"
    if event.act == Act.CARRIED_ON:
        queues.carry_on(queue, drop_at_most=round.may_drop)
    if event.act == Act.FINISHED:
        queues.freeze_answered(queue)
    if event.act == Act.GOLD_DECIDED:
        decision = event.decision
        offers.resettle(queue, decision.rank, decision.question, decision.value, decision.reason)
    if event.act == Act.REVISED:
        offers.set_guidelines(queue, round.revisions.get(event=event).guidelines)
    if event.act == Act.UNSEALED and event.actor_id:
        queues.bar_unsealer(queue, event.actor_id)
    if event.actor_id:
        audit.log(User.objects.get(pk=event.actor_id), round.project_id, DID[Act(event.act)], subject)
    elif round.is_pilot and event.act in (Act.FINISHED, Act.OPENED):
        audit.log(audit.SERVER, round.project_id, DID[Act(event.act)], subject)
