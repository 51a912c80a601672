"""How a sample was drawn, and draws of what the population behind it may be like.

Every interval here is drawn on patterns (the cells of a table), never on items, so its cost does not grow with the
sample. Within a stratum the patterns' shares follow a Dirichlet posterior, and so do the strata's own shares.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindcheck.stats.intervals import Codes, Draws, Floats

WEIGHT_CLASSES = 8
MOST_STRATA = 20
PATTERNS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Design:
    """Each item's stratum and weight. `support` is, per stratum, the count of items that its share rests on."""

    stratum: Codes
    weights: Floats
    support: Floats

    @classmethod
    def from_pool(cls, stratum: ArrayLike, pool: ArrayLike) -> "Design":
        """`pool[h]` is the number of pool items in stratum h. An item's weight is that over the stratum's labels.

        A stratum with no label cannot be measured. Its items are counted with the nearest stratum that has labels,
        so that the figures still speak for the whole pool.
        """
        codes, sizes = np.asarray(stratum, dtype=np.intp), np.array(pool, dtype=float)
        labels = np.bincount(codes, minlength=len(sizes))
        if len(labels) > len(sizes) or (labels > sizes).any():
            raise ValueError("A stratum has more labelled items than the pool holds.")
        labelled = np.flatnonzero(labels)
        for empty in np.flatnonzero(labels == 0) if labelled.size else ():
            sizes[labelled[np.abs(labelled - empty).argmin()]] += sizes[empty]
            sizes[empty] = 0
        return cls(codes, sizes[codes] / labels[codes], sizes)

    @classmethod
    def from_probabilities(cls, inclusion_prob: ArrayLike, stratum: ArrayLike | None = None) -> "Design":
        """Weights of one over each item's chance of being sampled. `stratum` holds names or codes.

        With named strata, a stratum's weights add up to its size in the pool. Without, items of like weight are
        grouped, and nothing but the sample says how large each group is. That is the cautious reading, so it is also
        taken when there are too many strata for each to show its own spread.
        """
        chance = np.asarray(inclusion_prob, dtype=float)
        if not ((chance > 0) & (chance <= 1)).all():
            raise ValueError("Every inclusion probability must be above 0 and at most 1.")
        weights = 1 / chance
        if stratum is not None:
            names, codes = np.unique(np.asarray(stratum), return_inverse=True)
            if len(names) <= MOST_STRATA:
                return cls(codes, weights, np.bincount(codes, weights).astype(float))
        distinct, codes = np.unique(weights, return_inverse=True)
        if len(distinct) > WEIGHT_CLASSES:
            edges = np.geomspace(distinct[0], distinct[-1], WEIGHT_CLASSES + 1)[1:-1]
            codes = np.unique(np.digitize(weights, edges), return_inverse=True)[1]
        return cls(codes, weights, np.bincount(codes, weights) ** 2 / np.bincount(codes, weights**2))

    def take(self, mask: ArrayLike) -> "Design":
        """The design of some of the items. They keep their weights, and their strata's shares are less certain."""
        keep = np.asarray(mask, dtype=bool)
        kept = np.bincount(self.stratum[keep], minlength=self.strata)
        left_out = 1 - kept / np.maximum(self.labels, 1)
        support = self.support / (1 + self.support * left_out / np.maximum(kept, 1))
        return Design(self.stratum[keep], self.weights[keep], np.where(kept > 0, support, 0.0))

    @property
    def strata(self) -> int:
        return len(self.support)

    @cached_property
    def labels(self) -> Codes:
        return np.bincount(self.stratum, minlength=self.strata)

    @cached_property
    def mass(self) -> Floats:
        """Each stratum's total weight."""
        return np.bincount(self.stratum, self.weights, self.strata).astype(float)

    @cached_property
    def equal(self) -> bool:
        return not self.weights.size or bool(np.ptp(self.weights) <= 1e-12 * self.weights[0])

    @property
    def effective_n(self) -> float:
        """The size of a random sample that would weigh as much (Kish 1965)."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum()) if self.weights.size else 0.0

    def tally(self, pattern: Codes, patterns: int, weights: Floats | None = None) -> Floats:
        """Counts or sums of weights, as strata × patterns."""
        flat = np.bincount(self.stratum * patterns + pattern, weights, self.strata * patterns)
        return flat.reshape(self.strata, patterns).astype(float)


def unequal(design: Design | None) -> Design | None:
    """The design if it changes anything: a sample with equal weights is treated as a random one."""
    return None if design is None or design.equal else design


def restrict(design: Design | None, mask: ArrayLike) -> Design | None:
    return design if design is None or np.all(mask) else design.take(mask)


def totals(pattern: Codes, patterns: int, design: Design | None) -> Floats:
    """The weight of each pattern, or its count in a random sample."""
    design = unequal(design)
    return np.bincount(pattern, design.weights if design else None, patterns).astype(float)


def fixed_by_stratum(seen: NDArray[np.bool_]) -> bool:
    """Whether the strata were cut by a yes-or-no trait, given which of its two values each stratum shows."""
    return bool(seen.any(axis=0).all() and not seen.all(axis=1).any())


def draw_means(
    pattern: Codes,
    features: Floats,
    prior: Floats,
    design: Design | None,
    draws: Draws,
    possible: NDArray[np.bool_] | None = None,
) -> tuple[Floats, Floats]:
    """The weighted means of the items' features, and posterior draws of them (features × draws).

    Item i has the features `features[pattern[i]]`. `prior[p]` imagined items have pattern p, seen or not. They are
    shared among the strata in which that pattern is `possible` (strata × patterns), in proportion to the strata's
    weights, because a heavy stratum is where an unseen error matters.
    """
    rng, design = draws.generator(), unequal(design)
    weight = totals(pattern, len(features), design)
    estimate = weight @ features / weight.sum()
    if design is None:
        return estimate, _dirichlet_means(rng, weight + prior, np.ones_like(weight), features, draws.count)

    first = design.tally(pattern, len(features), design.weights)
    second = design.tally(pattern, len(features), design.weights**2)
    typical = design.mass / np.maximum(design.labels, 1)
    room = typical[:, None] * (np.ones_like(first) if possible is None else possible)
    # A sum of weighted unit exponentials, as one gamma variate with the same mean and variance.
    scale = np.where(first > 0, second / np.where(first > 0, first, 1), np.maximum(typical, 1e-300)[:, None])
    # Dirichlet draws on n labels vary as pq / (n + 1), where pq / (n - 1) is unbiased. Small strata add that up.
    scale *= (np.maximum(design.labels, 3) / np.maximum(design.labels - 2, 1))[:, None]
    shape = first / scale + prior * room / np.maximum(room.sum(axis=0), 1e-300)

    live = np.flatnonzero(design.labels)
    support = design.support[live, None]
    shares = rng.standard_gamma(support + 0.5, (len(live), draws.count)) * design.mass[live, None] / support
    shares /= shares.sum(axis=0)
    means = np.zeros((features.shape[1], draws.count))
    for share, h in zip(shares, live, strict=True):
        means += share * _dirichlet_means(rng, shape[h], scale[h], features, draws.count)
    return estimate, means


def _dirichlet_means(rng: np.random.Generator, shape: Floats, scale: Floats, features: Floats, count: int) -> Floats:
    used = np.flatnonzero(shape)
    sums, total = np.zeros((features.shape[1], count)), np.zeros(count)
    for start in range(0, len(used), PATTERNS_AT_ONCE):
        part = used[start : start + PATTERNS_AT_ONCE]
        mass = rng.standard_gamma(shape[part, None], (len(part), count))
        sums += (features[part].T * scale[part]) @ mass
        total += scale[part] @ mass
    return sums / total


def resample_cells(cell: Codes, cells: int, design: Design | None, draws: Draws) -> Floats:
    """The usual bootstrap over items, within strata, as each cell's weight (cells × draws)."""
    rng, design = draws.generator(), unequal(design)
    if design is None:
        return rng.multinomial(len(cell), totals(cell, cells, None) / len(cell), draws.count).T.astype(float)
    counts, weights = design.tally(cell, cells), design.tally(cell, cells, design.weights)
    resampled = np.zeros((draws.count, cells))
    for h in np.flatnonzero(design.labels):
        picks = rng.multinomial(design.labels[h], counts[h] / design.labels[h], draws.count)
        resampled += picks * weights[h] / np.maximum(counts[h], 1)
    return resampled.T


def distinct_rows(rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], Codes]:
    """The distinct rows of a matrix of small whole numbers from 0, and which of them each row is."""
    key = np.zeros(len(rows), dtype=np.intp)
    for column in rows.T:
        if key.max() > 2**40:
            key = np.unique(key, return_inverse=True)[1]
        key = key * (column.max() + 1) + column
    keys, pattern = np.unique(key, return_inverse=True)
    example = np.empty(len(keys), dtype=np.intp)
    example[pattern] = np.arange(len(rows))
    return rows[example], pattern
