"""The yardstick's items, people and judges, and a round on them. All are simulated.

It takes the statistics from whichever package it is given, so that today's and the released ones meet the same world.
"""

from dataclasses import dataclass
from importlib import import_module
from types import SimpleNamespace

import numpy as np

FAILS = np.array([0.1, 0.2, 0.3])
RIGHT, PEOPLE_RIGHT, BOUND = 0.92, 0.97, 0.8
CATCHES = {1: np.array([0.65, RIGHT, RIGHT]), 2: np.full(3, RIGHT)}  # By version: the share of true fails.
PILOT, DATASET = 60, 20_000
QUESTIONS = (0, 1, 2)
ENOUGH = 3000  # Items made for a round. The longest, 200 fails at one in ten, takes about 2,000.


def statistics(package):
    names = ("binary", "criteria", "design", "planner", "sampling")
    return SimpleNamespace(**{name: import_module(f"{package}.{name}") for name in names})


def truth(version, question):
    """The judge's sensitivity and specificity against gold, which is the majority of three people."""
    wrong = (1 - PEOPLE_RIGHT) ** 2 * (1 + 2 * PEOPLE_RIGHT)
    shares, says_pass = np.array([1 - FAILS[question], FAILS[question]]), [RIGHT, 1 - CATCHES[version][question]]
    passed, failed = shares * [1 - wrong, wrong], shares * [wrong, 1 - wrong]
    return passed @ says_pass / passed.sum(), 1 - failed @ says_pass / failed.sum()


def draw(rng, n, sparing=False):
    """Questions × items: the gold, the readings that each question alone takes, and each version's calls.

    True is a pass. With `sparing`, which the product does not do, a second person reads only the items that the first
    failed on some question, and a tenth of the others.
    """
    passes = rng.random((3, n)) >= FAILS[:, None]
    first, second, third = passes == (rng.random((3, 3, n)) < PEOPLE_RIGHT)
    calls = {
        version: passes == (rng.random((3, n)) < np.where(passes, RIGHT, catches[:, None]))
        for version, catches in CATCHES.items()
    }
    twice = ~first.all(axis=0) | (rng.random(n) < 0.1) if sparing else np.ones(n, bool)
    split = twice & (first != second)
    return np.where(split, third, first), 1 + twice + split, calls


def readings(taken):
    """A split on any of the questions has the whole item read again."""
    return int(taken.max(axis=0).sum())


def pilot(rng, questions):
    return readings(draw(rng, PILOT)[1][list(questions)])


def guess(stats, question):
    return stats.planner.Guess(1 - FAILS[question], RIGHT, RIGHT)


@dataclass
class Outcome:
    """`covered` says, for each final interval, whether it holds the truth."""

    result: str
    items: int
    covered: list


class Round:
    """A sample in serving order. `cut_by` is the version and question whose calls cut the strata, if there are any."""

    def __init__(self, stats, rng, questions, cut_by=None, sparing=False):
        self.stats, self.questions, self.stratum = stats, list(questions), None
        sampling, seed = stats.sampling, int(rng.integers(2**32))
        if cut_by is None:
            gold, taken, calls = draw(rng, ENOUGH, sparing)
            order = sampling.random_order(ENOUGH, seed)
        else:
            expected, self.pool = stats.planner.expected_sample(guess(stats, cut_by[1]), DATASET)
            pools = -(-ENOUGH // self.pool)
            gold, taken, calls = draw(rng, pools * self.pool, sparing)
            strata = sampling.stratify(calls[cut_by[0]][cut_by[1]], None, expected).stratum.reshape(pools, -1)
            order = np.concatenate(
                [n * self.pool + sampling.serving_order(each, seed) for n, each in enumerate(strata)]
            )
            self.stratum = strata.ravel()[order]
        self.gold, self.taken = gold[:, order], taken[:, order]
        self.calls = {version: each[:, order] for version, each in calls.items()}

    def readings(self, items):
        return readings(self.taken[self.questions, :items])

    def end(self, question, per_class):
        return self.stats.sampling.stop_at(self.gold[question], per_class) or self.gold.shape[1]

    def decide(self, version, question, items, draws):
        """The result on the first items, and whether each rate's interval holds the truth."""
        stats, design = self.stats, None
        if self.stratum is not None:
            pooled = self.stratum[: -(-items // self.pool) * self.pool]
            design = stats.design.Design.from_pool(self.stratum[:items], np.bincount(pooled))
        gold, calls = self.gold[question, :items], self.calls[version][question, :items]
        table = stats.binary.Posterior(gold, calls, design, stats.binary.own_draws(gold, calls, draws))
        rates = {"sensitivity": table.sensitivity(), "specificity": table.specificity()}
        criteria = stats.criteria.Criteria(min_sensitivity=BOUND, min_specificity=BOUND)
        covered = [
            each.lower <= rate <= each.upper
            for each, rate in zip(rates.values(), truth(version, question), strict=True)
        ]
        return stats.criteria.decide(criteria, n=items, **rates).result, covered

    def look(self, version, look):
        """A record of all the round's questions, at 50, 100 or 200 a class."""
        items = max(self.end(question, 50 * 2 ** (look - 1)) for question in self.questions)
        draws = self.stats.binary.Draws(conf=self.stats.criteria.look_level(look))
        results, covered = zip(*(self.decide(version, each, items, draws) for each in self.questions), strict=True)
        return Outcome(whole(results), items, [flag for each in covered for flag in each])


def whole(results):
    return "not_met" if "not_met" in results else "inconclusive" if "inconclusive" in results else "met"


def by_hand(stats, rng, stratified, together):
    """Readings, and version 2's outcome, where each version has fresh items and the lead doubles undecided rounds.

    `together` lists the questions of each round. Once any is not met, the lead extends none.
    """
    total = sum(pilot(rng, questions) for questions in together)
    for version in (1, 2):
        rounds = [Round(stats, rng, each, (version, each[0]) if stratified else None) for each in together]
        outcomes = [each.look(version, 1) for each in rounds]
        for look in (2, 3):
            if whole([each.result for each in outcomes]) == "inconclusive":
                outcomes = [
                    round.look(version, look) if outcome.result == "inconclusive" else outcome
                    for round, outcome in zip(rounds, outcomes, strict=True)
                ]
        total += sum(round.readings(outcome.items) for round, outcome in zip(rounds, outcomes, strict=True))
    covered = [flag for each in outcomes for flag in each.covered]
    return total, Outcome(whole([each.result for each in outcomes]), 0, covered)


def summary(runs):
    """Mean readings with their standard error, the shares that end clear and met, and the lowest coverage of a rate."""
    totals, outcomes = zip(*runs, strict=True)
    results = np.array([each.result for each in outcomes])
    return {
        "readings": float(np.mean(totals)),
        "error": float(np.std(totals) / len(totals) ** 0.5),
        "clear": float(np.mean(results != "inconclusive")),
        "met": float(np.mean(results == "met")),
        "coverage": float(np.mean([each.covered for each in outcomes], axis=0).min()),
    }
