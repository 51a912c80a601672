"""Settling the gold label of an open item, in a pilot or in a validation that has been opened.

A decision stands beside the people's labels. It changes neither those nor any record.
"""

from collections.abc import Sequence

from accounts.models import User
from blindcheck.errors import BadInput, Refused
from validation.models import GoldDecision, OpenedItem, Round
from validation.rounds import events, queue_sync
from validation.rules.history import Act

MAX_REASON = 5000


def decide(
    *, actor: User, round: Round, rank: int, question: str, value: str, reason: str, replaces: int | None = None
) -> GoldDecision:
    """`question` is a name in the round's design. Repeating the decision that stands writes nothing.

    `replaces` is the id of the decision that the actor's page showed, or 0 for none. Any other is not replaced.
    """
    reason = reason.replace("\r\n", "\n").replace("\0", "").strip()
    _require_answer(round, question, value)
    if not reason:
        raise BadInput("Say why this is the right answer. Whoever labels next learns from the reason.")
    if len(reason) > MAX_REASON:
        raise BadInput(f"A reason can hold {MAX_REASON:,} characters, and this one has {len(reason):,}.")
    with events.locked(round):
        _require_open(round, rank)
        decision = round.decisions.filter(rank=rank, question=question).last()
        if decision is None or (decision.value, decision.reason) != (value, reason):
            if decision and replaces not in (None, decision.pk):
                raise Refused("This was settled meanwhile, so yours is not saved. Send it again to replace that.")
            event = events.add(round, Act.GOLD_DECIDED, actor)
            decision = round.decisions.create(event=event, rank=rank, question=question, value=value, reason=reason)
    queue_sync.apply_events(round)
    return decision


def latest(round: Round, ranks: Sequence[int] | None = None) -> dict[tuple[int, str], GoldDecision]:
    """The decisions that stand, by the item's rank and the question's name."""
    found = round.decisions.all() if ranks is None else round.decisions.filter(rank__in=ranks)
    return {(each.rank, each.question): each for each in found.select_related("event")}


def _require_answer(round: Round, name: str, value: str) -> None:
    questions = {question.name: question for question in round.design.questions}
    if name not in questions:
        raise BadInput(f"There is no question “{name}”. There is: {', '.join(questions)}.")
    if value not in questions[name].answers:
        raise BadInput(f"Choose one of the answers: {', '.join(questions[name].answers)}.")


def _require_open(round: Round, rank: int) -> None:
    position = round.sample.filter(rank=rank).values("position")
    if not OpenedItem.objects.filter(event__round=round, position__in=position).exists():
        raise Refused("A gold label can be settled only on an item that has been opened.")
