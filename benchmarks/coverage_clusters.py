"""How often 95% intervals hold the truth when items come in clusters: `python -m benchmarks.coverage_clusters`.

A cluster has a lean towards one class, and a difficulty, that its items share. `likeness` is the correlation of two
items' hidden normal scores for each. The truth is known exactly, since every score is standard normal.
"""

import argparse
import itertools
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from benchmarks.coverage_world import covers, percent, print_table
from blindcheck.stats.binary import Posterior, kappa_of, own_draws
from blindcheck.stats.clusters import clustered
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import Draws
from blindcheck.stats.planner import Guess
from blindcheck.stats.sampling import MIN_PER_CLASS

SHAPES = ((20, 15), (20, 50), (50, 6), (200, 3))  # Clusters, and their mean size.
JUDGES = (0.7, 0.85, 0.97)
KINDS = {"equal": (False, False), "unequal": (True, False), "unequal, weighted": (True, True)}
FIGURES = ("kappa", "sensitivity", "specificity")


@dataclass(frozen=True)
class Clusters:
    count: int
    size: int
    skill: float
    unequal: bool = False
    likeness: float = 0.5
    prevalence: float = 0.4

    @property
    def truth(self):
        kappa = float(kappa_of(Guess(self.prevalence, self.skill, self.skill).table()))
        return {"kappa": kappa, "sensitivity": self.skill, "specificity": self.skill}

    def generator(self):
        return np.random.default_rng([self.count, self.size, round(100 * self.skill), self.unequal])

    def clusters(self, rng, times=1):
        """Each item's cluster. Unequal sizes are geometric, so the largest of 20 is over three times the mean."""
        size = times * self.size
        sizes = rng.geometric(1 / size, self.count) if self.unequal else np.full(self.count, size)
        return np.repeat(np.arange(self.count), sizes)

    def happens(self, rng, cluster, chance):
        shared, own = rng.standard_normal(self.count)[cluster], rng.standard_normal(len(cluster))
        return self.likeness**0.5 * shared + (1 - self.likeness) ** 0.5 * own < ndtri(chance)

    def draw(self, rng, times=1):
        cluster = self.clusters(rng, times)
        gold = self.happens(rng, cluster, self.prevalence)
        return cluster, gold, gold == self.happens(rng, cluster, self.skill)

    def sample(self, rng, weighted=False):
        """Enough of each class for a record. A weighted one takes ½ of a pool's positive calls and ⅙ of the rest."""
        while True:
            cluster, gold, judge = self.draw(rng, 3 if weighted else 1)
            design = None
            if weighted:
                kept = rng.random(len(gold)) < np.where(judge, 1 / 2, 1 / 6)
                design = Design.from_pool(judge[kept], np.bincount(judge, minlength=2))
                cluster, gold, judge = cluster[kept], gold[kept], judge[kept]
            if min(gold.sum(), (~gold).sum()) >= MIN_PER_CLASS and len(set(cluster)) >= min(self.count, 20):
                return cluster, gold, judge, design


def both_ways(cluster, gold, judge, design=None):
    """The headline figures as if the items were independent, and with their clusters."""
    draws = own_draws(gold, judge, Draws(1000))
    tables = [Posterior(gold, judge, each, draws) for each in (design, clustered(design, cluster.tolist()))]
    return [{name: getattr(table, name)() for name in FIGURES} for table in tables]


def coverage(world, weighted, runs):
    """Coverage as independent and with clusters, the most often that a figure is wrongly met, and the widths' ratio."""
    rng, covered, met, widths = world.generator(), [], [], []
    for _ in range(runs):
        cluster, gold, judge, design = world.sample(rng, weighted)
        figures, truth = both_ways(cluster, gold, judge, design), world.truth
        covered.append([[covers(each[name], truth[name]) for name in FIGURES] for each in figures])
        met.append([figures[1][name].lower >= truth[name] for name in FIGURES])
        widths.append([each["kappa"].halfwidth for each in figures])
    before, after = np.mean(widths, axis=0)
    return *np.mean(covered, axis=0), np.mean(met, axis=0).max(), after / before


def rows(runs, likeness):
    for (count, size), skill, (kind, (unequal, weighted)) in itertools.product(SHAPES, JUDGES, KINDS.items()):
        before, after, met, wider = coverage(Clusters(count, size, skill, unequal, likeness), weighted, runs)
        yield f"{count} × {size}", kind, skill, percent(before.min()), percent(*after), percent(met), f"{wider:.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--likeness", type=float, default=0.5)
    options = parser.parse_args()
    header = ["Clusters", "Sizes", "Judge", "As independent, lowest", "With clusters", "Wrongly met", "Times as wide"]
    print_table(header, rows(options.runs, options.likeness))
