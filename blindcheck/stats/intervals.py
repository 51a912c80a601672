"""A number with its interval and its count, and the two ways of making one: by formula and from draws."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

MISSING = -1
NO_ITEMS = "there are no items to measure it on"
ONE_CLASS = "every label is of one class, so agreement by chance is certain"

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Draws:
    """How intervals are made: `count` draws from `seed`, at the two-sided level `conf`."""

    count: int = 2000
    seed: int = 1
    conf: float = 0.95

    def __post_init__(self) -> None:
        if not 0 < self.conf < 1:
            raise ValueError(f"An interval's level lies between 0 and 1, such as 0.95, not {self.conf}.")
        if self.count < 1 or self.seed < 0:
            raise ValueError("Intervals need at least one draw, and a seed of 0 or more.")

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


DEFAULT = Draws()


@dataclass(frozen=True)
class Figure:
    """`n` labelled items lie under it, and a rate also has its count `x`. Both are unweighted."""

    estimate: float | None
    lower: float | None = None
    upper: float | None = None
    n: int = 0
    x: int | None = None
    reason: str | None = None

    @property
    def halfwidth(self) -> float | None:
        return None if self.lower is None or self.upper is None else (self.upper - self.lower) / 2


def undefined(reason: str, n: int = 0, x: int | None = None) -> Figure:
    return Figure(None, n=n, x=x, reason=reason)


def z_score(conf: float) -> float:
    return NormalDist().inv_cdf((1 + conf) / 2)


def score_interval(x: ArrayLike, n: ArrayLike, conf: float) -> tuple[Floats, Floats]:
    """Wilson's (1927) limits for x of n, or for arrays of them."""
    hits, trials, z = np.asarray(x, dtype=float), np.asarray(n, dtype=float), z_score(conf)
    half = z * np.sqrt(hits * (trials - hits) / trials + z * z / 4)
    return (hits + z * z / 2 - half) / (trials + z * z), (hits + z * z / 2 + half) / (trials + z * z)


def wilson(x: int, n: int, conf: float = 0.95, effect: float = 1.0) -> Figure:
    """The rate x / n with its score interval, where each item counts as 1 / `effect` of one."""
    if n == 0:
        return undefined(NO_ITEMS, x=0)
    lower, upper = score_interval(x / effect, n / effect, conf)
    return Figure(x / n, 0.0 if x == 0 else float(lower), 1.0 if x == n else float(upper), n, x)


def drawn(estimate: float, values: Floats, n: int, conf: float, *, x: int | None = None, why: str = NO_ITEMS) -> Figure:
    """The percentile interval of `values`, widened to hold the estimate. An estimate of NaN is undefined for `why`."""
    if not math.isfinite(estimate):
        return undefined(why, n, x)
    estimate = float(estimate)
    ordered = np.sort(values[np.isfinite(values)])
    if not ordered.size:
        return Figure(estimate, n=n, x=x, reason="no draw gave a defined value, so there is no interval")
    last = ordered.size - 1
    lower, upper = np.interp([last * (1 - conf) / 2, last * (1 + conf) / 2], np.arange(ordered.size), ordered).tolist()
    return Figure(estimate, min(lower, estimate), max(upper, estimate), n, x)


def widest(figure: Figure, other: Figure) -> Figure:
    """The first figure, with an interval that also holds the other's."""
    if figure.lower is None or figure.upper is None or other.lower is None or other.upper is None:
        return figure
    return replace(figure, lower=min(figure.lower, other.lower), upper=max(figure.upper, other.upper))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, with NaN where the bottom is zero. `drawn` turns that into a reason."""
    return top / np.where(bottom > 0, bottom, np.nan)
