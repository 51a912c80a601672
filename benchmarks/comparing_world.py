"""Simulated pairs of two systems' outputs, with a judge that may err differently on each. It needs NumPy alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Pairs(NamedTuple):
    """`gold` and `judge` have a row for the baseline and one for the other system, with 1 for a pass."""

    gold: np.ndarray
    judge: np.ndarray
    cluster: np.ndarray | None

    def differences(self, labelled):
        """The judge's, and the people's at these places."""
        people = np.full(self.gold.shape[1], np.nan)
        people[labelled] = self.gold[1, labelled] - self.gold[0, labelled]
        return self.judge[1] - self.judge[0], people


@dataclass(frozen=True)
class World:
    """`gains` and `regressions` are the true shares of pairs. Of the others, 70% pass in both systems.

    The judge is wrong on `errors` of the outputs, and also passes `favour` of the other system's fails. In a cluster of
    `size`, each pair is a copy of the cluster's own with the chance `alike`.
    """

    name: str
    gains: float
    regressions: float
    errors: float = 0.1
    favour: float = 0.0
    size: int = 1
    alike: float = 0.7
    pairwise: bool = False
    whole_clusters: bool = True  # Whether whole clusters are drawn for labelling, or single pairs.

    @property
    def truth(self):
        return self.gains - self.regressions

    def draw(self, rng, count):
        cluster = np.arange(count) // self.size
        luck = rng.random((4, count))
        if self.size > 1:
            luck = np.where(rng.random(count) < self.alike, luck[:, cluster * self.size], luck)
        changed = self.gains + self.regressions
        gain, regression = luck[0] < self.gains, (luck[0] >= self.gains) & (luck[0] < changed)
        both = luck[0] >= 1 - 0.7 * (1 - changed)
        gold = np.array([regression | both, gain | both])
        judge = gold ^ (luck[1:3] < self.errors)
        if self.pairwise:  # It never calls a tie.
            prefers_other = np.where(gain | regression, gain ^ (luck[1] < self.errors), luck[2] < 0.5)
            prefers_other |= luck[3] < self.favour
            judge = np.array([~prefers_other, prefers_other])
        else:
            judge[1] |= luck[3] < self.favour
        return Pairs(gold.astype(float), judge.astype(float), cluster if self.size > 1 else None)

    def order(self, rng, count, labels):
        """The places of the pairs to label."""
        size = self.size if self.whole_clusters else 1
        first = rng.choice(count // size, labels // size, replace=False) * size
        return (first[:, None] + np.arange(size)).ravel()


EQUAL = (
    World("Equal, a fair judge", 0.1, 0.1),
    World("Equal, a judge that favours one", 0.1, 0.1, favour=0.4),
    World("Equal, a near-perfect judge that favours one", 0.1, 0.1, errors=0, favour=0.1),
    World("Equal and seldom different, a judge that favours one", 0.01, 0.01, errors=0.01, favour=0.1),
    World("Equal, a pairwise judge that favours one", 0.3, 0.3, favour=0.3, pairwise=True),
    World("Equal, a near-perfect pairwise judge that favours one", 0.5, 0.5, errors=0, favour=0.05, pairwise=True),
    World("Equal, clusters of 5, a judge that favours one", 0.1, 0.1, favour=0.4, size=5),
    World("The same, with single pairs drawn for labelling", 0.1, 0.1, favour=0.4, size=5, whole_clusters=False),
)
UNEQUAL = (
    World("10 points better", 0.15, 0.05),
    World("10 points better, a good judge", 0.15, 0.05, errors=0.02),
    World("3 points better and never worse", 0.03, 0.0, errors=0.02),
    World("20 points better, a pairwise judge", 0.45, 0.25, pairwise=True),
    World("10 points better, clusters of 5", 0.15, 0.05, size=5),
)
