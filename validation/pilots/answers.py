"""What each person said on each item of a finished pilot, and which answers are settled."""

from collections.abc import Mapping
from typing import NamedTuple

from accounts.models import User
from blindcheck.errors import Refused
from labelling.models import Assignment
from validation.models import GoldDecision, Round
from validation.rounds import decisions, openings
from validation.rules.history import State


class Said(NamedTuple):
    """One person's answer on one item."""

    user_id: int
    name: str
    values: tuple[str, ...]  # One for each question, or none if they could not label it or only skipped it.
    note: str
    shown: tuple[int, ...]  # The order in which they saw the candidates, which their note may call A and B.


class Gold(NamedTuple):
    """One question on one item."""

    labels: tuple[str, ...]
    decision: GoldDecision | None

    @property
    def is_split(self) -> bool:
        return len(set(self.labels)) > 1

    @property
    def value(self) -> str | None:
        """What was decided, or else what everyone said. None while it is split, or has no label."""
        if self.decision:
            return self.decision.value
        return self.labels[0] if self.labels and not self.is_split else None

    @property
    def reason(self) -> str:
        return self.decision.reason if self.decision else ""


class Answered(NamedTuple):
    rank: int
    key: str  # The item's own id.
    item_id: int
    said: list[Said]  # By name.
    golds: Mapping[str, Gold]  # By question, in the design's order.


def of(round: Round) -> list[Answered]:
    """The only way out for a pilot's labels and notes. It reads no item's text."""
    require_open(round)
    said: dict[int, list[Said]] = {}
    names = dict(User.objects.filter(places__queue=round.queue_id).values_list("pk", "username"))
    given = Assignment.objects.filter(entry__queue=round.queue_id, entry__rank__lt=round.queue.frozen)
    given = given.exclude(state__in=[Assignment.State.LATE, Assignment.State.BARRED])
    for rank, user_id, values, note, shown in given.values_list(
        "entry__rank", "annotator__user", "values", "note", "shown"
    ):
        if values or note:
            said.setdefault(rank, []).append(Said(user_id, names[user_id], tuple(values), note, tuple(shown)))
    decided, found = decisions.latest(round), []
    for rank, key, item_id in round.sample.order_by("rank").values_list("rank", "key", "item_id"):
        if rank in said:
            people = sorted(said[rank], key=lambda each: each.name)
            golds = {
                question.name: Gold(
                    tuple(each.values[index] for each in people if each.values), decided.get((rank, question.name))
                )
                for index, question in enumerate(round.design.questions)
            }
            found.append(Answered(rank, key, item_id, people, golds))
    return found


def require_open(round: Round) -> None:
    """A pilot opens as it ends. If the worker has yet to note that, it is noted here, before anything is shown."""
    if round.state != State.FINISHED:
        raise Refused("Labels and notes stay hidden until the pilot has ended.")
    if not round.history.opened:
        openings.open_finished(round, None)
