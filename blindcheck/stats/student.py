"""Student's t distribution.

With many degrees of freedom, √((degrees − ½) log(1 + t² / degrees)) is a standard normal score to about four decimals.
With few, degrees / (degrees + t²) follows a beta distribution.
"""

import math
from functools import lru_cache
from statistics import NormalDist

from blindcheck.stats import beta

MANY = 100


def below(t: float, degrees: float) -> float:
    """The chance of a value below `t`."""
    if degrees >= MANY:
        return NormalDist().cdf(math.copysign(math.sqrt((degrees - 0.5) * math.log1p(t * t / degrees)), t))
    if abs(t) < 1:  # Near zero, the usual form would round the square away.
        return 0.5 + math.copysign(beta.below(t * t / (degrees + t * t), 0.5, degrees / 2), t) / 2
    tail = beta.below(degrees / (degrees + t * t), degrees / 2, 0.5) / 2
    return tail if t < 0 else 1 - tail


@lru_cache(1024)
def t_score(conf: float, degrees: float) -> float:
    """The half-width, in standard errors, of a two-sided interval."""
    if degrees >= MANY:
        return math.sqrt(degrees * math.expm1(NormalDist().inv_cdf((1 + conf) / 2) ** 2 / (degrees - 0.5)))
    return math.sqrt(degrees / beta.quantile(1 - conf, degrees / 2, 0.5) - degrees)
