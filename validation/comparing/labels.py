"""What people have said of the pairs so far. This is where a spot check's neutral items meet their systems again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelling import queries as labelling
from validation.comparing import verdicts
from validation.models import Comparison, PairCheck
from validation.rounds import sample, waiting
from validation.rules.comparing import BASELINE, OTHER, Turn


class CheckSnapshot:
    """One spot check at one moment. A turn is over once its item is settled, or if nobody was allowed to label it."""

    def __init__(self, check: PairCheck) -> None:
        self.check, self.turns = check, list(map(Turn._make, check.turns))
        self.golds: dict[int, tuple[str, ...]] = {}  # By turn.
        self.turn_of_entry: list[int] = []
        self.turns_over = 0
        if not (round := check.round):
            return
        drawn = sample.files(round)[0].turns  # Read first, as the reconciler may be drawing more.
        sampled = round.sample.order_by("rank").values_list("position", "passed_over")
        self.turn_of_entry = [position + passed_over for position, passed_over in sampled]
        settled = waiting.entries_over(round.queue) if round.is_under_way else round.history.covered
        self.turns_over = self.turn_of_entry[settled] if settled < len(self.turn_of_entry) else drawn
        golds = labelling.golds(round.queue)
        self.golds = {self.turn_of_entry[rank]: found for rank, found in golds if rank < settled}

    @property
    def pairs_done(self) -> int:
        """Every pair with a rank below this has had all of its turns."""
        return min((turn.pair for turn in self.turns[self.turns_over :]), default=self.check.stop)

    def entries_for(self, pairs: int) -> int:
        """How many entries from the start of the queue it takes to hold the pairs with ranks below this."""
        last = max((number for number, turn in enumerate(self.turns) if turn.pair < pairs), default=-1)
        return sum(turn <= last for turn in self.turn_of_entry)

    def golds_of_entries(self, count: int) -> list[tuple[str, ...]]:
        return [self.golds[turn] for turn in self.turn_of_entry[:count] if turn in self.golds]


class Labels(NamedTuple):
    """For the first pairs in the order of their ranks: the other's pass less the baseline's.

    Where a label is missing, that is known only to within `doubt`. Leaving such a pair out would bias the answer,
    since it is the broken outputs that cannot be labelled, and the regressions that people have read.
    """

    difference: np.ndarray
    doubt: np.ndarray


def codes(comparison: Comparison, snapshots: Sequence[CheckSnapshot], place: int, count: int) -> np.ndarray:
    """As `verdicts.codes`, for the first `count` pairs. They are NaN where a label is missing.

    The question is not put to identical outputs, which are a tie whatever the answer.
    """
    found, question = np.full((count, 2), np.nan), comparison.design.questions[place]
    for snapshot in snapshots:
        found[snapshot.check.start :] = np.nan  # An earlier check may have begun pairs that this one has taken over.
        for number, golds in snapshot.golds.items():
            pair, system = snapshot.turns[number]
            letters = verdicts.letters_for(comparison, question, golds[place], comparison.fields.candidates)
            # The turn's own system comes first. A pairwise label speaks of its rival too.
            for column, letter in zip((system, 1 - system), letters if pair < count else "", strict=False):
                found[pair, column] = verdicts.CODES[letter]
    identical = comparison.pairs.filter(rank__lt=count, identical=True).values_list("rank", flat=True)
    found[list(identical)] = verdicts.CODES[verdicts.NEITHER]
    return found


def differences(comparison: Comparison, snapshots: Sequence[CheckSnapshot], place: int, count: int) -> Labels:
    known = codes(comparison, snapshots, place, count)
    known[verdicts.are_ties(known)] = 0
    middle = np.nan_to_num(known, nan=0.5)
    return Labels(middle[:, OTHER] - middle[:, BASELINE], np.isnan(known).sum(axis=1) / 2)
