"""A rate corrected with each segment's own error rates, since a judge may err far more on one kind of item."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.binary import Posterior
from blindcheck.stats.clusters import LEAST_CLUSTERS
from blindcheck.stats.correction import cut_to_range, rate_draws, rogan_gladen, undone
from blindcheck.stats.design import Design, restrict
from blindcheck.stats.intervals import DEFAULT, NO_ITEMS, Draws, Figure, Floats, undefined, widest
from blindcheck.stats.means import Means
from blindcheck.stats.rates import Counts, counted_effect

LEAST_FOR_OWN_RATES = 10  # Gold labels on each side.
MOST_UNKNOWN = 0.5  # The share of the data that may be beyond correction before the whole is refused.


@dataclass(frozen=True)
class SegmentRate:
    """Without `own_rates`, the record had too few labels in this segment, and its pooled error rates were used."""

    raw: Figure
    corrected: Figure
    own_rates: bool


@dataclass(frozen=True)
class SegmentedRate:
    corrected: Figure
    segments: dict[str, SegmentRate]


@dataclass(frozen=True)
class _Part:
    """New items that are corrected together. `labelled` marks their segment's rows, and is None for pooled rates."""

    x: np.ndarray
    n: np.ndarray
    labelled: np.ndarray | None
    corrected: Figure


def by_segment(
    gold: ArrayLike,
    judge: ArrayLike,
    segment: ArrayLike,
    calls: Mapping[str, tuple[Counts, Counts]],
    design: Design | None = None,
    draws: Draws = DEFAULT,
) -> SegmentedRate:
    """Rogan–Gladen for each segment, and for the whole. `calls` has each segment's `x` and `n` in the new data.

    `gold`, `judge`, `segment` and `design` are the record's.
    """
    truth, said, values = np.asarray(gold, dtype=bool), np.asarray(judge, dtype=bool), np.asarray(segment, dtype=object)
    positives, negatives = Counter(values[truth]), Counter(values[~truth])
    segments, parts, others = {}, [], []
    for name, (x, n) in calls.items():
        own = min(positives[name], negatives[name]) >= LEAST_FOR_OWN_RATES
        rows = values == name if own else np.ones(len(truth), bool)
        found = rogan_gladen(truth[rows], said[rows], x, n, restrict(design, rows), draws)
        segments[name] = SegmentRate(found.raw, found.corrected, own)
        if own and found.raw.n:
            parts.append(_Part(*_by_cluster(x, n), rows, found.corrected))
        elif found.raw.n:
            others.append(_by_cluster(x, n))
    if others:
        x, n = (np.concatenate(each) for each in zip(*others, strict=True))
        parts.append(_Part(x, n, None, rogan_gladen(truth, said, x, n, design, draws).corrected))
    if len(parts) <= 1:
        return SegmentedRate(parts[0].corrected if parts else undefined(NO_ITEMS), segments)
    return SegmentedRate(_whole(Posterior(truth, said, design, draws), parts, draws), segments)


def _by_cluster(x: Counts, n: Counts) -> tuple[np.ndarray, np.ndarray]:
    """Counts for each cluster, where independent items, and those of too few clusters, are a cluster each."""
    if np.size(n) >= LEAST_CLUSTERS:
        return np.asarray(x), np.asarray(n)
    return (np.arange(np.sum(n)) < np.sum(x)).astype(np.intp), np.ones(np.sum(n), np.intp)


def _whole(table: Posterior, parts: Sequence[_Part], draws: Draws) -> Figure:
    """The parts' rates, weighted by their sizes. A part that cannot be corrected may have any rate from 0 to 1."""
    called, sizes = np.array([part.x.sum() for part in parts]), np.array([part.n.sum() for part in parts])
    known = np.array([part.corrected.estimate is not None for part in parts])
    n, unknown = int(sizes.sum()), float(sizes[~known].sum() / sizes.sum())
    if unknown > MOST_UNKNOWN:
        return replace(parts[int(np.where(known, 0, sizes).argmax())].corrected, n=n)

    # One table for each part and one for the other rows, drawn together, as a cluster may have rows in several.
    place, tables = np.full(table.n, len(parts)), len(parts) + 1
    for index, part in enumerate(parts):
        if part.labelled is not None:
            place[part.labelled] = index
    possible = None if table.means.possible is None else np.tile(table.means.possible, tables)
    prior = np.full(4 * tables, 0.5 / tables)
    means = Means(4 * place + table.cell, np.eye(4 * tables), prior, table.means.design, draws, possible)

    def known_total(cells: Floats, rates: Floats, shares: Floats) -> Floats:
        own = cells.reshape(tables, 4, *cells.shape[1:])
        used = [own.sum(axis=0) if part.labelled is None else own[index] for index, part in enumerate(parts)]
        return np.sum([shares[index] * undone(rates[index], used[index]) for index in np.flatnonzero(known)], axis=0)

    def at_raw_rates(cells: Floats) -> Floats:
        return known_total(cells, called / sizes, sizes / n)

    def figure(cells: Floats, effects: Floats, cluster_sizes: Floats) -> Figure:
        streams = [replace(draws, seed=draws.seed + 2 + index) for index in range(len(parts))]
        rates = np.array([rate_draws(*each) for each in zip(called / effects, sizes / effects, streams, strict=True)])
        rng = replace(draws, seed=draws.seed + 2).generator()
        mass = rng.gamma(sizes / cluster_sizes, cluster_sizes, (draws.count, len(parts))).T
        values = known_total(cells, rates, mass / mass.sum(axis=0))
        estimate = float(at_raw_rates(means.estimate)) + called[~known].sum() / n
        return widest(*(cut_to_range(estimate, values + rest, n, draws.conf) for rest in (0, unknown)))

    alone = np.ones(len(parts))
    effects = np.array([counted_effect(part.x, part.n).at(draws.conf) for part in parts])
    # A whole cluster may fall in one segment, so the segments' shares rest on clusters.
    cluster_sizes = np.array([part.n @ part.n for part in parts]) / sizes
    clustered = figure(means.clustered_values(at_raw_rates), effects, cluster_sizes)
    return widest(figure(means.values, alone, alone), clustered)
