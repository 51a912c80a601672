"""Whether a segment's rate lies clearly below a bound, when many segments were looked at."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from blindcheck.stats.design import Design, unequal
from blindcheck.stats.intervals import Draws, Figure
from blindcheck.stats.rates import rate, rate_effect

DRAWS_IN_TAIL = 20
MOST_DRAWS = 100_000


def strict_level(conf: float, looked_at: int) -> float:
    """The level at which so many intervals all hold together, at least as often as `conf` (Bonferroni)."""
    return 1 - (1 - conf) / max(looked_at, 1)


def strict_rate(hit: NDArray[np.bool_], among: NDArray[np.bool_], design: Design | None, draws: Draws) -> Figure:
    """A rate whose interval holds far out in the tails, where Wilson's would call a small segment failing too often.

    A random sample has Clopper and Pearson's limits. A weighted one gets enough draws to reach its tails.
    """
    tail = (1 - draws.conf) / 2
    count = max(draws.count, min(math.ceil(DRAWS_IN_TAIL / tail), MOST_DRAWS))
    figure = rate(hit, among, design, replace(draws, count=count))
    if unequal(design) or not figure.n or figure.x is None:
        return figure
    from scipy.special import betaincinv  # Slow to import, and only a segment that looks bad comes here.

    effect = rate_effect(hit, among, design).at(draws.conf)
    hits, misses = figure.x / effect, (figure.n - figure.x) / effect
    lower = float(betaincinv(hits, misses + 1, tail)) if hits else 0.0
    upper = float(betaincinv(hits + 1, misses, 1 - tail)) if misses else 1.0
    return replace(figure, lower=lower, upper=upper)
