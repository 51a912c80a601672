"""Which items are served, in what order, and when there are enough.

A random sample serves `random_order(items, seed)`. For a stratified one, the judge first judges the first
`pool_size(...)` items of that order; `stratify` cuts them into strata, and `serving_order` says how to serve them.
Either way the record covers the first `stop_at(...)` items. A stratified record's weights are
`Design.from_pool(stratum of each labelled item, strata.sizes)`.

Orders come from NumPy's legacy generator, whose streams are frozen, so a seed gives the same order for ever.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from blindcheck.stats.intervals import MISSING, Codes

MIN_PER_CLASS = 50
POSITIVE, NEGATIVE, NO_CALL = 1, 0, MISSING
POOL_FACTOR = 10
SEVERAL_LABELS = 5
FIRST_LABELS = 2
BLOCK = 50

# From surely positive to surely negative, so that neighbours are alike.
KINDS = ("positive, unanimous", "positive, split", "no call", "negative, split", "negative, unanimous")


@dataclass(frozen=True, eq=False)
class Strata:
    """`stratum[i]` is pool item i's stratum, which indexes `names` and `sizes`. `of_kind` maps KINDS to strata."""

    stratum: Codes
    names: tuple[str, ...]
    sizes: tuple[int, ...]
    of_kind: tuple[int, ...]


@dataclass(frozen=True)
class Shortfall:
    """How many more gold positives, negatives and items the rule asks for, and the items that will likely take."""

    positives: int
    negatives: int
    size: int
    items: int


def random_order(n: int, seed: int) -> Codes:
    """The numbers below n, shuffled."""
    return np.random.RandomState(seed % 2**32).permutation(n)


def pool_size(expected_sample: int, dataset_size: int) -> int:
    """Ten times the expected sample, where the dataset allows. The planner's `pool` also allows for a rare class."""
    return min(POOL_FACTOR * expected_sample, dataset_size)


def kinds(call: ArrayLike, unanimous: ArrayLike | None = None) -> Codes:
    """Each item's place in KINDS. `call` is POSITIVE, NEGATIVE or NO_CALL; with one draw, every call is unanimous."""
    calls = np.asarray(call, dtype=np.intp)
    split = np.zeros(len(calls), dtype=bool) if unanimous is None else ~np.asarray(unanimous, dtype=bool)
    return np.select([calls == POSITIVE, calls == NEGATIVE], [split.astype(np.intp), 4 - split], 2)


def stratify(call: ArrayLike, unanimous: ArrayLike | None, expected_sample: int) -> Strata:
    """Cuts a pool by the judge's calls, merging a stratum that would get fewer than several labels into a neighbour.

    Positive calls are never merged with the others, however few they are: that would hide what is known for certain
    about each item, and widen every interval. Items added to the pool later belong to `of_kind[kinds(...)]`.
    """
    kind = kinds(call, unanimous)
    counts = np.bincount(kind, minlength=len(KINDS))
    groups = [[k] for k in range(len(KINDS)) if counts[k]]
    while merge := _next_merge(groups, counts, expected_sample):
        left, right = merge
        groups[left] += groups.pop(right)

    def nearest(k: int) -> int:
        distances = [min(((k < 2) != (member < 2), abs(k - member)) for member in group) for group in groups]
        return distances.index(min(distances)) if groups else 0

    of_kind = tuple(nearest(k) for k in range(len(KINDS)))
    names = tuple(_name(group, any_split=bool(counts[1] + counts[3])) for group in groups)
    return Strata(np.array(of_kind)[kind], names, tuple(int(counts[group].sum()) for group in groups), of_kind)


def _next_merge(groups: list[list[int]], counts: Codes, expected_sample: int) -> tuple[int, int] | None:
    sizes = np.array([counts[group].sum() for group in groups])
    labels = np.minimum(sizes, expected_sample * np.sqrt(sizes) / np.sqrt(sizes).sum())
    for small in np.argsort(labels, kind="stable").tolist():
        side = groups[small][0] < 2
        neighbours = [i for i in (small - 1, small + 1) if 0 <= i < len(groups) and (groups[i][0] < 2) == side]
        if labels[small] < SEVERAL_LABELS and neighbours:
            other = min(neighbours, key=sizes.__getitem__)
            return min(small, other), max(small, other)
    return None


def _name(group: list[int], any_split: bool) -> str:
    parts = []
    for call in ("positive", "negative", "no call"):
        members = [KINDS[k] for k in group if KINDS[k].startswith(call)]
        if members:
            parts.append(members[0] if len(members) == 1 and any_split else call)
    return " or ".join(parts)


def serving_order(stratum: ArrayLike, seed: int) -> Codes:
    """The order in which to serve a whole pool, as places in it.

    Each stratum comes at a steady pace in proportion to the square root of its size, until it runs out, when the
    others carry on. Each has two items among the first fifty, so none is without a label when a run stops. Every
    fifty are shuffled, so that an item's place says nothing of its stratum.
    """
    codes = np.asarray(stratum, dtype=np.intp)
    rng = np.random.RandomState([seed % 2**32, 1])
    due = np.empty(len(codes))
    for h in np.flatnonzero(np.bincount(codes)):
        members = rng.permutation(np.flatnonzero(codes == h))
        due[members] = (np.arange(len(members)) + rng.random_sample(len(members))) / math.sqrt(len(members))
        due[members[:FIRST_LABELS]] = -1
    steady = np.argsort(due, kind="stable")
    return steady[np.argsort(np.arange(len(codes)) // BLOCK + rng.random_sample(len(codes)), kind="stable")]


def stop_at(gold: ArrayLike, min_per_class: int = MIN_PER_CLASS, size: int | None = None) -> int | None:
    """The length of the shortest start of a run that is enough, or None if the whole run is not.

    `gold` is the unbroken settled run, in serving order: POSITIVE, NEGATIVE, or MISSING for a dropped item. Enough is
    `min_per_class` of each class and, if a size is fixed, that many labelled items.
    """
    run = np.asarray(gold, dtype=np.intp)
    positives, negatives = np.cumsum(run == POSITIVE), np.cumsum(run == NEGATIVE)
    enough = (np.minimum(positives, negatives) >= min_per_class) & (positives + negatives >= (size or 0))
    return int(enough.argmax()) + 1 if enough.any() else None


def shortfall(
    n_pos: int, n_neg: int, min_per_class: int = MIN_PER_CLASS, size: int | None = None, guess: float = 0.5
) -> Shortfall:
    """What a run still lacks. `guess` is the share of served items expected to be positive, and weighs as 4 labels."""
    positives, negatives = max(min_per_class - n_pos, 0), max(min_per_class - n_neg, 0)
    to_size = max((size or 0) - n_pos - n_neg, 0)
    share = (n_pos + 4 * min(max(guess, 0.001), 0.999)) / (n_pos + n_neg + 4)
    return Shortfall(positives, negatives, to_size, max(items_for(positives, negatives, share), to_size))


def items_for(positives: int, negatives: int, share: float) -> int:
    """How many items it likely takes to find so many of each class, when `share` of them are positive."""
    return math.ceil(round(max(positives / share, negatives / (1 - share)), 9))
