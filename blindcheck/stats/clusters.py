"""How much less a sample says when its items come in clusters, such as several answers to one question.

Each figure has its own design effect (Kish 1965): its variance with clusters, over that with independent items.
Its interval is then made as usual, from counts that were divided by that effect.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from blindcheck.stats.design import Design
from blindcheck.stats.intervals import Codes, Floats, z_score
from blindcheck.stats.student import t_score

LEAST_CLUSTERS = 20
# A good judge makes too few errors to show whether they come together. So the prior's imagined items count this many
# times towards the effect, each as part of a cluster that is all alike. Chosen by simulation.
IMAGINED_ALIKE = 2.0
MOST_OVER_ALIKE = 2.0  # Weights and rare classes can take an effect somewhat past that of clusters that are all alike.


@dataclass(frozen=True)
class Effect:
    """`measured` is the design effect that the sample shows, and `cautious` is the same with the imagined items.

    `degrees` are its degrees of freedom, or None if no two items belong together. `if_alike` is the effect if each
    cluster's items were all alike.
    """

    measured: float = 1.0
    cautious: float = 1.0
    degrees: float | None = None
    if_alike: float = 1.0

    def at(self, conf: float) -> float:
        """What to divide counts by for an interval at this level. It allows for the effect being an estimate."""
        if self.degrees is None:
            return 1.0
        doubt = (t_score(conf, self.degrees) / z_score(conf)) ** 2
        # With one large cluster among single items the doubt is vast, but the effect cannot be.
        return max(1.0, self.cautious, min(self.cautious * doubt, MOST_OVER_ALIKE * self.if_alike))


def numbered(keys: Iterable[Hashable | None]) -> Codes:
    """Each item's cluster, numbered from 0 in order of first appearance. An item with None is a cluster of its own."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(object() if key is None else key, len(numbers)) for key in keys], np.intp)


def are_draws(cluster: Codes) -> bool:
    """Whether numbered clusters widen the intervals. A few contexts are segments, not a sample of all contexts."""
    return LEAST_CLUSTERS <= cluster.max(initial=-1) + 1 < len(cluster)


def with_clusters(design: Design | None, cluster: Codes) -> Design | None:
    """The design of a sample whose items have these numbered clusters."""
    if not are_draws(cluster):
        return design
    return replace(design or Design.random(len(cluster)), cluster=cluster)


def clustered(design: Design | None, keys: Iterable[Hashable | None]) -> Design | None:
    """The design of a sample in which items with the same key belong together."""
    return with_clusters(design, numbered(keys))


def effect(influence: Floats, design: Design | None, imagined: float = 0.0) -> Effect:
    """The design effect of a figure, by linearisation.

    `influence` is how far each item pulls the figure, and has a weighted mean of 0. It is NaN for an item that the
    figure does not use. `imagined` is the sum of the squared influence of the prior's items.
    """
    if design is None or design.cluster is None:
        return Effect()
    used = ~np.isnan(influence)
    cluster, weights, pulls = design.cluster[used], design.weights[used], (influence * design.weights)[used]
    sizes = np.bincount(cluster)
    if sizes.max(initial=0) <= 1:
        return Effect()
    shares = np.bincount(cluster, weights) / weights.sum()
    if np.count_nonzero(sizes) == 1:
        return Effect(len(cluster), len(cluster), 1.0, len(cluster))

    # A cluster pulls the estimate towards itself, so its distance is measured from the others' estimate (jackknife).
    together = ((np.bincount(cluster, pulls) / (1 - shares)) ** 2).sum()
    apart = ((pulls / (1 - weights / weights.sum())) ** 2).sum()
    # Sums of squares, since a long dot product starts BLAS threads that cost more than all the rest.
    independent = float((pulls**2).sum()) if design.equal else _stratified_variance(np.nan_to_num(influence), design)
    prior = IMAGINED_ALIKE * imagined * float(np.mean(weights**2))
    typical_size = float(sizes @ sizes) / len(cluster)
    measured = 1 + float(together - apart) / independent if independent > 0 else 1.0
    cautious = (measured * independent + typical_size * prior) / (independent + prior) if prior > 0 else measured
    return Effect(measured, cautious, _degrees(sizes, shares, cautious, typical_size), typical_size)


def _degrees(sizes: Codes, shares: Floats, effect: float, typical_size: float) -> float:
    """Satterthwaite's (1946). The more alike a cluster's items are, the more the largest clusters rule the variance."""
    likeness = np.clip((effect - 1) / (typical_size - 1), 0, 1)
    variances = shares**2 * (likeness + (1 - likeness) / np.maximum(sizes, 1))
    return max(float(variances.sum() ** 2 / (variances**2).sum()) - 1, 1.0)


def _stratified_variance(influence: Floats, design: Design) -> float:
    """With independent items: the spread within the strata, and the doubt about their shares."""
    sums = np.bincount(design.stratum, design.weights * influence, design.strata)
    live = design.labels > 0
    means = sums / np.where(live, design.mass, 1)
    within = ((design.weights * (influence - means[design.stratum])) ** 2).sum()
    return float(within + (sums[live] ** 2 / design.support[live]).sum())
