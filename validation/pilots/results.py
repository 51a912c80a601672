"""What a finished pilot shows: agreement on each question, how it has changed, and where people split."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple
from uuid import UUID

import numpy as np

from blindcheck.errors import BadInput
from blindcheck.questions import Question
from blindcheck.stats import clusters
from blindcheck.stats.intervals import MISSING, Codes
from labelling.models import Assignment
from labelling.queries import VALUES
from validation.models import Round
from validation.pilots import agreement, answers, starting

Shown = Literal["splits", "unsettled", "all"]
MOST_PAIRED = 10  # People. More would make too many pairs to read, or to wait for.


class Result(NamedTuple):
    question: Question
    agreement: agreement.Agreement
    unsettled: int  # Splits on which no gold label has been decided.
    change: agreement.Change | None  # Since the pilot that this one follows, if that had the question too.


class Labels:
    """A finished pilot's labels as codes, with the figures that follow from them alone."""

    def __init__(self, round: Round) -> None:
        self.questions, names = starting.asked(round), answers.names(round)
        labelled = answers.stored(round).filter(state=Assignment.State.LABELLED)
        given = list(labelled.values_list("entry__rank", "annotator__user", VALUES))
        counts = Counter(user_id for _, user_id, _ in given)
        self.counts = {name: counts[user_id] for user_id, name in names.items()}
        self.people = [name for name, count in self.counts.items() if count]
        column = {user_id: self.people.index(names[user_id]) for user_id in counts}
        self.codes = np.full((round.queue.frozen, len(self.people), len(self.questions)), MISSING)
        if given and self.questions:
            ranks, user_ids, values = zip(*given, strict=True)
            self.codes[list(ranks), [column[each] for each in user_ids]] = self._coded(values)
        contexts = round.sample.filter(rank__lt=round.queue.frozen).order_by("rank").values_list("context", flat=True)
        self.design = clusters.clustered(None, (context or None for context in contexts))
        self.pairs = cache(self._pairs)

    @cached_property
    def agreements(self) -> list[agreement.Agreement]:
        return [agreement.measure(each, self.codes[:, :, n], self.design) for n, each in enumerate(self.questions)]

    @cached_property
    def spreads(self) -> dict[str, list[float]]:
        """By question, and then by rank."""
        return {
            each.name: agreement.spreads(each, self.codes[:, :, n]).tolist() for n, each in enumerate(self.questions)
        }

    def pass_rate(self, number: int) -> float | None:
        """Of the labels on one question, without those that say that it does not apply."""
        question, codes = self.questions[number], self.codes[:, :, number]
        passes = np.isin(codes, [question.answers.index(answer) for answer in question.positive]).sum()
        given = np.isin(codes, [question.answers.index(answer) for answer in question.classes]).sum()
        return float(passes / given) if given else None

    @property
    def has_pairs(self) -> bool:
        return 1 < len(self.people) <= MOST_PAIRED

    def _pairs(self, number: int) -> list[agreement.Pair]:
        if not self.has_pairs:
            return []
        return agreement.pairs(self.questions[number], self.codes[:, :, number], self.people, self.design)

    def _coded(self, values: Sequence[str]) -> Codes:
        """Labels × questions, from each label's JSON. Parsing them as one text is several times quicker."""
        by_question = zip(*json.loads(f"[{','.join(values)}]"), strict=True)
        coded = []
        for question, given in zip(self.questions, by_question, strict=True):
            codes = {answer: code for code, answer in enumerate(question.answers)}
            coded.append([codes[answer] for answer in given])
        return np.array(coded).T


def labels(round: Round) -> Labels:
    answers.require_open(round)
    return _labels(round.queue_id)


@lru_cache(32)
def _labels(queue_id: UUID) -> Labels:
    """A finished pilot's labels never change, so a process reads them once. No two rounds ever share a queue's id."""
    return Labels(Round.objects.get(queue_id=queue_id))


def of(round: Round) -> list[Result]:
    found, follows, settled = labels(round), round.pilot.follows, _settled(round)
    earlier = labels(follows) if follows else None
    results = []
    for question, now in zip(found.questions, found.agreements, strict=True):
        before = _earlier_agreement(question, earlier) if earlier else None
        splits = (rank for rank, spread in enumerate(found.spreads[question.name]) if spread)
        unsettled = sum((rank, question.name) not in settled for rank in splits)
        results.append(Result(question, now, unsettled, agreement.change(before.alpha, now.alpha) if before else None))
    return results


def worst_first(round: Round, question: str = "", show: Shown = "splits") -> list[int]:
    """Ranks, by how far apart people are on one question or on all. Settling an item does not move it."""
    spreads = labels(round).spreads
    if question and question not in spreads:
        raise BadInput(f"There is no question “{question}”. There is: {', '.join(spreads)}.")
    names = [question] if question else list(spreads)
    totals = dict(enumerate(map(sum, zip(*(spreads[name] for name in names), strict=True))))
    if show == "all":
        ranks = sorted(
            set(answers.stored(round).filter(state__in=Assignment.ANSWERED).values_list("entry__rank", flat=True))
        )
    else:
        settled = _settled(round) if show == "unsettled" else set()
        ranks = [rank for rank in totals if any(spreads[name][rank] and (rank, name) not in settled for name in names)]
    return sorted(ranks, key=lambda rank: -totals.get(rank, 0))


def _settled(round: Round) -> set[tuple[int, str]]:
    return set(round.decisions.order_by().values_list("rank", "question"))


def _earlier_agreement(question: Question, earlier: Labels) -> agreement.Agreement | None:
    """On the question with its name or, if it was renamed, on the only one that it can have been."""
    by_question = list(zip(earlier.questions, earlier.agreements, strict=True))
    same = [found for old, found in by_question if old.name == question.name]
    same = same or [found for old, found in by_question if set(old.known_as) <= set(question.known_as)]
    return same[0] if len(same) == 1 else None
