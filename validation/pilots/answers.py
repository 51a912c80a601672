"""What each person said on each item of a finished pilot, and which answers are settled."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.models import User
from blindcheck.errors import Refused
from labelling import exposure
from labelling.models import Assignment
from validation.models import GoldDecision, Round
from validation.rounds import decisions, openings
from validation.rules.history import Act, State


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


def of(round: Round, ranks: Sequence[int] | None = None) -> list[Answered]:
    """The items with these ranks in that order, or else all that have an answer. It reads no item's text."""
    given, sample, people = stored(round), round.sample.filter(rank__lt=round.queue.frozen), names(round)
    if ranks is not None:
        given, sample = given.filter(entry__rank__in=ranks), sample.filter(rank__in=ranks)
    said: dict[int, list[Said]] = defaultdict(list)
    for rank, user_id, values, note, shown in given.values_list(
        "entry__rank", "annotator__user", "values", "note", "shown"
    ):
        if values or note:
            said[rank].append(Said(user_id, people[user_id], tuple(values), note, tuple(shown)))
    decided, found = decisions.latest(round, ranks), {}
    # A pilot is never stratified, so each item's rank is its position.
    for rank, key, item_id in sample.values_list("position", "key", "item_id"):
        labels = [each.values for each in said[rank] if each.values]
        golds = {
            question.name: Gold(tuple(values[index] for values in labels), decided.get((rank, question.name)))
            for index, question in enumerate(round.design.questions)
        }
        found[rank] = Answered(rank, key, item_id, sorted(said[rank], key=lambda each: each.name), golds)
    return [found[rank] for rank in (sorted(found) if ranks is None else ranks) if said[rank]]


def show(user: User, round: Round, ranks: Sequence[int]) -> list[Answered]:
    """As `of`, for a reader. Having seen what others said of an item, they may not label it in any other round."""
    found = of(round, ranks)
    by_others = [item.rank for item in found if any(said.user_id != user.pk for said in item.said)]
    seen = round.sample.filter(rank__in=by_others).values_list("candidates", "context")
    exposure.expose(user, map(exposure.Fingerprint._make, seen), round.design.known_as)
    return found


def stored(round: Round) -> QuerySet[Assignment]:
    """The only way out for a pilot's labels and notes. What arrived after its end does not count."""
    require_open(round)
    given = Assignment.objects.filter(entry__queue=round.queue_id, entry__rank__lt=round.queue.frozen)
    return given.exclude(state__in=[Assignment.State.LATE, Assignment.State.BARRED])


def names(round: Round) -> dict[int, str]:
    """Of all who were ever on its roster, by user id."""
    return dict(User.objects.filter(places__queue=round.queue_id).order_by("username").values_list("pk", "username"))


def require_open(round: Round) -> None:
    """A pilot opens as it ends. If the worker has yet to note that, it is noted here, before anything is shown."""
    if round.state != State.FINISHED:
        raise Refused("Labels and notes stay hidden until the pilot has ended.")
    if not round.events.filter(act=Act.OPENED).exists():
        openings.open_finished(round, None)
