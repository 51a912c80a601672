"""What a round is waiting for, in words, with the cure. It never depends on a verdict."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from blindcheck.records.words import counted, listed
from blindcheck.stats import sampling
from labelling import queries as labelling
from labelling.models import Annotator, Queue
from labelling.settling import FINAL
from validation.models import Round
from validation.rules import waiting
from validation.rules.snapshot import FAIL, PASS, Snapshot
from validation.rules.waiting import Reason

AWAY = timedelta(days=1)


@dataclass(frozen=True)
class Waiting:
    """`stuck` says that it will not go on until a lead acts."""

    reason: Reason
    text: str
    cure: str = ""
    stuck: bool = False
    can_carry_on: bool = False  # Without the annotator whom items wait for.


def entries_over(queue: Queue) -> int:
    """How many entries from the start need no more waiting for. One that nobody may label holds up no other."""
    first = labelling.first_pending(queue)
    return labelling.length(queue) if first is None else first.rank


def for_absent(round: Round) -> Waiting | None:
    """If the round's count cannot go on without someone who is not there. It needs no snapshot."""
    queue = Queue.objects.filter(pk=round.queue_id, state=Queue.State.OPEN).first()
    return _absent(queue, labelling.with_work_left(queue)) if queue else None


def of(round: Round, now: Snapshot) -> Waiting | None:
    people = labelling.with_work_left(round.queue) if now.queue and round.is_under_way else []
    stalled = labelling.stalled(round.queue).count() if now.queue and round.is_under_way else 0
    match reason := waiting.reason(now, waiting.Staffing(len(people), stalled)):
        case Reason.RESUMING:
            return Waiting(reason, "Labelling and the judges' calls are paused.", "Resume to go on.", stuck=True)
        case Reason.ITEMS:
            return _items(round, now)
        case Reason.ANNOTATOR:
            return _annotator(round)
        case Reason.LABELS:
            names = listed([place.user.username for place in people])
            return _absent(round.queue, people) or Waiting(reason, f"Items are waiting for {names}.")
        case Reason.PAUSED_JUDGE:
            return Waiting(reason, "It is waiting for a judge that is paused.", "Its card says what to do.", stuck=True)
        case Reason.JUDGE:
            labels_first = now.sample.ranked < now.sample.drawn
            return Waiting(
                reason, f"{'Labelling starts' if labels_first else 'It goes on'} once the judge has answered."
            )
        case Reason.WORKER:
            return Waiting(reason, "A worker is drawing items or building the record. That takes a few seconds.")
    return None


def _items(round: Round, now: Snapshot) -> Waiting:
    if round.kind == Round.Kind.SPOT_CHECK:
        text = "The items have run out, and too few could be labelled for a spot check."
        return Waiting(Reason.ITEMS, text, "Cancel it, and start another with other annotators.", stuck=True)
    assert now.queue
    goal, questions = now.goal, round.design.questions
    lacks = [
        sampling.shortfall(each.count(PASS), each.count(FAIL), goal.per_class, goal.size)
        for each in now.queue.labels.golds
    ]
    question, lack = min(zip(questions, lacks, strict=True), key=lambda pair: pair[1].items)
    classes = ((lack.positives, question.positive), (lack.negatives, question.negative))
    parts = [f"{counted(count, 'more item')} labelled {' or '.join(names)}" for count, names in classes if count]
    parts += [counted(lack.size, "more labelled item")] if lack.size else []
    nearest = f" on {question.name}, the question that is nearest" if len(questions) > 1 else ""
    text = f"The items have run out, and it still needs {' and '.join(parts)}{nearest}."
    return Waiting(Reason.ITEMS, text, "Add a file of the same kind.", stuck=True)


def _annotator(round: Round) -> Waiting:
    queue, can_carry_on = round.queue, True
    people = len(labelling.roster(queue))
    if not people:
        text, can_carry_on = "Nobody is labelling.", False
    elif blocked := labelling.stalled(queue).filter(golds=[]).count():
        text = f"Every annotator has seen a verdict on {counted(blocked, 'sampled item')}, which they may not label."
        can_carry_on = labelling.would_drop(queue) <= round.may_drop
    elif people < queue.labels_per_item and not queue.short_handed:
        text = f"Each item waits for {queue.labels_per_item} labels, and there are too few annotators for that."
    else:
        text = "Some items wait for another label, and whoever could give it has seen a verdict on them."
    cure = f"Add an annotator, or {'go on without one' if can_carry_on else 'cancel'}."
    return Waiting(Reason.ANNOTATOR, text, cure, stuck=True, can_carry_on=can_carry_on)


def _absent(queue: Queue, people: list[Annotator]) -> Waiting | None:
    """`people` have work left. Those who are away hold nothing up while a colleague can take the first item."""
    first = labelling.first_pending(queue) if any(map(_absence, people)) else None
    if first is None:
        return None
    done = set(first.assignments.filter(state__in=FINAL).values_list("annotator", flat=True))
    needed = [place for place in people if place.pk not in done]
    if not needed or not all(map(_absence, needed)):
        return None
    named = "; and for ".join(f"{place.user.username}, who {_absence(place)}" for place in needed)
    cure = "Send a link or a reminder, or remove whoever will not come. The labels so far stay."
    if first.wanted > queue.labels_per_item:
        cure += " Add someone in their place, or a draw will settle the items on which the others split."
    return Waiting(Reason.LABELS, f"Items are waiting for {named}.", cure, stuck=all(map(_absence, people)))


def _absence(place: Annotator) -> str:
    if place.lease_until:
        return (
            f"was last at the desk on {place.lease_until:%-d %b %Y}"
            if timezone.now() - place.lease_until > AWAY
            else ""
        )
    if not place.user.last_login:
        return "has never signed in"
    return "has not begun" if timezone.now() - place.queue.created_at > AWAY else ""
