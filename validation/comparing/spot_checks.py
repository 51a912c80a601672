"""Starting and ending a comparison's blind spot check. It is an ordinary round, on a dataset that names no system."""

import random
import secrets
from collections.abc import Iterator, Sequence

from django.db import transaction

from accounts.models import User
from blindcheck import files
from blindcheck.design import random_seed
from blindcheck.errors import BadInput, Refused
from blindcheck.stats import sampling
from blindcheck.stats.comparison import MOST_LABELLED
from judging.models import DATABASE
from labelling import derived, importing, queues
from labelling import queries as labelling
from labelling.models import Annotator, Dataset, Queue
from validation.comparing import outputs
from validation.models import Comparison, PairCheck, Round
from validation.rounds import drafts, events, jobs, questions, queue_sync, registration, secrecy, waiting
from validation.rules import comparing
from validation.rules.comparing import BASELINE, Turn
from validation.rules.history import Act

MOST_CHECKS = 3  # Each one that ends between two scheduled checks is one more chance to name a wrong winner.
MOST_SEEN = 0.1  # Past this share of unlabelled outputs, the interval is too wide to be worth anyone's time.


def latest(comparison: Comparison) -> PairCheck | None:
    return comparison.spot_checks.select_related("round").defer("turns").last()


def under_way(comparison: Comparison) -> Round | None:
    check = latest(comparison)
    return check.round if check and check.round and check.round.is_under_way else None


def require_under_way(comparison: Comparison) -> Round:
    if round := under_way(comparison):
        return round
    raise Refused("No spot check of this comparison is under way.")


def is_labelled_by(comparison: Comparison, user: User) -> bool:
    """Whether they have had a place on the running spot check. Leaving its roster must not lift the blindfold."""
    check = latest(comparison) if comparison.state == Comparison.State.LABELLING else None
    return bool(check and check.round and Annotator.objects.filter(queue=check.round.queue_id, user=user).exists())


def require_blind(comparison: Comparison) -> None:
    """Refuses columns that would tell annotators a verdict, or which system they are reading."""
    shown_anyway = (*comparison.design.show_anyway, *comparison.choices.show_anyway)
    for dataset, column in zip(comparison.datasets, comparison.columns, strict=True):
        fields = comparison.fields.model_copy(update={"candidates": (column,)})
        drafts.require_blind(dataset, comparison.design.changed({"fields": fields, "show_anyway": shown_anyway}))
    first_rows = [importing.first_rows(dataset) for dataset in comparison.datasets]
    for column in outputs.context_columns(comparison):
        baseline, other = ({files.pick(row, column) or "" for row in rows} for rows in first_rows)
        if len(baseline) == len(other) == 1 and baseline != other and column not in shown_anyway:
            raise BadInput(
                f"“{column}” has one value for each system, so it would tell annotators who wrote each output. Use a "
                "judge that is not shown it, or list it in `show_anyway`."
            )


def start(*, actor: User, comparison: Comparison, first: int, annotator_ids: Sequence[int], readings: int) -> None:
    """Puts the pairs from rank `first` on the desks, as many as that many readings cover."""
    if not comparing.LEAST_READINGS <= readings <= comparing.MOST_READINGS:
        raise BadInput(f"A spot check takes {comparing.LEAST_READINGS} to {comparing.MOST_READINGS:,} readings.")
    if not annotator_ids:
        raise BadInput("Choose at least one annotator.")
    drafts.require_annotators(comparison.project_id, annotator_ids)
    require_blind(comparison)
    to_read, stop = _within(comparison, first, readings)
    turns = comparing.turns(to_read, random.Random(secrets.randbits(128)), pairwise=comparison.pairwise)
    annotator_ids = _who_may_label(comparison, turns, annotator_ids)
    seed, earlier = random_seed(), comparison.spot_checks.count()
    dataset = _neutral_dataset(comparison, turns, seed) if turns else None
    try:
        with transaction.atomic(DATABASE):
            same = Comparison.objects.filter(pk=comparison.pk, state=comparison.state)
            if not same.update(state=Comparison.State.LABELLING, error="") or comparison.spot_checks.count() != earlier:
                raise Refused("This comparison has changed meanwhile, so no spot check was started.")
            round = _register(actor, comparison, dataset, seed, annotator_ids) if dataset else None
            PairCheck.objects.create(comparison=comparison, round=round, start=first, stop=stop, turns=turns)
            jobs.wake(comparison)
    except Exception:
        if dataset:
            importing.delete(dataset)
        raise
    if round:
        queue_sync.apply_events(round)


