"""Score limits for the mean of values that are mostly alike, such as paired differences that are mostly 0.

The usual interval takes its variance from the sample, and so has no width when the sample shows no difference. A score
interval takes it from the likeliest population whose mean is the limit. For values of 0 and 1 that gives Wilson's
interval, and for -1, 0 and 1 it gives Tango's.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from blindcheck.stats import clusters
from blindcheck.stats.design import Design
from blindcheck.stats.intervals import NO_ITEMS, Codes, Figure, Floats, undefined, z_score

TRACE = 1e-9  # The share of the sample that stands for the largest value that is possible.
# The likeliest populations with a higher mean weigh each value by 1 / (gap + its distance from the largest).
GAPS = np.geomspace(1e5, 1e-14, 96)
FINER = np.linspace(0, 1, 48)


class Sample:
    """Values between -1 and 1, or little more. `cluster` numbers each one's cluster, or is None."""

    def __init__(self, values: Floats, cluster: Codes | None = None) -> None:
        self.values, self.cluster, self.n = values, cluster, len(values)
        self.distinct, counts = np.unique(values, return_counts=True)
        self.shares = counts / max(self.n, 1)
        self.mean = float((counts * self.distinct).sum()) / max(self.n, 1)
        self.square = float((self.shares * self.distinct**2).sum())
        self.variance = max(self.square - self.mean**2, 0.0)

    @cached_property
    def effect(self) -> clusters.Effect:
        if self.cluster is None or not self.n:
            return clusters.Effect()
        design = replace(Design.random(self.n), cluster=self.cluster)
        return clusters.effect(self.values - self.mean, design, imagined=1.0)

    @cached_property
    def figure(self) -> Figure:
        """The mean, with its 95% interval."""
        if not self.n:
            return undefined(NO_ITEMS)
        below, above = self.arms(0.95)
        return Figure(self.mean, max(self.mean - below, -1.0), min(self.mean + above, 1.0), self.n)

    def arms(
        self, conf: float, *, unseen: float = 1.0, inflation: float = 1.0, other_variance: float = 0.0
    ) -> tuple[float, float]:
        """How far the limits lie below and above the mean.

        The population may hold values as far out as ±`unseen`, though the sample does not. The variance is multiplied
        by `inflation`, and `other_variance` is that of whatever else is added to the mean.
        """
        n, z = self.n / self.effect.at(conf) / inflation, z_score(conf)
        below, above = (_arm(side * self.distinct, self.shares, n, z, unseen, other_variance) for side in (-1, 1))
        return below, above

    def covariance(self, part: "Sample") -> float:
        """Of this mean with that of other values on some of its items, from the clusters that they share."""
        if self.cluster is None or part.cluster is None:
            return 0.0
        return float((self._by_cluster[part.cluster] * (part.values - part.mean)).sum()) / self.n / part.n

    @cached_property
    def _by_cluster(self) -> Floats:
        assert self.cluster is not None
        return np.bincount(self.cluster, self.values - self.mean).astype(float, copy=False)


def _arm(values: Floats, shares: Floats, n: float, z: float, unseen: float, other_variance: float) -> float:
    largest = max(float(values.max()), unseen)
    centred = np.append(values, largest) - (values * shares).sum()
    shares, distance = np.append(shares, TRACE), largest - np.append(values, largest)

    def shift_and_allowed(gaps: Floats) -> tuple[Floats, Floats]:
        weights = shares / (gaps[:, None] + distance)
        weights /= weights.sum(axis=1, keepdims=True)
        shift = (weights * centred).sum(axis=1)
        variance = np.maximum((weights * centred**2).sum(axis=1) - shift**2, 0)
        return shift, z * np.sqrt(variance / n + other_variance)

    gaps = GAPS
    for _ in range(2):  # Find the step in which the shift passes what its own variance allows, then look inside it.
        shift, allowed = shift_and_allowed(gaps)
        within = np.flatnonzero(shift <= allowed)
        last = int(within[-1]) if within.size else 0
        if last == len(gaps) - 1:
            return float(allowed[last])
        gaps = gaps[last] * (gaps[last + 1] / gaps[last]) ** FINER
    step = slice(last, last + 2)
    return float(np.interp(0, (shift - allowed)[step], allowed[step]))
