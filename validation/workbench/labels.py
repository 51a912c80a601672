"""A project's open labels. The workbench learns of a label only here, so no closed round's label can reach it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from blindcheck.stats.design import Design
from labelling import queries as labelling
from labelling.exposure import Fingerprints
from validation.models import GoldDecision, OpenedItem, Round, Sampled
from validation.pilots import answers as pilot_answers
from validation.pilots.starting import takes_notes_only
from validation.rounds import decisions, sample
from validation.rules.history import UNDER_WAY, Act, State


class OpenItem(NamedTuple):
    rank: int
    item_id: int
    fingerprint: tuple[str, str]
    golds: tuple[str, ...]  # One for each of its round's questions. It is "" where the workbench may use none.
    weight: float = 1.0  # As in its round's record, and scaled so that the round counts by its labels.


class OpenRound(NamedTuple):
    round: Round
    items: Sequence[OpenItem]
    decisions: dict[tuple[int, str], GoldDecision]  # By rank and question. `golds` already has their values.
    unsettled: int  # Labels on which a pilot's people split, and which nobody has settled.
    withheld: int = 0  # Labels on items that are also in a closed round.


def open_labels(project_id: int) -> list[OpenRound]:
    """The opened rounds but for comparisons, each as far as it was opened and its labels are final.

    Pilots and validations come first, since they set the questions and the caps. Then come spot checks. Within each,
    the newest is first.

    Where a closed round asks the same question of the same content, the label is withheld. It would stand in for
    that round's own, and the verdict beside it is still sealed.
    """
    rounds = Round.objects.of_every_kind(project_id).exclude(kind=Round.Kind.IMPORTED).filter(pair_check=None)
    newest_first = rounds.filter(events__act=Act.OPENED).distinct().order_by("-pk").with_events()
    opened = sorted(newest_first, key=lambda round: round.kind == Round.Kind.SPOT_CHECK)
    closed = _closed_items(project_id) if opened else {}
    return [
        _without(_read(round, _last_event(round))._replace(round=round), closed)  # Requests must not share a model.
        for round in opened
        if not takes_notes_only(round)
    ]


@lru_cache(maxsize=64)
def _read(round: Round, as_of: tuple[int, datetime]) -> OpenRound:
    """Open labels are final, so what this returns changes only with the round's last event, which `as_of` names."""
    decided = decisions.latest(round)
    golds = dict(_pilot_golds(round) if round.is_pilot else _validation_golds(round))
    places = {question.name: place for place, question in enumerate(round.design.questions)}
    for (rank, name), decision in decided.items():
        if rank in golds:
            golds[rank] = _with_gold(golds[rank], places[name], decision.value)

    positions = OpenedItem.objects.filter(event__round=round).values("position")
    drawn = round.sample.filter(rank__lte=max(golds, default=-1), position__in=positions).order_by("rank")
    weights = _weights(round, [rank for rank, each in golds.items() if any(each)])
    items = tuple(
        OpenItem(rank, item_id, (candidates, context), golds[rank], weights.get(rank, 1.0))
        for rank, item_id, candidates, context in drawn.values_list("rank", "item_id", "candidates", "context")
        if rank in golds
    )
    return OpenRound(round, items, decided, unsettled=sum(item.golds.count("") for item in items))


def _weights(round: Round, labelled: Sequence[int]) -> dict[int, float]:
    """By rank. Empty if the sample is a random one from one file."""
    if not labelled or not (weighting := sample.weighting(round, max(labelled) + 1)).sizes:
        return {}
    places: dict[str | None, int] = {name: place for place, name in enumerate(weighting.sizes)}
    strata = [places[weighting.strata[rank]] for rank in labelled]
    weights = Design.from_pool(strata, list(weighting.sizes.values())).weights
    return dict(zip(labelled, (weights / weights.mean()).tolist(), strict=True))


def _last_event(round: Round) -> tuple[int, datetime]:
    """With its time, since SQLite gives an id out again once its transaction has been rolled back."""
    *_, last = round.events.all()
    return last.pk, last.at


def _without(opened: OpenRound, closed: dict[str, Fingerprints]) -> OpenRound:
    items, withheld = list(opened.items), 0
    for place, question in enumerate(opened.round.design.questions):
        for still_closed in (closed[name] for name in question.known_as if name in closed):
            for index, item in enumerate(items):
                if item.golds[place] and item.fingerprint in still_closed:
                    items[index] = item._replace(golds=_with_gold(item.golds, place, ""))
                    withheld += 1
    return opened._replace(items=items, withheld=withheld)


def _pilot_golds(pilot: Round) -> Iterator[tuple[int, tuple[str, ...]]]:
    for answered in pilot_answers.of(pilot) if pilot.state == State.FINISHED else ():
        if any(gold.labels or gold.decision for gold in answered.golds.values()):
            yield answered.rank, tuple(gold.value or "" for gold in answered.golds.values())


def _validation_golds(round: Round) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Those in its records. Later labels can still change, unless it was cancelled."""
    final = labelling.settled_run(round.queue) if round.history.state == State.CANCELLED else round.history.covered
    return ((rank, golds) for rank, golds in labelling.golds(round.queue) if rank < final)


def _closed_items(project_id: int) -> dict[str, Fingerprints]:
    """By question, the items that look like open ones, and that have a closed label or may be about to get one."""
    opened = OpenedItem.objects.filter(event__project_id=project_id).values("candidates")
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    rounds = Round.objects.of_every_kind(project_id).filter(state__in=[*UNDER_WAY, State.RECORDED])
    has_alike = Exists(Sampled.objects.filter(round=OuterRef("pk"), candidates__in=opened))
    for round in rounds.filter(has_alike).with_events():
        if round.is_imported or (round.history.opened and not round.is_under_way):
            continue
        alike = Sampled.objects.filter(round=round, candidates__in=opened)
        if not round.is_under_way:  # What it drew ahead has no label, and a pilot may have drawn that since.
            alike = alike.filter(rank__lt=labelling.reached(round.queue))
        elif round.history.opened:
            alike = alike.exclude(rank__lt=round.history.covered)
        fingerprints = list(alike.values_list("candidates", "context"))
        for name in round.design.known_as if fingerprints else ():
            found[name] += fingerprints
    return {name: Fingerprints(fingerprints) for name, fingerprints in found.items()}


def _with_gold(golds: tuple[str, ...], place: int, gold: str) -> tuple[str, ...]:
    return (*golds[:place], gold, *golds[place + 1 :])