def close(round: Round, covered: int | None = None, golds: Sequence[tuple[str, ...]] | None = None) -> bool:
    """Ends labelling, on the entries below `covered` or on all that are settled. Their labels are then final.

    Given the `golds` of those entries, it does nothing and returns False if one has been changed since.
    """
    with events.locked(round), queues.locked(round.queue_id) as queue:
        covered = waiting.entries_over(queue) if covered is None else covered
        if golds is not None and golds != [found for rank, found in labelling.golds(queue) if rank < covered]:
            return False
        if round.is_under_way:
            Queue.objects.filter(pk=queue.pk).update(frozen=covered)
            events.add(round, Act.RECORDED, covered=covered)
    queue_sync.apply_events(round)
    return True


def _within(comparison: Comparison, first: int, readings: int) -> tuple[list[int], int]:
    """The ranks of the pairs to read, and the rank at which the readings run out. Identical pairs take none."""
    end, most = min(comparison.matching["pairs"], MOST_LABELLED), readings // (1 if comparison.pairwise else 2)
    differing = comparison.pairs.filter(rank__gte=first, rank__lt=end, identical=False).order_by("rank")
    ranks = list(differing.values_list("rank", flat=True)[: most + 1])
    return ranks[:most], ranks[most] if len(ranks) > most else end


def _shown(comparison: Comparison, turns: Sequence[Turn]) -> Iterator[outputs.Fields]:
    """What each turn shows. A pairwise item has its turn's system as the first candidate."""
    pairs = outputs.with_ranks(comparison, [turn.pair for turn in turns])
    for turn, sides in zip(turns, outputs.read(comparison, pairs), strict=True):
        if not comparison.pairwise:
            yield sides[turn.system]
            continue
        texts = [sides[0][name] for name in outputs.candidates(comparison)]
        placed = texts if turn.system == BASELINE else texts[::-1]
        fields = sides[0] | dict(zip(comparison.fields.candidates, placed, strict=True))
        yield {column: fields[column] for column in comparison.fields.columns}


def _neutral_dataset(comparison: Comparison, turns: Sequence[Turn], seed: int) -> Dataset:
    """Each item stands where a round with this seed will draw it at its turn. It holds only what people are shown."""
    turn_at = sampling.random_order(len(turns), seed).argsort().tolist()
    rows = _shown(comparison, [turns[number] for number in turn_at])
    return derived.create(comparison.project_id, comparison.key, comparison.fields.columns, rows)


def _register(actor: User, comparison: Comparison, dataset: Dataset, seed: int, people: Sequence[int]) -> Round:
    asked = comparison.design.model_dump(include={"mode", "fields", "questions", "guidelines"})
    chosen = {"criteria": {}, "size": dataset.size, "seed": seed, "annotator_ids": people, "labels_per_item": 1}
    desk_name = "Spot check"  # The comparison's own name may name a system.
    round = drafts.create(dataset=dataset, simulated=comparison.simulated, name=desk_name, **chosen, **asked)
    Round.objects.filter(pk=round.pk).update(kind=Round.Kind.SPOT_CHECK, name=f"{comparison.name[:180]} (spot check)")
    with events.locked(round):
        if not round.design.known_as:  # The judge has had no validation to say which of the project's these are.
            drafts.store(round, questions.identified(round))
            questions.remember(round, round.design.questions)
        registration.start(actor=actor, round=round)
    return round


def _who_may_label(comparison: Comparison, turns: Sequence[Turn], user_ids: Sequence[int]) -> list[int]:
    """Without those who have seen every verdict, as an uploader has. Refuses if too much is left to nobody."""
    fingerprints = [outputs.fingerprint(comparison, fields) for fields in _shown(comparison, turns)]
    known_as = comparison.design.known_as or None
    if (seen := sum(secrecy.seen_by_all(user_ids, fingerprints, known_as))) > MOST_SEEN * len(fingerprints):
        raise Refused(
            f"These annotators have seen verdicts on {seen / len(fingerprints):.0%} of the outputs to be labelled, "
            f"and a spot check can do without {MOST_SEEN:.0%} at most. Choose someone who has not."
        )
    return [user_id for user_id in user_ids if not all(secrecy.seen_by_all([user_id], fingerprints, known_as))]
