"""A simulated world whose truth is known exactly, sampled by the product's own sampler and stopping rule.

An item has a true class and a difficulty. A judge's five draws are each right with a chance that depends on the
difficulty, and its call is their majority. Its errors therefore gather on the items where its draws split, though
some are unanimous. Half of the calls that fall one vote short of positive are left unresolved. Another judge, and
the annotators, find the same items hard.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import bdtrc, ndtr, ndtri

from blindcheck.stats import sampling
from blindcheck.stats.binary import kappa_of
from blindcheck.stats.design import Design
from blindcheck.stats.planner import Guess, expected_sample

DRAWS = 5
EASE = ndtri((np.arange(400) + 0.5) / 400)


@cache
def chance_right(rate: float, noise: float) -> np.ndarray:
    """One draw's chance of being right at each difficulty, for a judge whose majority is right `rate` of the time."""
    skill = brentq(lambda s: majority(ndtr((s + EASE) / noise)).mean() - rate, -10, 10)
    return ndtr((skill + EASE) / noise)


def majority(chance):
    return bdtrc(DRAWS // 2, DRAWS, chance)


@dataclass(frozen=True)
class Items:
    gold: np.ndarray
    ease: np.ndarray
    votes: np.ndarray
    call: np.ndarray

    @property
    def judge(self):
        return self.call == sampling.POSITIVE

    def __getitem__(self, index):
        return Items(self.gold[index], self.ease[index], self.votes[index], self.call[index])


@dataclass(frozen=True)
class Run:
    """A validation's items in serving order, and its strata if it has any."""

    items: Items
    stratum: np.ndarray | None = None
    sizes: tuple[int, ...] = ()

    def look(self, min_per_class=sampling.MIN_PER_CLASS):
        """The labelled items and their design when the run stops. A run that is too short gives all its items."""
        stop = sampling.stop_at(self.items.gold, min_per_class)
        return self.items[:stop], None if self.stratum is None else Design.from_pool(self.stratum[:stop], self.sizes)


@dataclass(frozen=True)
class World:
    """`noise` is the spread of one draw, against a spread of 1 between items."""

    prevalence: float
    sensitivity: float
    specificity: float
    noise: float = 0.7

    @cached_property
    def guess(self):
        return Guess(self.prevalence, self.sensitivity, self.specificity)

    @cached_property
    def truth(self):
        kappa = float(kappa_of(self.guess.table()))
        return {"kappa": kappa, "sensitivity": self.sensitivity, "specificity": self.specificity}

    @cached_property
    def chance_positive(self):
        """One draw's chance of being positive, by true class and difficulty."""
        return np.array([1 - chance_right(self.specificity, self.noise), chance_right(self.sensitivity, self.noise)])

    @property
    def name(self):
        return f"{self.sensitivity:.2f}, {self.specificity:.2f}"

    def generator(self):
        """A fixed stream that differs from world to world, so that rows of a table do not share their luck."""
        return np.random.default_rng([round(100 * x) for x in (self.prevalence, self.sensitivity, self.specificity)])

    def draw(self, rng, n):
        gold, ease = rng.random(n) < self.prevalence, rng.integers(len(EASE), size=n)
        votes = rng.binomial(DRAWS, self.chance_positive[gold.astype(int), ease])
        unresolved = (votes == DRAWS // 2) & (rng.random(n) < 0.5)
        return Items(gold, ease, votes, np.where(unresolved, sampling.NO_CALL, votes > DRAWS // 2))

    def judge_again(self, rng, items):
        """Fresh calls on these items, by this world's judge."""
        return rng.binomial(DRAWS, self.chance_positive[items.gold.astype(int), items.ease]) > DRAWS // 2

    def run(self, rng, stratified, confidence=True):
        seed = int(rng.integers(2**32))
        if not stratified:
            n = sampling.items_for(400, 400, self.prevalence)
            return Run(self.draw(rng, n)[sampling.random_order(n, seed)])
        expected, n = _expected(self.guess)
        pool = self.draw(rng, n)
        strata = sampling.stratify(pool.call, pool.votes % DRAWS == 0 if confidence else None, expected)
        order = sampling.serving_order(strata.stratum, seed)
        return Run(pool[order], strata.stratum[order], strata.sizes)


@cache
def _expected(guess):
    return expected_sample(guess, 10**9)


def covers(figure, truth):
    return figure.lower is not None and figure.lower <= truth <= figure.upper


def percent(*shares):
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def print_table(header, rows):
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
