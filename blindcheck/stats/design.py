"""How a sample was drawn: its strata, weights and clusters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blindcheck.stats.intervals import Codes, Draws, Floats

WEIGHT_CLASSES = 8
MOST_STRATA = 20


@dataclass(frozen=True, eq=False)
class Design:
    """Each item's stratum and weight. `support` is, per stratum, the count of items that its share rests on.

    `cluster` numbers each item's cluster, or is None if the items are independent. `clusters.clustered` sets it.
    """

    stratum: Codes
    weights: Floats
    support: Floats
    cluster: Codes | None = None

    @classmethod
    def random(cls, n: int) -> "Design":
        return cls(np.zeros(n, np.intp), np.ones(n), np.array([float(n)]))

    @classmethod
    def from_pool(cls, stratum: ArrayLike, pool: ArrayLike, judged: ArrayLike | None = None) -> "Design":
        """`pool[h]` is the number of pool items in stratum h. An item's weight is that over the stratum's labels.

        Where `pool` was scaled up to a file's size, `judged` has the counts that it was scaled from. The strata's
        shares are only as certain as those.

        A stratum with no label cannot be measured. Its items are counted with the nearest stratum that has labels,
        so that the figures still speak for the whole pool.
        """
        codes, sizes = np.asarray(stratum, dtype=np.intp), np.array(pool, dtype=float)
        support = np.array(pool if judged is None else judged, dtype=float)
        labels = np.bincount(codes, minlength=len(sizes))
        if len(labels) > len(sizes) or (labels > sizes).any():
            raise ValueError("A stratum has more labelled items than the pool holds.")
        labelled = np.flatnonzero(labels)
        for empty in np.flatnonzero(labels == 0) if labelled.size else ():
            nearest = labelled[np.abs(labelled - empty).argmin()]
            for counts in (sizes, support):
                counts[nearest] += counts[empty]
                counts[empty] = 0
        return cls(codes, sizes[codes] / labels[codes], support)

    @classmethod
    def from_probabilities(
        cls, inclusion_prob: ArrayLike, stratum: ArrayLike | None = None, judged: Mapping[str, int] | None = None
    ) -> "Design":
        """Weights of one over each item's chance of being sampled. `stratum` holds names or codes.

        With named strata, a stratum's weights add up to its size in the pool. Without, items of like weight are
        grouped, and nothing but the sample says how large each group is. That is the cautious reading, so it is also
        taken when there are too many strata for each to show its own spread.

        `judged` is by the strata's names, and means what it does in `from_pool`.
        """
        chance = np.asarray(inclusion_prob, dtype=float)
        if not ((chance > 0) & (chance <= 1)).all():
            raise ValueError("Every inclusion probability must be above 0 and at most 1.")
        weights = 1 / chance
        if stratum is not None:
            names, codes = np.unique(np.asarray(stratum), return_inverse=True)
            if len(names) <= MOST_STRATA:
                support = [judged[name] for name in names] if judged else np.bincount(codes, weights)
                return cls(codes, weights, np.array(support, dtype=float))
        distinct, codes = np.unique(weights, return_inverse=True)
        if len(distinct) > WEIGHT_CLASSES:
            edges = np.geomspace(distinct[0], distinct[-1], WEIGHT_CLASSES + 1)[1:-1]
            codes = np.unique(np.digitize(weights, edges), return_inverse=True)[1]
        return cls(codes, weights, np.bincount(codes, weights) ** 2 / np.bincount(codes, weights**2))

    def take(self, mask: ArrayLike) -> "Design":
        """The design of some of the items. They keep their weights, and their strata's shares are less certain."""
        return self.at(np.flatnonzero(np.asarray(mask, dtype=bool)))

    def at(self, keep: Codes) -> "Design":
        """As `take`, for the items in these places."""
        kept = np.bincount(self.stratum[keep], minlength=self.strata)
        left_out = 1 - kept / np.maximum(self.labels, 1)
        support = self.support / (1 + self.support * left_out / np.maximum(kept, 1))
        cluster = None if self.cluster is None else self.cluster[keep]
        return Design(self.stratum[keep], self.weights[keep], np.where(kept > 0, support, 0.0), cluster)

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
    """The design if its weights change anything: a sample with equal weights is treated as a random one."""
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
