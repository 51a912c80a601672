"""Draws of what the population behind a sample may be like, and intervals from them.

Every interval here is drawn on patterns (the cells of a table), never on items, so its cost does not grow with the
sample. Within a stratum the patterns' shares follow a Dirichlet posterior, and so do the strata's own shares.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from blindcheck.stats import clusters
from blindcheck.stats.design import Design, totals, unequal
from blindcheck.stats.intervals import NO_ITEMS, Codes, Draws, Figure, Floats, drawn, widest

PATTERNS_AT_ONCE = 512
STEP = 1e-6  # Of the numerical derivative that gives a pattern's influence.

# From the features' means to a figure. Given features × draws, it gives a figure for each draw.
Statistic = Callable[[Floats], Floats]


class Means:
    """The weighted means of the items' features, and posterior draws of them.

    Item i has the features `features[pattern[i]]`. `prior[p]` imagined items have pattern p, seen or not. They are
    shared among the strata in which that pattern is `possible` (strata × patterns), in proportion to the strata's
    weights, because a heavy stratum is where an unseen error matters.
    """

    def __init__(
        self,
        pattern: Codes,
        features: Floats,
        prior: Floats,
        design: Design | None,
        draws: Draws,
        possible: NDArray[np.bool_] | None = None,
    ) -> None:
        self.pattern, self.features, self.prior = pattern, features, prior
        self.design, self.draws, self.possible = design, draws, possible
        self.weight = totals(pattern, len(features), design)
        self.estimate: Floats = self.weight @ features / (self.weight.sum() or np.nan)

    @classmethod
    def with_imagined(
        cls, pattern: Codes, seen: Floats, imagined: Floats, each: float, design: Design | None, draws: Draws
    ) -> "Means":
        """The prior is `each` items of every row of features in `imagined`."""
        prior = np.concatenate([np.zeros(len(seen)), np.full(len(imagined), each)])
        return cls(pattern, np.vstack([seen, imagined]), prior, design, draws)

    @cached_property
    def values(self) -> Floats:
        """Features × draws, as if the items were independent."""
        return self._draw(1.0)

    def figure(
        self,
        statistic: Statistic,
        n: int,
        *,
        x: int | None = None,
        conf: float | None = None,
        why: str = NO_ITEMS,
        uses: list[int] | None = None,
    ) -> Figure:
        """A statistic with its interval. `uses` lists the patterns that it rests on, if those are not all."""
        estimate, conf = float(statistic(self.estimate)), conf or self.draws.conf
        figure = drawn(estimate, statistic(self.values), n, conf, x=x, why=why)
        if figure.estimate is None or (values := self.clustered_values(statistic, uses)) is self.values:
            return figure
        return widest(figure, drawn(estimate, statistic(values), n, conf))

    def clustered_values(self, statistic: Statistic, uses: list[int] | None = None) -> Floats:
        """Features × draws, spread as widely as the clusters leave this statistic."""
        effect = self.effect(statistic, uses).at(self.draws.conf)
        return self.values if effect == 1 else self._draw(effect)

    def effect(self, statistic: Statistic, uses: list[int] | None = None) -> clusters.Effect:
        if self.design is None or self.design.cluster is None:
            return clusters.Effect()
        centre = self.estimate[:, None]
        nudged = statistic(centre + STEP * (self.features.T - centre))
        influence = np.nan_to_num((nudged - statistic(self.estimate)) / STEP)
        imagined = float(self.prior @ influence**2)
        if uses is not None:
            influence[np.setdiff1d(np.arange(len(influence)), uses)] = np.nan
        return clusters.effect(influence[self.pattern], self.design, imagined)

    def _draw(self, effect: float) -> Floats:
        """Each item counts as 1 / `effect` of one."""
        rng, count, design, features = self.draws.generator(), self.draws.count, unequal(self.design), self.features
        if design is None:
            return _dirichlet_means(rng, self.weight / effect + self.prior, np.ones(len(features)), features, count)

        first = design.tally(self.pattern, len(features), design.weights)
        second = design.tally(self.pattern, len(features), design.weights**2)
        typical = design.mass / np.maximum(design.labels, 1)
        room = typical[:, None] * (np.ones_like(first) if self.possible is None else self.possible)
        # A sum of weighted unit exponentials, as one gamma variate with the same mean and variance.
        scale = np.where(first > 0, second / np.where(first > 0, first, 1), np.maximum(typical, 1e-300)[:, None])
        # Dirichlet draws on n labels vary as pq / (n + 1), where pq / (n - 1) is unbiased. Small strata add that up.
        scale *= (np.maximum(design.labels, 3) / np.maximum(design.labels - 2, 1))[:, None]
        shape = first / scale / effect + self.prior * room / np.maximum(room.sum(axis=0), 1e-300)

        live = np.flatnonzero(design.labels)
        support = design.support[live, None] / effect
        # The half item shrinks too, or a small stratum would gain on the large ones.
        shares = rng.standard_gamma(support + 0.5 / effect, (len(live), count)) * design.mass[live, None] / support
        shares /= shares.sum(axis=0)
        means = np.zeros((features.shape[1], count))
        for share, h in zip(shares, live, strict=True):
            means += share * _dirichlet_means(rng, shape[h], scale[h], features, count)
        return means


def _dirichlet_means(rng: np.random.Generator, shape: Floats, scale: Floats, features: Floats, count: int) -> Floats:
    used = np.flatnonzero(shape)
    sums, total = np.zeros((features.shape[1], count)), np.zeros(count)
    for start in range(0, len(used), PATTERNS_AT_ONCE):
        part = used[start : start + PATTERNS_AT_ONCE]
        mass = rng.standard_gamma(shape[part, None], (len(part), count))
        sums += (features[part].T * scale[part]) @ mass
        total += scale[part] @ mass
    # A stratum that counts for a tiny part of an item can draw no mass at all.
    return sums / np.where(total > 0, total, np.nan)
